package worker

import (
	"context"
	"io"

	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// InProcess is a Worker that runs on local files in the calling process, where
// a debugger can see it. It has no timeout and no memory limit. It cannot be
// stopped either, so the process should exit once a Run has been cancelled.
type InProcess struct{ Program engine.Program }

// Describe implements Worker.
func (w InProcess) Describe(_ context.Context, config plan.Config, _ io.Writer) (plan.Plan, error) {
	return w.Program.Describe(config)
}

// Run implements Worker.
func (w InProcess) Run(ctx context.Context, order *Order, host Host) Reply {
	done := make(chan Reply, 1)
	go func() { done <- execute(w.Program, order, host, nil) }()
	select {
	case reply := <-done:
		return reply
	case <-ctx.Done():
		return Reply{Cause: tracker.Interrupted, Message: ctx.Err().Error()}
	}
}

// Close implements Worker.
func (InProcess) Close() {}
