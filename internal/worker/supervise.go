package worker

import (
	"context"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mrmesh/mrnode/internal/base/machine"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const (
	watchInterval = 50 * time.Millisecond
	// A worker that a signal has stopped for this long is given up.
	frozenLimit     = 2 * time.Second
	describeTimeout = time.Minute
	// A worker is killed when it exceeds its allowance by half, or by this if
	// that is more. The garbage collector needs the room.
	minMemorySlack = 64 << 20
)

var longAgo = time.Unix(1, 0)

// Describe implements Worker.
func (p *Process) Describe(ctx context.Context, config plan.Config, log io.Writer) (plan.Plan, error) {
	reply := p.call(ctx, request{Describe: &config}, Host{Log: log, Timeout: describeTimeout})
	switch {
	case ctx.Err() != nil:
		return plan.Plan{}, ctx.Err()
	case reply.Refusal != nil:
		return plan.Plan{}, reply.Refusal
	case reply.Cause != tracker.Done:
		return plan.Plan{}, fmt.Errorf("the job did not describe its plan, which mr.Main does: %s", reply.Message)
	}
	return reply.Plan, nil
}

// Run implements Worker.
func (p *Process) Run(ctx context.Context, order *Order, host Host) Reply {
	return p.call(ctx, request{Run: order}, host)
}

func (p *Process) call(ctx context.Context, req request, host Host) Reply {
	req.Version = protocolVersion
	defer p.copyOutput(host.Log)()
	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()

	var progress atomic.Int64
	var reply Reply
	answered := make(chan error, 1)
	go func() { answered <- p.converse(reading, req, host, &progress, &reply) }()

	limits := watch{timeout: host.Timeout}
	if req.Run != nil {
		limits.allowance = req.Run.Task.Memory
	}
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	var verdict *Reply
	for verdict == nil {
		select {
		case err := <-answered:
			if err != nil {
				return p.postMortem(err)
			}
			return reply
		case <-ctx.Done():
			verdict = &Reply{Cause: tracker.Interrupted, Message: ctx.Err().Error()}
		case <-ticker.C:
			verdict = limits.judge(machine.UsageOf(p.cmd.Process.Pid), progress.Load())
		}
	}
	stopReading()
	p.kill()
	<-answered
	return *verdict
}

func (p *Process) converse(ctx context.Context, req request, host Host, progress *atomic.Int64, reply *Reply) error {
	if err := p.link.send(requestFrame, req); err != nil {
		return err
	}
	var sending sync.WaitGroup
	for {
		kind, payload, err := p.link.next()
		if err != nil {
			return err
		}
		progress.Add(1)
		switch {
		case kind == replyFrame:
			return decodeFrame(payload, reply)
		case kind == readFrame && host.Read != nil:
			var want Range
			if err := decodeFrame(payload, &want); err != nil {
				return err
			}
			// The worker may take its time over the bytes, and reports progress meanwhile.
			sending.Wait()
			sending.Go(func() {
				failure := host.Read(ctx, want, dataWriter{p.link})
				_ = p.link.send(dataEndFrame, wire.Flatten(failure)) // the next frame fails too
			})
		case kind == progressFrame:
			if err := host.takeProgress(payload); err != nil {
				return err
			}
		default:
			return errBroken
		}
	}
}

// watch counts in ticks rather than by the clock, so that time for which the
// parent was itself frozen is not held against the worker.
type watch struct {
	allowance    int64
	timeout      time.Duration
	progress     int64
	idle, frozen time.Duration
}

// judge returns why the worker must be killed, or nil.
func (w *watch) judge(usage machine.Usage, progress int64) *Reply {
	w.idle, w.frozen = w.idle+watchInterval, w.frozen+watchInterval
	if progress != w.progress {
		w.progress, w.idle = progress, 0
	}
	if !usage.Stopped {
		w.frozen = 0
	}
	switch {
	case w.frozen > frozenLimit:
		return &Reply{Cause: tracker.Interrupted, Message: "the worker was frozen by a signal"}
	case w.idle > w.timeout+progressInterval:
		return &Reply{Cause: tracker.JobError, Message: fmt.Sprintf("the task made no progress for %v (--task-timeout)", w.timeout)}
	case w.allowance > 0 && usage.Resident > w.allowance+max(w.allowance/2, minMemorySlack):
		return &Reply{Cause: tracker.JobError, Message: fmt.Sprintf(
			"the task ran out of memory: it took %v and is allowed %v; raise --memory, or state it and lower --slots",
			term.Size(usage.Resident), term.Size(w.allowance))}
	}
	return nil
}

// postMortem explains a worker that stopped answering.
func (p *Process) postMortem(broken error) Reply {
	select {
	case <-p.exited:
	case <-time.After(time.Second):
		p.kill()
		return Reply{Cause: tracker.JobError, Message: "the job broke its link to the node: " + broken.Error()}
	}
	status, _ := p.cmd.ProcessState.Sys().(syscall.WaitStatus)
	if status.Signaled() && (status.Signal() == syscall.SIGKILL || status.Signal() == syscall.SIGTERM) {
		return Reply{Cause: tracker.Interrupted, Message: fmt.Sprintf("the worker was %v from outside, or for want of memory", status.Signal())}
	}
	return Reply{Cause: tracker.JobError, Message: "the job's process ended early: " + p.cmd.ProcessState.String()}
}

// copyOutput sends the worker's stdout and stderr to log until the returned
// function is called, which also takes all that was written by then.
func (p *Process) copyOutput(log io.Writer) (stop func()) {
	const pipeCapacity = 1 << 20
	buffer := make([]byte, 32<<10)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for err := error(nil); err == nil; {
			var n int
			n, err = p.output.Read(buffer)
			_, _ = log.Write(buffer[:n]) // a log that fails must not block the job
		}
	}()
	return func() {
		_ = p.output.SetReadDeadline(longAgo)
		<-stopped
		_ = p.output.SetReadDeadline(time.Time{})
		raw, err := p.output.SyscallConn()
		if err != nil {
			return
		}
		_ = raw.Read(func(fd uintptr) (done bool) {
			for taken := 0; taken < pipeCapacity; {
				n, _ := syscall.Read(int(fd), buffer)
				if n <= 0 {
					break
				}
				taken += n
				_, _ = log.Write(buffer[:n])
			}
			return true
		})
	}
}
