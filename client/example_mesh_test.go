package client_test

import (
	"context"
	"errors"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/job/jobprog"
	"github.com/mrmesh/mrnode/internal/worker"
	"github.com/mrmesh/mrnode/node"
)

var stopExampleMesh = func() error { return nil }

func TestMain(m *testing.M) {
	// The examples' node runs its built-in jobs in copies of this program.
	if name, invoked := worker.Invoked(); invoked {
		worker.Serve(jobprog.Builtin(name))
	}
	m.Run()
	check(stopExampleMesh())
}

// exampleMesh starts a mesh of one node in this process, for the first example that asks.
var exampleMesh = sync.OnceValue(func() client.Config {
	dir, err := os.MkdirTemp("", "mrnode-example")
	check(err)
	settings := node.Settings{Listen: "127.0.0.1:0"}
	peer, err := node.Start(context.Background(), node.Config{DataDir: dir, Settings: settings, Logger: slog.New(slog.DiscardHandler)})
	check(err)
	stopExampleMesh = func() error { return errors.Join(peer.Close(), os.RemoveAll(dir)) }
	<-peer.Registered()
	token, err := node.ReadToken(filepath.Join(dir, node.TokenFile))
	check(err)
	return client.Config{Peers: []string{peer.Addr()}, Token: token}
})

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
