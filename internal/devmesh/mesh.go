// Package devmesh owns meshes of real node processes on loopback, for trying
// jobs, testing and measuring. No node outlives the process that started it.
package devmesh

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/transfer"
)

// MaxNodes is the most nodes that a mesh starts with.
const MaxNodes = 100

const maxPort = 1<<16 - 1

var errClosed = errors.New("the mesh is closed")

// Config describes a mesh.
type Config struct {
	// Executable is the path of mrnode.
	Executable string
	Nodes      int
	// Dir holds the nodes' data and logs, and may be that of an earlier mesh.
	// If it is empty, a temporary folder is made, which Close removes.
	Dir string
	// FirstPort is the first of consecutive ports, or 0 for any free ones.
	FirstPort int
	// Args holds more flags for "mrnode start".
	Args []string
	// Env, if set, gives more environment variables each time a node starts.
	Env func(name string) []string
}

// Mesh is a set of node processes. It and its nodes are safe for concurrent use.
type Mesh struct {
	config    Config
	throwaway *throwaway // nil if the folder is the caller's
	token     transfer.Token
	close     func() error

	mu     sync.Mutex // also guards every node's addr and process
	nodes  []*Node
	closed bool
}

// Start returns a mesh once all its nodes are alive and it has settled. The
// context limits only the start.
func Start(ctx context.Context, config Config) (*Mesh, error) {
	if config.Nodes < 1 || config.Nodes > MaxNodes {
		return nil, wire.Errorf(wire.Invalid, "a mesh on one machine has 1 to %d nodes, not %d", MaxNodes, config.Nodes)
	}
	if config.FirstPort < 0 || config.FirstPort > maxPort-config.Nodes+1 {
		return nil, wire.Errorf(wire.Invalid, "there are no %d ports from %d on", config.Nodes, config.FirstPort)
	}
	m := &Mesh{config: config}
	m.close = sync.OnceValue(m.shutDown)
	if err := m.makeFolder(); err != nil {
		return nil, err
	}
	if err := m.startNodes(ctx); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func (m *Mesh) makeFolder() (err error) {
	if m.config.Dir == "" {
		if m.throwaway, err = newThrowaway(); err != nil {
			return err
		}
		m.config.Dir = m.throwaway.dir
	}
	if m.config.Dir, err = disk.Abs(m.config.Dir); err != nil {
		return err
	}
	return os.MkdirAll(m.config.Dir, 0o700)
}

func (m *Mesh) startNodes(ctx context.Context) error {
	founder := m.newNode()
	if err := founder.Restart(ctx); err != nil {
		return err
	}
	token, err := os.ReadFile(filepath.Join(founder.DataDir, "token"))
	if err != nil {
		return err
	}
	if m.token, err = transfer.ParseToken(string(token)); err != nil {
		return err
	}
	// A copy, which outlasts a wipe of the founder.
	if err := disk.WriteFile(m.TokenFile(), token, 0o600); err != nil {
		return err
	}
	joiners, joining := errgroup.WithContext(ctx)
	for range m.config.Nodes - 1 {
		node := m.newNode()
		joiners.Go(func() error { return node.start(joining, node.Addr(), []string{founder.Addr()}) })
	}
	if err := joiners.Wait(); err != nil {
		return err
	}
	return m.settle(ctx, m.Nodes())
}

func (m *Mesh) newNode() *Node {
	m.mu.Lock()
	defer m.mu.Unlock()
	index := len(m.nodes)
	name := fmt.Sprint("n", index+1)
	if index <= 'z'-'a' {
		name = string(rune('a' + index))
	}
	dataDir := filepath.Join(m.config.Dir, name)
	node := &Node{Name: name, DataDir: dataDir, LogPath: dataDir + ".log", mesh: m, addr: anyPort}
	if m.config.FirstPort != 0 {
		node.addr = fmt.Sprintf("%s:%d", loopback, m.config.FirstPort+index)
	}
	m.nodes = append(m.nodes, node)
	return node
}

// Add starts one more node, and returns once it is a full peer.
func (m *Mesh) Add(ctx context.Context) (*Node, error) {
	node := m.newNode()
	if err := node.Restart(ctx); err != nil {
		return nil, err
	}
	return node, nil
}

// Nodes returns every node, running or not, in the order of their names.
func (m *Mesh) Nodes() []*Node {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.nodes)
}

// Node returns the named node, or nil.
func (m *Mesh) Node(name string) *Node {
	for _, node := range m.Nodes() {
		if node.Name == name {
			return node
		}
	}
	return nil
}

// Peers returns the nodes' addresses, those that can answer first.
func (m *Mesh) Peers() []string { return m.peersOf(nil) }

func (m *Mesh) peersOf(self *Node) []string {
	var awake, others []string
	for _, node := range m.Nodes() {
		switch addr := node.Addr(); {
		case node == self || addr == anyPort:
		case node.awake():
			awake = append(awake, addr)
		default:
			others = append(others, addr)
		}
	}
	return append(awake, others...)
}

// Dial returns a client of the mesh, which the caller must close.
func (m *Mesh) Dial(ctx context.Context) (*client.Client, error) {
	return client.Dial(ctx, client.Config{Peers: m.Peers(), Token: m.token})
}

// Token returns the mesh's secret, as text.
func (m *Mesh) Token() string { return m.token.Reveal() }

// TokenFile returns the path of a file that holds the token.
func (m *Mesh) TokenFile() string { return filepath.Join(m.config.Dir, "token") }

// Close kills every node, waits for them, and removes a temporary folder.
func (m *Mesh) Close() error { return m.close() }

func (m *Mesh) shutDown() error {
	m.mu.Lock()
	m.closed = true
	m.mu.Unlock()
	var kills sync.WaitGroup
	for _, node := range m.Nodes() {
		kills.Go(node.Kill)
	}
	kills.Wait()
	if m.throwaway == nil {
		return nil
	}
	return m.throwaway.remove()
}
