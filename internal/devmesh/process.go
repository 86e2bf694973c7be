package devmesh

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// patience is how long a node may take to start, and a mesh to settle.
	patience = time.Minute
	// quotedLog is how many bytes from the end of a log an error quotes.
	quotedLog = 2000
)

// process is one run of a node. A nil one is not running.
type process struct {
	cmd       *exec.Cmd
	logPath   string
	logStart  int64
	firstLine chan string
	exited    chan struct{}
	frozen    atomic.Bool
}

func startProcess(cmd *exec.Cmd, logPath string) (*process, error) {
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	logStart, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for the parent alone
	// The tether: cmd holds this pipe open until Wait returns, or this process dies.
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, logPath: logPath, logStart: logStart, firstLine: make(chan string, 1), exited: make(chan struct{})}
	go func() {
		if line, err := bufio.NewReader(stdout).ReadString('\n'); err == nil {
			p.firstLine <- strings.TrimSpace(line)
		}
	}()
	go func() {
		_ = cmd.Wait() // cmd.ProcessState has the outcome
		close(p.exited)
	}()
	return p, nil
}

// awaitAddress returns where the node says that it listens, or else kills it.
func (p *process) awaitAddress(ctx context.Context) (addr string, err error) {
	select {
	case line := <-p.firstLine:
		if addr, ok := strings.CutPrefix(line, "listening on "); ok {
			return addr, nil
		}
		err = fmt.Errorf("it printed %q instead of its address", line)
	case <-p.exited:
		err = p.lastWords()
	case <-time.After(patience):
		err = fmt.Errorf("it is not ready after %v\n%s", patience, p.logTail())
	case <-ctx.Done():
		err = ctx.Err()
	}
	p.kill()
	return "", err
}

// lastWords says why a process that has exited did so.
func (p *process) lastWords() error {
	tail := p.logTail()
	if tail != "" && p.cmd.ProcessState.Exited() {
		return errors.New(strings.TrimPrefix(tail, "mrnode: "))
	}
	return errors.New(strings.TrimSpace(p.cmd.ProcessState.String() + "\n" + tail))
}

func (p *process) logTail() string {
	log, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	tail := string(log[min(int(p.logStart), len(log)):])
	if len(tail) > quotedLog {
		_, tail, _ = strings.Cut(tail[len(tail)-quotedLog:], "\n")
	}
	return strings.TrimSpace(tail)
}

func (p *process) running() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) kill() {
	if p.running() {
		_ = p.cmd.Process.Kill() // fails only if it has just exited
		<-p.exited
	}
}

func (p *process) setFrozen(frozen bool) {
	signal := syscall.SIGCONT
	if frozen {
		signal = syscall.SIGSTOP
	}
	if p.running() && p.cmd.Process.Signal(signal) == nil {
		p.frozen.Store(frozen)
	}
}
