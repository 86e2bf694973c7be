package client

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/node/files/filestest"
	"github.com/mrmesh/mrnode/transfer"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startMesh returns a mesh, and a client that was told only of node a.
func startMesh(t *testing.T, nodes int) (*filestest.Mesh, *Client) {
	t.Helper()
	t.Parallel()
	mesh := filestest.Start(t, nodes)
	c, err := Dial(t.Context(), Config{Peers: []string{mesh.Node("a").Addr}, Token: mesh.Token})
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	return mesh, c
}

// leaderless refuses the leader's routes for as long as paused reports true.
func leaderless(paused func() bool) filestest.Interceptor {
	return func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if strings.HasPrefix(req.URL.Path, api.LeaderPrefix) && paused() {
			api.WriteError(w, wire.Errorf(wire.Unavailable, "there is no leader"))
			return
		}
		next.ServeHTTP(w, req)
	}
}

func TestDialFailures(t *testing.T) {
	mesh, _ := startMesh(t, 2)
	silent, live := mesh.Node("a"), mesh.Node("b")
	silent.Freeze()
	if _, err := Dial(t.Context(), Config{Peers: []string{live.Addr}, Token: transfer.NewToken()}); !errors.Is(err, transfer.ErrRefused) {
		t.Errorf("with a wrong token: %v", err)
	}
	if _, err := Dial(t.Context(), Config{Peers: []string{silent.Addr}, Token: mesh.Token}); !errors.Is(err, ErrNoMesh) {
		t.Errorf("with a silent peer: %v", err)
	}
	c, err := Dial(t.Context(), Config{Peers: []string{silent.Addr, live.Addr}, Token: mesh.Token})
	must(t, err)
	must(t, c.Close())
}

func TestCallsMovePastFrozenAndCutOffPeers(t *testing.T) {
	mesh, c := startMesh(t, 3)
	mesh.Node("a").Freeze()
	mesh.Node("b").Intercept(leaderless(func() bool { return true }))
	_, err := c.List(t.Context(), "/")
	must(t, err)
}

func TestPatience(t *testing.T) {
	mesh, c := startMesh(t, 1)
	c.patience = time.Second
	var elected atomic.Bool
	mesh.Node("a").Intercept(leaderless(func() bool { return !elected.Load() }))
	waited := make(chan error)
	go func() {
		_, err := api.FindFiles.Call(t.Context(), c.tireless(), api.FileQuery{})
		waited <- err
	}()
	for range 2 {
		if _, err := c.List(t.Context(), "/"); err == nil || !strings.Contains(err.Error(), "there is no leader") {
			t.Errorf("without a leader: %v", err)
		}
	}
	elected.Store(true)
	must(t, <-waited)

	mesh.Node("a").Freeze()
	if _, err := api.FindFiles.Call(t.Context(), c.tireless(), api.FileQuery{}); !errors.Is(err, ErrNoMesh) {
		t.Errorf("without any peer: %v", err)
	}
}

func TestLostRepliesTakeEffectOnce(t *testing.T) {
	mesh, c := startMesh(t, 1)
	var changes atomic.Int32
	mesh.Node("a").Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if req.URL.Path == string(api.ChangeFiles) && changes.Add(1)%2 == 1 {
			next.ServeHTTP(httptest.NewRecorder(), req)
			api.WriteError(w, wire.Errorf(wire.Unavailable, "the leader changed"))
			return
		}
		next.ServeHTTP(w, req)
	})
	_, err := c.PutReader(t.Context(), strings.NewReader("x"), "/f", PutOptions{})
	must(t, err)
	must(t, c.Remove(t.Context(), []string{"/f*"}, RemoveOptions{}))
	if changes.Load() != 4 {
		t.Errorf("%d changes were sent, want each of two twice", changes.Load())
	}
}
