package streaming

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// pipeSize stays in a core's cache, and lets Linux grant it to a hundred commands
// of one user.
const pipeSize = 256 << 10

// pipe has an end for a command, and one for us that never blocks. Ours is a bare
// descriptor, or -1 once closed, so that Go's poller is not woken for it.
type pipe struct {
	ours   int
	theirs *os.File
}

func newPipe(weWrite bool) (*pipe, error) {
	var ends [2]int
	syscall.ForkLock.RLock()
	err := unix.Pipe(ends[:])
	if err == nil {
		unix.CloseOnExec(ends[0])
		unix.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	if weWrite {
		ends[0], ends[1] = ends[1], ends[0]
	}
	return &pipe{ours: ends[0], theirs: os.NewFile(uintptr(ends[1]), "pipe")}, unix.SetNonblock(ends[0], true)
}

func (p *pipe) isOpen() bool { return p.ours >= 0 }

// read returns 0 if nothing is there, and closes our end when nothing more can come.
func (p *pipe) read(into []byte) (int, error) {
	if !p.isOpen() {
		return 0, nil
	}
	n, err := unix.Read(p.ours, into)
	if n == 0 && err == nil {
		p.closeOurs()
	}
	return moved(n, err)
}

// write returns 0 if the pipe is full.
func (p *pipe) write(from []byte) (int, error) { return moved(unix.Write(p.ours, from)) }

func moved(n int, err error) (int, error) {
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
		return 0, nil
	}
	return max(n, 0), err
}

// unread returns how many bytes wait at the end that reads.
func unread(end int) int {
	n, _ := unix.IoctlGetInt(end, countUnread) // it fails only for an end that is closed
	return n
}

func (p *pipe) closeOurs() {
	if p.isOpen() {
		_ = unix.Close(p.ours) // a pipe has nothing to flush
		p.ours = -1
	}
}

func (p *pipe) close() {
	if p != nil {
		p.closeOurs()
		_ = p.theirs.Close() // it may be closed already
	}
}
