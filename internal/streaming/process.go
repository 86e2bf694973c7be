package streaming

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mrmesh/mrnode/internal/base/machine"
	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/engine/flow"
)

const (
	// lingering is how long a command's stdout may stay open after it has exited.
	lingering = 5 * time.Second
	// glance is how often a command that is silent is checked for progress.
	glance = 100 * time.Millisecond
)

// piped returns what a step's command prints when it is fed the text.
func (j *job) piped(role string, step Step, text flow.Text) flow.Text {
	return func(a *flow.Attempt, write func(string)) {
		cmd, err := j.command(a, step.Command)
		if err != nil {
			a.Fail(nil, err)
			return
		}
		p := &process{attempt: a, step: step, lines: lineBuffer{write: write}, messages: j.newMessages(a)}
		defer p.close()
		p.blame = func(err error) { a.Fail(nil, j.explain(a.Task(), role, step, err, p.messages.tail())) }
		if p.check(p.start(cmd)) {
			text(a, p.feed)
			p.finish()
		}
	}
}

// process is a running command. The attempt's own goroutine serves all its pipes,
// whenever one is ready, so that none can hold up another and the steps on both
// sides need no locks.
type process struct {
	attempt *flow.Attempt
	step    Step
	blame   func(error)

	cmd *exec.Cmd
	// We hold both ends of stdin, so that what the command leaves can be counted.
	stdin, stdout, stderr *pipe
	// reaped closes when the command has exited, and its ProcessState is set.
	reaped   *pipe
	waited   chan struct{}
	exited   bool
	waiting  int   // bytes in stdin at the last glance
	left     int64 // bytes of input that came too late
	printed  int64
	lines    lineBuffer
	messages *messages
}

// check fails the attempt if err is not nil, and reports whether it goes on.
func (p *process) check(err error) bool {
	if err != nil && !p.attempt.Failed() {
		p.blame(err)
	}
	return !p.attempt.Failed()
}

func (p *process) start(cmd *exec.Cmd) (err error) {
	for _, end := range []**pipe{&p.stdin, &p.stdout, &p.stderr, &p.reaped} {
		if *end, err = newPipe(end == &p.stdin); err != nil {
			return startError{err}
		}
	}
	enlarge(p.stdin.ours)
	enlarge(p.stdout.ours)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.stdin.theirs, p.stdout.theirs, p.stderr.theirs
	if p.cmd, err = launch(cmd); err != nil {
		return startError{err}
	}
	p.waited = make(chan struct{})
	go func() {
		_ = p.cmd.Wait() // ProcessState tells how it ended
		_ = p.reaped.theirs.Close()
		close(p.waited)
	}()
	return errors.Join(p.stdout.theirs.Close(), p.stderr.theirs.Close())
}

// feed returns when the pipe has taken the text, or the command has exited.
func (p *process) feed(text string) {
	for text != "" && !p.exited && !p.attempt.Failed() {
		n, err := p.stdin.write(memory.Bytes(text))
		if text = text[n:]; p.check(err) && text != "" {
			p.serve(true)
		}
	}
	if p.left += int64(len(text)); p.exited && !p.attempt.Failed() {
		p.check(p.verdict())
	}
}

// serve waits for a pipe to be ready, and takes what the command has printed.
func (p *process) serve(feeding bool) {
	ready := [...]unix.PollFd{
		{Fd: int32(p.stdout.ours), Events: unix.POLLIN}, {Fd: int32(p.stderr.ours), Events: unix.POLLIN},
		{Fd: int32(p.reaped.ours), Events: unix.POLLIN}, {Fd: -1, Events: unix.POLLOUT},
	}
	if feeding {
		ready[3].Fd = int32(p.stdin.ours)
	}
	n, err := moved(unix.Poll(ready[:], int(glance.Milliseconds())))
	if !p.check(err) {
		return
	}
	if n > 0 || p.hasRead() {
		p.attempt.Progress()
	}
	if ready[0].Revents != 0 {
		p.readOutput()
	}
	if ready[1].Revents != 0 {
		p.readMessages()
	}
	if ready[2].Revents != 0 {
		<-p.waited
		p.reaped.closeOurs()
		p.exited = true
		p.takeRest()
	}
}

// hasRead reports whether the command has taken input since the last call.
func (p *process) hasRead() bool {
	before := p.waiting
	p.waiting = p.unreadInput()
	return p.waiting != before
}

func (p *process) unreadInput() int { return unread(int(p.stdin.theirs.Fd())) }

func (p *process) readOutput() int {
	n, err := p.stdout.read(p.lines.room())
	p.printed += int64(n)
	p.check(cmp.Or(err, p.lines.took(n)))
	return n
}

func (p *process) readMessages() int {
	n, err := p.stderr.read(p.messages.room())
	p.check(cmp.Or(err, p.messages.took(n)))
	return n
}

// takeRest reads what is in the pipes now, however much is still being added.
func (p *process) takeRest() {
	drain := func(from *pipe, read func() int) {
		for left, n := unread(from.ours), 1; left >= 0 && n > 0 && !p.attempt.Failed(); left -= n {
			n = read()
		}
	}
	drain(p.stderr, p.readMessages)
	drain(p.stdout, p.readOutput)
}

// verdict judges a command that has exited.
func (p *process) verdict() error {
	state := p.cmd.ProcessState
	if !p.step.forgives(state.ExitCode()) {
		return exitError{state}
	}
	if left := p.left + int64(p.unreadInput()); left > p.step.MayLeave {
		return unreadError{left}
	}
	return nil
}

func (p *process) finish() {
	if p.attempt.Failed() {
		return // the command must not take a part of its input for the whole
	}
	for p.stdin.closeOurs(); !p.exited && !p.attempt.Failed(); {
		p.serve(false)
	}
	if !p.attempt.Failed() && p.check(p.verdict()) && p.check(p.linger()) {
		p.takeRest()
		p.lines.finish()
		p.check(p.messages.finish())
	}
}

// linger waits for the processes that the command has left to close its stdout.
// Until they have, the output may not be whole.
func (p *process) linger() error {
	for deadline, asleep := time.Now().Add(lingering), 0; p.stdout.isOpen() && !p.attempt.Failed() && asleep < 2; {
		if time.Now().After(deadline) {
			return fmt.Errorf("exited, but left a process that still held its stdout after %v; "+
				"end the command with `wait`, or send that process's output elsewhere", lingering)
		}
		before := p.printed
		// Twice running, since processes come and go while they are listed.
		if p.serve(false); p.printed == before && p.stdout.isOpen() && onlySleepHolds(p.stdout.ours) {
			asleep++
		} else {
			asleep = 0
		}
	}
	return nil
}

func (p *process) close() {
	if p.waited != nil && !p.exited {
		machine.KillDescendants(p.cmd.Process.Pid)
		_ = p.cmd.Process.Kill() // it may have ended by now
		<-p.waited
	}
	_ = p.messages.finish() // after a failure, so only the log matters
	for _, each := range []*pipe{p.stdin, p.stdout, p.stderr, p.reaped} {
		each.close()
	}
}
