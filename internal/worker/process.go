package worker

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/base/machine"
)

// backgroundNice keeps busy workers from starving the node's network and log.
const backgroundNice = 10

// inherited lists the variables that a job may see. The rest, the token among
// them, may be secrets.
var inherited = []string{"PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR", "GODEBUG", "GOTRACEBACK", "GOCOVERDIR", "GORACE"}

// Command says how to start a worker.
type Command struct {
	Executable string
	// Builtin names the job, if Executable is mrnode itself.
	Builtin string
	// Dir is the working folder; empty means the parent's.
	Dir string
	// Background lowers the worker's priority.
	Background bool
}

// Process is a Worker in a child process, which leads a process group.
type Process struct {
	cmd      *exec.Cmd
	socket   net.Conn
	link     *link
	lifeline *os.File
	output   *os.File
	// exited closes once the process is reaped and its group killed.
	exited chan struct{}
}

// Start starts a worker.
func (c Command) Start() (_ Worker, err error) {
	p := &Process{exited: make(chan struct{})}
	var childSocket, childLifeline, childOutput *os.File
	defer func() {
		_, _, _ = childSocket.Close(), childLifeline.Close(), childOutput.Close()
		if err != nil {
			p.release()
			err = fmt.Errorf("start a worker: %w", err)
		}
	}()
	if p.socket, childSocket, err = socketPair(); err != nil {
		return nil, err
	}
	if childLifeline, p.lifeline, err = os.Pipe(); err != nil {
		return nil, err
	}
	if p.output, childOutput, err = os.Pipe(); err != nil {
		return nil, err
	}
	p.link = newLink(p.socket)
	p.cmd = &exec.Cmd{
		Path: c.Executable, Args: []string{c.Executable}, Dir: c.Dir, Env: c.environment(),
		Stdout: childOutput, Stderr: childOutput, ExtraFiles: []*os.File{childSocket, childLifeline},
		// A session of its own would undo the nice value where the kernel groups by session.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	pid := p.cmd.Process.Pid
	if c.Background {
		_ = syscall.Setpriority(syscall.PRIO_PGRP, pid, backgroundNice) // fails only if it is lower already
	}
	machine.SacrificeFirst(pid)
	go func() {
		_ = p.cmd.Wait() // ProcessState tells how it ended
		_ = syscall.Kill(-pid, syscall.SIGKILL)
		close(p.exited)
		_ = p.socket.SetDeadline(longAgo) // a child that left the group may hold the other end
	}()
	return p, nil
}

func (c Command) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains(inherited, name) && (!fault.Enabled || !strings.HasPrefix(name, fault.VariablePrefix))
	})
	return append(env, roleVariable+"="+c.Builtin)
}

func socketPair() (ours net.Conn, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	file := os.NewFile(uintptr(fds[0]), "worker")
	ours, err = net.FileConn(file)
	return ours, os.NewFile(uintptr(fds[1]), "parent"), errors.Join(err, file.Close())
}

// kill ends the worker and all that it started.
func (p *Process) kill() {
	// It is not stopped first: if this process died just then, it would never notice.
	if alive := p.cmd.Process.Signal(syscall.Signal(0)) == nil; alive {
		machine.KillDescendants(p.cmd.Process.Pid)
	}
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
}

// Close implements Worker.
func (p *Process) Close() {
	p.kill()
	p.release()
}

func (p *Process) release() {
	if p.socket != nil {
		_ = p.socket.Close()
	}
	_, _ = p.lifeline.Close(), p.output.Close()
}
