package executor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/internal/worker"
)

// maxMessage bounds what an attempt's error adds to the log.
const maxMessage = 8 << 10

// Failure is an error from a Site that knows whose fault it is. Any other is
// taken for this machine's.
type Failure struct {
	Cause  tracker.Cause
	Source *tracker.BadSource
	Err    error
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// attempt runs an assignment, calls report, and then clears up.
func (e *Executor) attempt(ctx context.Context, a *tracker.Assignment, report func(tracker.Outcome)) {
	order := &worker.Order{Task: a.Task, Windows: a.Windows, ScratchDir: e.files.scratch(a.Job, a.Attempt), Profile: a.Profile}
	defer func() {
		_ = os.RemoveAll(order.ScratchDir) // what stays goes with the job's folder
		if order.BlockDir != "" {
			_ = os.RemoveAll(order.BlockDir)
		}
	}()
	outcome, err := e.carryOut(ctx, a, order)
	if err != nil {
		failure, known := errors.AsType[*Failure](err)
		if !known {
			failure = &Failure{Cause: tracker.NodeError}
		}
		outcome = tracker.Outcome{Cause: failure.Cause, Source: failure.Source, Message: err.Error()}
		if len(outcome.Message) > maxMessage {
			outcome.Message = outcome.Message[:maxMessage] + "..."
		}
	}
	outcome.Attempt = a.Attempt
	a.Weigh(&outcome)
	report(outcome)
}

func (e *Executor) carryOut(ctx context.Context, a *tracker.Assignment, order *worker.Order) (outcome tracker.Outcome, err error) {
	if a.Broken != "" {
		return outcome, &Failure{Cause: tracker.JobError, Err: errors.New(a.Broken)}
	}
	if err := os.MkdirAll(order.ScratchDir, 0o700); err != nil {
		return outcome, err
	}
	if a.WritesShuffle {
		order.ShufflePath = e.files.unfinishedOutput(a.Job, a.Attempt)
	}
	if order.Task.Sources, err = e.ownSources(a); err != nil {
		return outcome, err
	}
	fetched, err := e.site.Prepare(ctx, a, order)
	if err != nil {
		return outcome, err
	}
	a.SortSources(order.Task.Sources)
	reply, err := e.work(ctx, a, order)
	if err != nil {
		return outcome, err
	}
	if err := fault.Point("attempt.before-keep"); err != nil {
		return outcome, err
	}
	switch outcome.Result = reply.Result; {
	case a.WritesPart:
		outcome.Part, err = e.site.KeepPart(ctx, a, order, reply)
	case order.ShufflePath != "":
		err = e.files.keep(a, reply.Result.Digest)
	}
	if fetched > 0 {
		if outcome.Result.Counters == nil {
			outcome.Result.Counters = map[string]int64{}
		}
		outcome.Result.Counters[plan.ShuffleRemoteBytes] = fetched
	}
	return outcome, errors.Join(err, fault.Point("attempt.before-report"))
}

// ownSources returns the task's sources that are on this node, to be read in place.
func (e *Executor) ownSources(a *tracker.Assignment) (sources []plan.Source, err error) {
	for _, holding := range a.Holdings {
		if holding.Node != e.node.ID {
			continue
		}
		files, err := e.files.Pick(a.Job, holding)
		if err != nil {
			return nil, err
		}
		if bad, is := errors.AsType[*tracker.BadSource](holding.Check(files)); is {
			return nil, &Failure{Cause: tracker.SourceGone, Source: bad, Err: bad}
		}
		for _, file := range files {
			source := file.Source()
			source.Path = e.files.Output(a.Job, file)
			sources = append(sources, source)
		}
	}
	return sources, nil
}

func (e *Executor) work(ctx context.Context, a *tracker.Assignment, order *worker.Order) (worker.Reply, error) {
	w, err := e.workers.take(ctx, a.Job, func() (worker.Worker, error) { return e.site.Launch(ctx, a) })
	if err != nil {
		return worker.Reply{}, err
	}
	log := e.site.OpenLog(a)
	reply := w.Run(ctx, order, worker.Host{
		Log: log, Timeout: a.Timeout,
		SetStatus: func(text string) { note(e, e.status, a.Attempt, text) },
		SetRead:   func(bytes int64) { note(e, e.read, a.Attempt, bytes) },
		Read:      func(ctx context.Context, want worker.Range, w io.Writer) error { return e.site.Read(ctx, a, want, w) },
	})
	if len(reply.Profile) > 0 {
		e.site.KeepProfile(a, reply.Profile)
	}
	tail := log.Finish()
	e.workers.give(a.Job, w, reply.Cause == tracker.Done)
	if reply.Cause == tracker.Done {
		return reply, nil
	}
	failure := &Failure{Cause: reply.Cause, Err: errors.New(reply.Message)}
	if reply.Cause == tracker.SourceGone && reply.Source >= 0 && reply.Source < len(order.Task.Sources) {
		source := order.Task.Sources[reply.Source]
		failure.Source = &tracker.BadSource{Stage: source.Stage, Task: source.Task}
	}
	quoted := strings.Contains(reply.Message, plan.StderrQuote) // as a script's failure does
	if tail = strings.TrimRight(tail, "\n"); tail != "" && reply.Cause == tracker.JobError && !quoted {
		failure.Err = fmt.Errorf("%w\nthe task printed:\n\t%s", failure.Err, strings.ReplaceAll(tail, "\n", "\n\t"))
	}
	return reply, failure
}
