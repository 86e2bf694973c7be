package devmesh

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/mrmesh/mrnode/internal/base/fault"
)

const (
	loopback = "127.0.0.1"
	anyPort  = loopback + ":0"
)

// Node is a data folder and, while it runs, a process.
type Node struct {
	Name, DataDir string
	// LogPath holds the standard error of all the node's runs.
	LogPath string

	mesh     *Mesh
	starting sync.Mutex // held by whatever needs the data folder to itself
	addr     string
	process  *process // the latest, or nil
}

// Addr returns where the node listens, or last did.
func (n *Node) Addr() string {
	n.mesh.mu.Lock()
	defer n.mesh.mu.Unlock()
	return n.addr
}

func (n *Node) latest() *process {
	n.mesh.mu.Lock()
	defer n.mesh.mu.Unlock()
	return n.process
}

// Running reports whether the node has a process, even a frozen one.
func (n *Node) Running() bool { return n.latest().running() }

// Frozen reports whether the node has a process that is frozen.
func (n *Node) Frozen() bool {
	p := n.latest()
	return p.running() && p.frozen.Load()
}

func (n *Node) awake() bool {
	p := n.latest()
	return p.running() && !p.frozen.Load()
}

// Pid returns the ID of the node's process, or 0 if it is not running.
func (n *Node) Pid() int {
	if p := n.latest(); p.running() {
		return p.cmd.Process.Pid
	}
	return 0
}

// Kill sends SIGKILL to the node, and not to its workers, and waits until it has gone.
func (n *Node) Kill() { n.latest().kill() }

// Freeze stops the node's process, if it has one, as a long pause would.
func (n *Node) Freeze() { n.latest().setFrozen(true) }

// Thaw lets a frozen node go on.
func (n *Node) Thaw() { n.latest().setFrozen(false) }

// Restart kills the node if it is running, and starts it at the same port.
func (n *Node) Restart(ctx context.Context) error {
	return n.start(ctx, n.Addr(), n.mesh.peersOf(n))
}

// Move is Restart at a new port.
func (n *Node) Move(ctx context.Context) error {
	return n.start(ctx, anyPort, n.mesh.peersOf(n))
}

// Wipe kills the node and removes its data. If restarted, it joins the others
// as a new node with the old name.
func (n *Node) Wipe() error {
	n.Kill() // ends any start that holds the lock
	n.starting.Lock()
	defer n.starting.Unlock()
	n.Kill()
	return removeAll(n.DataDir)
}

func (n *Node) start(ctx context.Context, listen string, join []string) error {
	n.starting.Lock()
	defer n.starting.Unlock()
	n.Kill()
	p, err := n.launch(n.command(listen, join))
	if err != nil {
		return fmt.Errorf("start node %s: %w", n.Name, err)
	}
	addr, err := p.awaitAddress(ctx)
	if err != nil {
		return fmt.Errorf("node %s did not start: %w", n.Name, err)
	}
	n.mesh.mu.Lock()
	defer n.mesh.mu.Unlock()
	n.addr = addr
	return nil
}

func (n *Node) command(listen string, join []string) *exec.Cmd {
	config := n.mesh.config
	args := []string{"start", "--data", n.DataDir, "--name", n.Name, "--listen", listen, "--tethered"}
	if len(join) > 0 {
		args = append(args, "--join", strings.Join(join, ","), "--token-file", n.mesh.TokenFile())
	}
	cmd := exec.Command(config.Executable, append(args, config.Args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), isMeshSetting)
	if config.Env != nil {
		cmd.Env = append(cmd.Env, config.Env(n.Name)...)
	}
	return cmd
}

// isMeshSetting picks the variables that would give a node the flags of the
// user's own mesh, and so could make it join that one.
func isMeshSetting(variable string) bool {
	has := func(prefix string) bool { return strings.HasPrefix(variable, prefix) }
	return has("MRNODE_") && !has("MRNODE_S3_") && !has(fault.VariablePrefix)
}

// launch holds the mesh's lock, so that Close cannot miss the new process.
func (n *Node) launch(cmd *exec.Cmd) (p *process, err error) {
	n.mesh.mu.Lock()
	defer n.mesh.mu.Unlock()
	if n.mesh.closed {
		return nil, errClosed
	}
	n.process, err = startProcess(cmd, n.LogPath)
	return n.process, err
}
