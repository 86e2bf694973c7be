// Package filestest owns a file store for tests: real block stores on loopback
// QUIC, in one process, around a catalog in memory in place of the replicated log.
package filestest

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/node/blocks"
	"github.com/mrmesh/mrnode/node/files"
	"github.com/mrmesh/mrnode/transfer"
)

// Mesh is some nodes, named a, b, c and so on, each of which answers as the leader.
type Mesh struct {
	Token transfer.Token
	Nodes []*Node

	mu      sync.Mutex
	catalog *catalog.Catalog
	results map[string]catalog.Result
	view    []catalog.Node
}

// Node is one node of a Mesh.
type Node struct {
	ID, Addr, Dir string
	Store         *blocks.Store

	endpoint  *transfer.Endpoint
	intercept atomic.Pointer[Interceptor]
}

// Interceptor serves a request in place of a node, whose own handler is next.
type Interceptor func(w http.ResponseWriter, req *http.Request, next http.Handler)

// Start runs a mesh of n nodes until the test ends.
func Start(t testing.TB, n int) *Mesh {
	t.Helper()
	m := &Mesh{Token: transfer.NewToken(), catalog: catalog.New(), results: map[string]catalog.Result{}}
	for i := range n {
		node := &Node{ID: string(rune('a' + i)), Dir: t.TempDir()}
		var err error
		node.endpoint, err = transfer.Listen(transfer.Config{Addr: "127.0.0.1:0", Token: m.Token, Identity: transfer.Identity{Mesh: "test", Node: node.ID}})
		if err != nil {
			t.Fatal(err)
		}
		node.Addr = node.endpoint.Addr()
		m.Nodes = append(m.Nodes, node)
		m.view = append(m.view, catalog.Node{ID: node.ID, Name: node.ID, Addr: node.Addr, Alive: true})
	}
	for _, node := range m.Nodes {
		dial := func(id string) api.Peer {
			return api.Peer{Transport: node.endpoint.Transport(transfer.Peer{Node: id, Addr: m.Node(id).Addr}, transfer.Bulk)}
		}
		var err error
		if node.Store, err = blocks.Open(blocks.Config{Dir: node.Dir, Self: node.ID, Leader: dial(node.ID), Nodes: m.nodes, Dial: dial}); err != nil {
			t.Fatal(err)
		}
	}
	for _, node := range m.Nodes {
		m.serve(t, node)
	}
	return m
}

func (m *Mesh) serve(t testing.TB, node *Node) {
	mux := http.NewServeMux()
	node.Store.Register(mux)
	files.Register(mux, m)
	api.Peers.Handle(mux, func(context.Context, struct{}) (addresses []api.Address, _ error) {
		for _, n := range m.Nodes {
			addresses = append(addresses, api.Address{Node: n.ID, Name: n.ID, Addr: n.Addr})
		}
		return addresses, nil
	})
	var serving sync.RWMutex
	node.endpoint.Serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if !serving.TryRLock() {
			return
		}
		defer serving.RUnlock()
		if intercept := node.intercept.Load(); intercept != nil {
			(*intercept)(w, req, mux)
		} else {
			mux.ServeHTTP(w, req)
		}
	}))
	var auditing sync.WaitGroup
	auditing.Go(func() { node.Store.Run(t.Context()) })
	t.Cleanup(func() {
		_ = node.endpoint.Close() // nothing is left to check
		auditing.Wait()
		serving.Lock() // no handler may write while the folder is removed
	})
}

// Node returns the node with an ID.
func (m *Mesh) Node(id string) *Node { return m.Nodes[id[0]-'a'] }

func (m *Mesh) nodes() []catalog.Node {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.view)
}

// SetAlive changes what the mesh believes of a node, and nothing else.
func (m *Mesh) SetAlive(id string, alive bool) {
	m.update(id, func(node *catalog.Node) { node.Alive = alive })
}

// Drain marks a node as draining.
func (m *Mesh) Drain(id string) { m.update(id, func(node *catalog.Node) { node.Draining = true }) }

func (m *Mesh) update(id string, change func(*catalog.Node)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.view[id[0]-'a'])
	m.catalog.Changes++
	m.notify()
}

func (m *Mesh) notify() {
	for _, node := range m.Nodes {
		node.Store.Notice(m.catalog.Version())
	}
}

// Commit implements files.Log.
func (m *Mesh) Commit(_ context.Context, requestID string, cmd catalog.Command) (catalog.Result, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if result, repeated := m.results[requestID]; repeated {
		return result, nil
	}
	result, err := m.catalog.Apply(cmd, time.Now().UnixNano())
	if err == nil {
		m.results[requestID] = result
		m.notify()
	}
	return result, err
}

// Read implements files.Log.
func (m *Mesh) Read(_ context.Context, read func(*catalog.Catalog, []catalog.Node) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return read(m.catalog, m.view)
}

// Leading implements files.Log.
func (m *Mesh) Leading() time.Duration { return time.Hour }

// Intercept passes every later request to the node through intercept.
func (n *Node) Intercept(intercept Interceptor) { n.intercept.Store(&intercept) }

// Freeze makes the node take in a little of each later request and never answer.
func (n *Node) Freeze() {
	n.Intercept(func(_ http.ResponseWriter, req *http.Request, _ http.Handler) {
		_, _ = io.CopyN(io.Discard, req.Body, 1000) // a shorter request will do too
		<-req.Context().Done()
	})
}

// Files returns the paths of the files in one of the store's folders.
func (n *Node) Files(dir string) []string {
	paths, _ := filepath.Glob(filepath.Join(n.Dir, dir, "*")) // the pattern is valid
	return paths
}

// Damage flips a bit of the file at path.
func Damage(t testing.TB, path string, offset int) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		data[offset] ^= 1
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until done reports true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}
