package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/executor"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/internal/worker"
)

// site is the executor.Site of a machine on its own.
type site struct {
	launch      Launcher
	console     *jobcli.Console
	partDir     string
	keepProfile func([]byte)
	// transient says that the parts are only printed.
	transient bool
	// spare holds the worker that described the plan, until a task takes it.
	spare chan worker.Worker
	syncs syncs
}

func (s *site) describe(ctx context.Context, config plan.Config) (plan.Plan, error) {
	w, err := s.launch()
	if err != nil {
		return plan.Plan{}, err
	}
	s.spare = make(chan worker.Worker, 1)
	s.spare <- w
	return w.Describe(ctx, config, s.console.Stderr)
}

func (s *site) close() {
	select {
	case w := <-s.spare:
		w.Close()
	default:
	}
}

func (s *site) Launch(context.Context, *tracker.Assignment) (worker.Worker, error) {
	select {
	case w := <-s.spare:
		return w, nil
	default:
		return s.launch()
	}
}

func (s *site) partPath(attempt tracker.AttemptID) string {
	return filepath.Join(s.partDir, fmt.Sprint("part-of-", attempt))
}

func (s *site) Prepare(_ context.Context, a *tracker.Assignment, order *worker.Order) (int64, error) {
	if a.WritesPart {
		order.PartPath, order.Transient = s.partPath(a.Attempt), s.transient
	}
	order.Side = map[string][]engine.SideFile{}
	for name, files := range a.Side {
		for _, file := range files {
			order.Side[name] = append(order.Side[name], engine.SideFile{Name: file.Path, Path: file.Path})
		}
	}
	return 0, nil
}

func (*site) Read(context.Context, *tracker.Assignment, worker.Range, io.Writer) error {
	return errors.New("an embedded job has no blocks")
}

// KeepPart leaves the part at partPath. The log is not durable, so only publishing waits for the sync.
func (s *site) KeepPart(_ context.Context, _ *tracker.Assignment, order *worker.Order, _ worker.Reply) (*tracker.Part, error) {
	if !order.Transient {
		s.syncs.start(order.PartPath)
	}
	return &tracker.Part{}, nil
}

func (s *site) OpenLog(a *tracker.Assignment) executor.Log { return s.console.TaskLog(a) }

func (s *site) KeepProfile(_ *tracker.Assignment, profile []byte) { s.keepProfile(profile) }
