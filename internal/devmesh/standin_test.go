package devmesh

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/transfer"
)

// TestMain lets the test binary stand in for a node, and for a mesh's owner.
func TestMain(m *testing.M) {
	switch os.Args[min(1, len(os.Args)-1)] {
	case "start":
		if err := standIn(os.Args[2:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	case "own":
		mesh := must(Start(context.Background(), Config{Executable: must(os.Executable()), Nodes: 1}))
		fmt.Println(mesh.Node("a").DataDir)
		must(io.Copy(io.Discard, os.Stdin))
		_ = mesh.Close() // reached only if the test has died
	default:
		m.Run()
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// standIn keeps the contract of "mrnode start", and learns of its peers from their folders.
func standIn(args []string) error {
	flags := flag.NewFlagSet("start", flag.ExitOnError)
	data, name, listen := flags.String("data", "", ""), flags.String("name", "", ""), flags.String("listen", "", "")
	tokenFile := flags.String("token-file", "", "")
	flags.String("join", "", "")
	flags.Bool("tethered", false, "")
	_ = flags.Parse(args) // it exits on an error
	if complaint := os.Getenv("COMPLAINT") + os.Getenv("MRNODE_JOIN"); complaint != "" {
		return fmt.Errorf("%s", complaint)
	}
	token := transfer.NewToken()
	if *tokenFile != "" {
		token = must(transfer.ParseToken(string(must(os.ReadFile(*tokenFile)))))
	}
	endpoint := must(transfer.Listen(transfer.Config{
		Addr: *listen, Token: token, Identity: transfer.Identity{Mesh: "mesh", Node: *name}, Logger: slog.Default(),
	}))
	if err := os.MkdirAll(*data, 0o700); err != nil {
		return err
	}
	for file, content := range map[string]string{"token": token.Reveal(), "addr": endpoint.Addr()} {
		if err := os.WriteFile(filepath.Join(*data, file), []byte(content), 0o600); err != nil {
			return err
		}
	}
	mux := http.NewServeMux()
	api.Status.Handle(mux, func(context.Context, struct{}) (api.MeshStatus, error) {
		status := api.MeshStatus{Leader: *name, Settled: true}
		for _, path := range must(filepath.Glob(filepath.Join(*data, "../*/addr"))) {
			status.Nodes = append(status.Nodes, api.NodeStatus{
				Name: filepath.Base(filepath.Dir(path)), Addr: string(must(os.ReadFile(path))), State: "alive",
			})
		}
		return status, nil
	})
	endpoint.Serve(mux)
	fmt.Println("listening on", endpoint.Addr())
	must(io.Copy(io.Discard, os.Stdin))
	return os.WriteFile(os.Getenv("FAREWELL"), nil, 0o600)
}
