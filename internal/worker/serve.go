package worker

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/base/machine"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const (
	// roleVariable marks a process as a worker, and names the built-in, if any.
	roleVariable = "MRNODE_WORKER"
	socketFD     = 3
	// lifelineFD is a pipe that closes when the parent dies, however it dies.
	lifelineFD = 4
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
	// The parent's death can bring either, and they would end this process before its children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
	go func() {
		_, _ = os.NewFile(lifelineFD, "lifeline").Read(make([]byte, 1))
		if !fault.Unguarded("lifeline") {
			die()
		}
	}()
	parent := newLink(os.NewFile(socketFD, "parent"))
	var latest news
	go latest.report(parent, program)
	for {
		req, err := nextRequest(parent)
		if err != nil || parent.send(replyFrame, answer(parent, program, req, &latest)) != nil {
			die()
		}
	}
}

// nextRequest reads only the version of a request from another version, whose shape may differ.
func nextRequest(parent *link) (req request, err error) {
	_, payload, err := parent.next()
	if err != nil {
		return req, err
	}
	data, err := io.ReadAll(payload)
	if err != nil {
		return req, err
	}
	var head struct{ Version int }
	if err := wire.Unmarshal(data, &head); err != nil || head.Version != protocolVersion {
		return request{Version: head.Version}, err
	}
	err = wire.Unmarshal(data, &req)
	return req, err
}

// die ends the process group, so that no child of the job outlives it.
func die() {
	machine.EndOwnDescendants()
	if syscall.Getpgrp() == os.Getpid() {
		_ = syscall.Kill(0, syscall.SIGKILL)
	}
	os.Exit(1)
}

func answer(parent *link, program engine.Program, req request, latest *news) Reply {
	switch {
	case req.Version != protocolVersion:
		err := fmt.Errorf("the job was built with another version of package mr than this mrnode's (protocol %d, not %d); "+
			"take the current one from `mrnode new`", protocolVersion, req.Version)
		return Reply{Cause: tracker.JobError, Message: err.Error(), Refusal: wire.Flatten(err)}
	case req.Describe != nil:
		described, err := program.Describe(*req.Describe)
		return Reply{Plan: described, Refusal: wire.Flatten(err)}
	case req.Run == nil:
		return Reply{Cause: tracker.JobError, Message: errBroken.Error()}
	}
	defer latest.reset()
	return execute(program, req.Run, Host{SetStatus: latest.setStatus, SetRead: latest.read.Store}, func(want Range) (io.ReadCloser, error) {
		return &remoteRange{parent: parent}, parent.send(readFrame, want)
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
	n, err := r.payload.Read(p)
	return n, cutShort(err)
}

// cutShort keeps the end of the link from passing for the end of the data.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (r *remoteRange) advance() error {
	kind, payload, err := r.parent.next()
	if err != nil {
		return cutShort(err)
	}
	if kind == dataFrame {
		r.payload = *payload
		return nil
	}
	var refusal *wire.Error
	if err := decodeFrame(payload, &refusal); err != nil {
		return cutShort(err)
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

// execute runs an attempt in this process, and tells host how it gets on.
func execute(program engine.Program, order *Order, host Host, remote openRemote) (reply Reply) {
	if order.Profile {
		stop := startProfile()
		defer func() { reply.Profile = stop() }()
	}
	// The rest of the allowance is for the program's code and the runtime.
	debug.SetMemoryLimit(order.Task.Memory - min(order.Task.Memory/4, 16<<20))
	input := &inputFiles{order: order, remote: remote}
	defer input.close()
	metered := &odometer{splits: order.Task.Splits, input: input.open, report: host.setRead}
	part, err := createPart(order)
	if err != nil {
		return failure(&engine.DiskError{Err: err})
	}
	result, err := program.Run(&order.Task, engine.Env{
		Open: metered.open, Output: part, ShufflePath: order.ShufflePath, ScratchDir: order.ScratchDir,
		Side: order.Side, SetStatus: host.setStatus, SetRead: host.setRead,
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
