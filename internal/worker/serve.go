package worker

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/fault"
	"github.com/mrmesh/mrnode/internal/machine"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/internal/wire"
)

const (
	// roleVariable marks a process as a worker, and names the built-in, if any.
	roleVariable = "MRNODE_WORKER"
	socketFD     = 3
	// lifelineFD is a pipe that closes when the parent dies, however it dies.
	lifelineFD = 4

	progressInterval = 250 * time.Millisecond
)

// Invoked reports whether this process was started as a worker, and for which
// built-in.
func Invoked() (builtin string, invoked bool) { return os.LookupEnv(roleVariable) }

// Serve answers the parent's requests, and does not return.
func Serve(program engine.Program) {
	// Whatever the job starts is not a worker, and must not hold these open.
	_ = os.Unsetenv(roleVariable)
	syscall.CloseOnExec(socketFD)
	syscall.CloseOnExec(lifelineFD)
	machine.AdoptOrphans()
	go func() {
		_, _ = os.NewFile(lifelineFD, "lifeline").Read(make([]byte, 1))
		if !fault.Unguarded("lifeline") {
			die()
		}
	}()
	parent := newLink(os.NewFile(socketFD, "parent"))
	go reportProgress(parent, program)
	for {
		var req request
		_, payload, err := parent.next()
		if err == nil {
			err = decodeFrame(payload, &req)
		}
		if err != nil || parent.send(replyFrame, answer(parent, program, req)) != nil {
			die()
		}
	}
}

// die ends the process group, so that no child of the job outlives it.
func die() {
	machine.KillDescendants(os.Getpid())
	if syscall.Getpgrp() == os.Getpid() {
		_ = syscall.Kill(0, syscall.SIGKILL)
	}
	os.Exit(1)
}

// newStatus holds the running attempt's status text until it is sent.
var newStatus atomic.Pointer[string]

func reportProgress(parent *link, program engine.Program) {
	var last uint64
	for range time.Tick(progressInterval) {
		var text string
		if set := newStatus.Swap(nil); set != nil {
			text = (*set)[:min(len(*set), plan.MaxStatus)]
		}
		if now := program.Progress(); now != last || text != "" {
			last = now
			_ = parent.sendBytes(progressFrame, []byte(text)) // Serve notices a broken link
		}
	}
}

func answer(parent *link, program engine.Program, req request) Reply {
	switch {
	case req.Version != protocolVersion:
		err := fmt.Errorf("the job was built with another version of package mr than this mrnode's (protocol %d, not %d); "+
			"take the current one from `mrnode new`", protocolVersion, req.Version)
		return Reply{Cause: tracker.JobError, Message: err.Error(), Refusal: wire.Flatten(err)}
	case req.Describe != nil:
		described, err := program.Describe(*req.Describe)
		return Reply{Plan: described, Refusal: wire.Flatten(err)}
	}
	return execute(program, req.Run, func(id catalog.BlockID, offset, length int64) (io.ReadCloser, error) {
		return &remoteRange{parent: parent}, parent.send(readFrame, blockRange{id, offset, length})
	})
}

// remoteRange reads the parent's answer to a readFrame.
type remoteRange struct {
	parent  *link
	payload io.LimitedReader
	err     error
}

func (r *remoteRange) Read(p []byte) (int, error) {
	for r.payload.N == 0 && r.err == nil {
		r.err = r.advance()
	}
	if r.err != nil {
		return 0, r.err
	}
	return r.payload.Read(p)
}

func (r *remoteRange) advance() error {
	kind, payload, err := r.parent.next()
	if err != nil {
		return err
	}
	if kind == dataFrame {
		r.payload = *payload
		return nil
	}
	var refusal *wire.Error
	if err := decodeFrame(payload, &refusal); err != nil {
		return err
	}
	if refusal != nil {
		return unreadableInput{refusal}
	}
	return io.EOF
}

// Close reads to the end, where the next frame starts.
func (r *remoteRange) Close() error {
	_, _ = io.Copy(io.Discard, r) // bytes that nobody wanted cannot fail the attempt
	return nil
}

// unreadableInput is a block that no node could supply just now.
type unreadableInput struct{ error }

// execute runs an attempt in this process.
func execute(program engine.Program, order *Order, remote openRemote) Reply {
	// The rest of the allowance is for the program's code and the runtime.
	debug.SetMemoryLimit(order.Task.Memory - min(order.Task.Memory/4, 16<<20))
	input := &inputFiles{order: order, remote: remote}
	defer input.close()
	defer newStatus.Store(nil)
	part, err := createPart(order)
	if err != nil {
		return failure(&engine.DiskError{Err: err})
	}
	result, err := program.Run(&order.Task, engine.Env{
		Open: input.open, Output: part, ShufflePath: order.ShufflePath, ScratchDir: order.ScratchDir,
		Side: order.Side, SetStatus: func(text string) { newStatus.Store(&text) },
	})
	if err != nil {
		return failure(err)
	}
	if err := part.Close(); err != nil {
		return failure(&engine.DiskError{Err: err})
	}
	return Reply{Result: result, Pieces: piecesOf(part)}
}

func failure(err error) Reply {
	reply := Reply{Cause: tracker.JobError, Message: err.Error()}
	if source, is := errors.AsType[*engine.SourceError](err); is {
		reply.Cause, reply.Source = tracker.SourceGone, source.Source
	} else if _, is := errors.AsType[*engine.DiskError](err); is {
		reply.Cause = tracker.NodeError
	} else if _, is := errors.AsType[unreadableInput](err); is {
		reply.Cause = tracker.Interrupted
	}
	return reply
}
