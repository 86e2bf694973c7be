// Command withs3 runs a command beside a throwaway SeaweedFS server, whose
// address it passes in MRNODE_TEST_S3. It needs "weed" on the PATH.
//
//	go run ./internal/s3/s3test/withs3 go test ./...
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/mrmesh/mrnode/internal/s3/s3test"
)

const startPatience = 2 * time.Minute

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "withs3:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, command []string) error {
	if len(command) == 0 {
		return errors.New("name a command to run")
	}
	dir, err := os.MkdirTemp("", "mrnode-s3")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	server, address, err := newServer(dir)
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	server.Stdout, server.Stderr = log, log
	if err := server.Start(); err != nil {
		return err
	}
	defer stopServer(server)
	if err := makeBucket(ctx, address); err != nil {
		printed, _ := os.ReadFile(log.Name())
		return fmt.Errorf("the server did not start: %w\n%s", err, printed)
	}
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = append(os.Environ(), s3test.AddressVariable+"="+address)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

// newServer describes a server that listens only on loopback and reports to nobody.
func newServer(dir string) (server *exec.Cmd, address string, err error) {
	identities := fmt.Sprintf(`{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, s3test.AccessKey, s3test.SecretKey)
	if err := os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600); err != nil {
		return nil, "", err
	}
	server = exec.Command("weed", "server", "-dir", dir, "-ip", "127.0.0.1", "-ip.bind", "127.0.0.1",
		"-master.telemetry=false", "-master.volumeSizeLimitMB", "1024", "-volume.max", "64",
		"-master.electionTimeout", "200ms", "-master.heartbeatInterval", "20ms", // no write succeeds until it has elected itself
		"-s3", "-s3.config", "s3.json", "-s3.port.iceberg", "0", "-s3.localSocket", "s3.sock", "-filer.localSocket", "filer.sock")
	server.Dir, server.Env = dir, []string{"HOME=" + dir}
	for _, flag := range []string{
		"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc", "s3.port",
	} {
		// Each port is held until all are chosen, so that no two are the same.
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, "", err
		}
		defer listener.Close()
		server.Args = append(server.Args, "-"+flag, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
		address = listener.Addr().String()
	}
	return server, address, nil
}

// stopServer also removes the sockets that the server names after its ports, and always keeps in /tmp.
func stopServer(server *exec.Cmd) {
	_, _ = server.Process.Kill(), server.Wait()
	for i, arg := range server.Args {
		if service, isPort := strings.CutSuffix(arg, ".port.grpc"); isPort {
			_ = os.Remove("/tmp/seaweedfs" + service + "-grpc-" + server.Args[i+1] + ".sock")
		}
	}
}

func makeBucket(ctx context.Context, address string) error {
	client, err := s3test.NewClient(address)
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(startPatience); ; time.Sleep(200 * time.Millisecond) {
		err := client.MakeBucket(ctx, s3test.Bucket, minio.MakeBucketOptions{})
		if err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}
