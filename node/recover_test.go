package node

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/mrmesh/mrnode/transfer"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// startNode returns once the node is registered. Each start is at a new address.
func startNode(t *testing.T, dir string, token transfer.Token, join ...string) *Node {
	config := Config{DataDir: dir, Token: &token, Logger: slog.New(slog.DiscardHandler), Settings: Settings{Listen: "127.0.0.1:0", Join: join}}
	n := must(Start(t.Context(), config))
	t.Cleanup(func() { _ = n.Close() }) // the test may have closed it
	<-n.Registered()
	return n
}

func TestRestoreFindsALiveMesh(t *testing.T) {
	token, dirA, dirB, file := transfer.NewToken(), t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "backup")
	a := startNode(t, dirA, token)
	b := startNode(t, dirB, token, a.Addr())
	must(0, os.WriteFile(file, must(a.leading.Load().takeBackup(t.Context(), struct{}{})).Content, 0o600))
	must(0, b.Close())
	refused := func(r Rebuild, want string) {
		t.Helper()
		if _, err := Restore(context.Background(), r, file); !says(err, want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	wrong := transfer.NewToken()
	refused(Rebuild{DataDir: t.TempDir(), Token: &wrong}, "the token was refused")
	refused(Rebuild{DataDir: dirB, Token: &wrong}, "has another token")

	must(0, a.Close())
	a = startNode(t, dirA, token)
	refused(Rebuild{DataDir: t.TempDir(), Token: &token, Peers: []string{a.Addr()}}, "has a leader")
	refused(Rebuild{DataDir: dirB}, "has a leader") // only because it calls on b
}
