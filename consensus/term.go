package consensus

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/base/wire"
)

// chunksInFlight bounds how much of a long command other commands wait behind.
const chunksInFlight = 4

// Term is one unbroken leadership of this node. Nothing that is asked of it
// takes effect in another. It is safe for concurrent use.
type Term struct {
	run      *run
	number   uint64
	began    time.Time
	ctx      context.Context
	end      context.CancelFunc
	commands atomic.Uint64
	tender   atomic.Pointer[tender]
}

func newTerm(r *run) *Term {
	t := &Term{run: r, number: r.raft.CurrentTerm(), began: time.Now()}
	t.ctx, t.end = context.WithCancel(r.ctx)
	return t
}

// begin hands the term over once the machine has applied all earlier ones.
func (t *Term) begin() {
	if t.await(t.ctx, func() error { return t.run.raft.Barrier(0).Error() }) != nil || t.ctx.Err() != nil {
		return
	}
	select {
	case t.run.terms <- t:
	case <-t.ctx.Done():
	}
}

// Number returns Raft's number for the term, which is higher than any before.
func (t *Term) Number() uint64 { return t.number }

// Context returns a context that is done when the leadership ends.
func (t *Term) Context() context.Context { return t.ctx }

func (t *Term) lost() error {
	return wire.Errorf(wire.Unavailable, "this node is no longer the leader")
}

// await runs a call to Raft, which takes no context and may never return. Each
// way in which such a call can fail costs the leadership.
func (t *Term) await(ctx context.Context, call func() error) error {
	if t.ctx.Err() != nil {
		return t.lost()
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- call() }()
	select {
	case err := <-done:
		if err != nil {
			return wire.Errorf(wire.Unavailable, "%v: %v", t.lost(), err)
		}
		return nil
	case <-ctx.Done():
		if t.ctx.Err() == nil {
			return ctx.Err()
		}
	case <-t.ctx.Done():
	}
	return t.lost()
}

// Commit replicates a command of up to 1 GiB and returns what this
// node's machine made of it. After ctx's error or wire.Unavailable the command
// may still take effect, but only whole.
func (t *Term) Commit(ctx context.Context, command []byte) (any, error) {
	if len(command) > maxCommand {
		return nil, wire.Errorf(wire.Invalid, "a change of %d bytes exceeds the log's limit of %d", len(command), maxCommand)
	}
	next := header{Term: t.number, Command: t.commands.Add(1), Size: uint64(len(command))}
	for {
		var batch [][]byte
		for len(batch) == 0 || len(batch) < chunksInFlight && next.Offset < next.Size {
			chunk := command[next.Offset:min(next.Offset+maxChunk, next.Size)]
			batch = append(batch, entry{next, chunk}.encode())
			next.Offset += uint64(len(chunk))
		}
		var result any
		err := t.await(ctx, func() (err error) {
			result, err = t.propose(batch)
			return err
		})
		if err != nil {
			if next.Size > maxChunk {
				go t.abandon(next)
			}
			return nil, err
		}
		if next.Offset == next.Size {
			return result, nil
		}
	}
}

// propose appends entries in order and returns the last one's result.
func (t *Term) propose(entries [][]byte) (result any, err error) {
	futures := make([]raft.ApplyFuture, len(entries))
	for i, data := range entries {
		futures[i] = t.run.raft.Apply(data, 0)
	}
	for _, future := range futures {
		if err := future.Error(); err != nil {
			return nil, err
		}
		result = future.Response()
		if _, ignored := result.(void); ignored {
			return nil, raft.ErrLeadershipLost
		}
	}
	return result, nil
}

// abandon frees the chunks of a command that will not be sealed. Any that it
// misses go with the first command of the next term.
func (t *Term) abandon(command header) {
	command.Offset = abandoned
	_ = t.await(t.ctx, func() error { return t.run.raft.Apply(entry{header: command}.encode(), 0).Error() })
}

// Confirm returns nil only if this node still led at some moment during the
// call. A read of the machine that follows is then linearizable.
func (t *Term) Confirm(ctx context.Context) error {
	if fault.Unguarded("confirm-leader") {
		return nil
	}
	defer t.run.store.haste.begin()()
	asked := time.Now()
	// VerifyLeader sends the heartbeats, but its verdict is not enough: it
	// counts non-voters, and answers that were on their way before it began.
	for {
		if err := t.await(ctx, func() error { return t.run.raft.VerifyLeader().Error() }); err != nil {
			return err
		}
		if t.followedSince(asked) {
			return nil
		}
	}
}

// followedSince reports whether a majority has accepted calls sent since then.
func (t *Term) followedSince(then time.Time) bool {
	all, following := voters(t.run.raft), 0
	for _, id := range all {
		if id == t.run.config.ID || t.run.transport.progress(raft.ServerID(id), t.number).answered.After(then) {
			following++
		}
	}
	return following > len(all)/2 && t.run.raft.CurrentTerm() == t.number
}
