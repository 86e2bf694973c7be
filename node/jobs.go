package node

import (
	"context"
	"slices"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/s3/s3job"
	"github.com/mrmesh/mrnode/internal/tracker"
)

func (l *leadership) registerJobs() {
	api.PrepareJob.Handle(l.ServeMux, l.prepareJob)
	api.SubmitJob.Handle(l.ServeMux, l.submitJob)
	api.ListJobs.Handle(l.ServeMux, l.listJobs)
	api.ShowJob.Handle(l.ServeMux, l.showJob)
	api.WatchJob.Handle(l.ServeMux, l.watchJob)
	api.Activity.Handle(l.ServeMux, l.activity)
	api.ReplayJob.Handle(l.ServeMux, l.replayJob)
	api.CancelJob.Handle(l.ServeMux, l.cancelJob)
	api.LocateResult.Handle(l.ServeMux, l.locateResult)
	api.CollectResult.Handle(l.ServeMux, l.collectResult)
}

func (l *leadership) prepareJob(ctx context.Context, query api.JobQuery) (ground api.JobGround, err error) {
	err = l.read(ctx, func(state *ledger.Ledger) error {
		for _, patterns := range query.Inputs {
			files, passed, err := state.Catalog.Match(patterns, query.Excludes)
			if err != nil {
				return err
			}
			ground.Inputs = append(ground.Inputs, api.Matched{Files: files, Passed: passed})
		}
		for _, hash := range query.Programs {
			if state.Tracker.HasProgram(hash, state.Catalog) {
				ground.Stored = append(ground.Stored, hash)
			}
		}
		for _, node := range state.Tracker.Nodes {
			if node.Alive {
				ground.Nodes++
			}
		}
		if query.Output == "" {
			return nil
		}
		return state.Catalog.CheckOutput(query.Output, query.Overwrite)
	})
	return ground, err
}

func (l *leadership) submitJob(ctx context.Context, submission api.JobSubmission) (struct{}, error) {
	return struct{}{}, l.driver.Submit(ctx, submission.RequestID, submission.Submit)
}

func (l *leadership) listJobs(ctx context.Context, _ struct{}) (jobs []tracker.JobInfo, err error) {
	err = l.read(ctx, func(state *ledger.Ledger) error {
		for _, job := range state.Tracker.Jobs {
			jobs = append(jobs, job.Brief())
		}
		return nil
	})
	return jobs, err
}

func (l *leadership) showJob(ctx context.Context, id string) (tracker.JobInfo, error) {
	if err := l.term.Confirm(ctx); err != nil {
		return tracker.JobInfo{}, err
	}
	return l.driver.Describe(id)
}

func (l *leadership) watchJob(ctx context.Context, id string) (tracker.JobInfo, error) {
	info, err := l.driver.Watch(ctx, id, api.WatchTime)
	if err != nil {
		return l.showJob(ctx, id) // a deposed leader may not know the job
	}
	return info, nil
}

func (l *leadership) readJob(ctx context.Context, prefix string, look func(*ledger.Ledger, *tracker.Job) error) error {
	return l.read(ctx, func(state *ledger.Ledger) error {
		job, err := state.Tracker.FindJob(prefix)
		if err != nil {
			return err
		}
		return look(state, job)
	})
}

func (l *leadership) cancelJob(ctx context.Context, prefix string) (struct{}, error) {
	stop := &tracker.Stop{State: tracker.Cancelled, Reason: "a user asked for it"}
	err := l.readJob(ctx, prefix, func(_ *ledger.Ledger, job *tracker.Job) error {
		stop.Job = job.ID
		return nil
	})
	if err == nil {
		err = l.driver.Command(ctx, tracker.Command{Stop: stop})
	}
	return struct{}{}, err
}

func (l *leadership) locateResult(ctx context.Context, prefix string) (result api.Result, err error) {
	err = l.readJob(ctx, prefix, func(state *ledger.Ledger, job *tracker.Job) error {
		parts, held := state.Catalog.Held(tracker.ResultHold(job.ID))
		if !held {
			return wire.Errorf(wire.NotFound, "the mesh keeps no output of job %s: it has been collected, or has waited for over a day", job.ID)
		}
		result = api.Result{Parts: slices.Clone(parts), Blocks: state.Catalog.BlocksOf(parts), Nodes: l.nodesOf(state)}
		return nil
	})
	return result, err
}

func (l *leadership) collectResult(ctx context.Context, id string) (struct{}, error) {
	return struct{}{}, l.driver.Command(ctx, tracker.Command{Collect: id})
}

func (l *leadership) activity(ctx context.Context, since tracker.Time) (tracker.Activity, error) {
	if err := l.term.Confirm(ctx); err != nil {
		return tracker.Activity{}, err
	}
	return l.driver.Activity(since), nil
}

func (l *leadership) replayJob(ctx context.Context, query api.ReplayQuery) (replay api.Replay, err error) {
	err = l.readJob(ctx, query.Job, func(state *ledger.Ledger, job *tracker.Job) (err error) {
		if replay.Assignment, err = job.Replay(query.Platform, state.Catalog); err == nil {
			replay.Label, replay.Stages, replay.Nodes = job.CulpritLabel(), job.Plan.Stages, l.nodesOf(state)
		}
		return err
	})
	return replay, err
}

// deliverToS3 publishes and clears jobs' outputs in S3 until ctx ends.
func (l *leadership) deliverToS3(ctx context.Context) {
	s3job.Service{}.Deliver(ctx, l.node.replica, l.driver, l.term.Confirm)
}
