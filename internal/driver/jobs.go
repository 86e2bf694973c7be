package driver

import (
	"context"
	"time"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// registerPatience is how long a submission waits for a first node to run it.
const registerPatience = time.Second

// Submit adds a job, once for each request ID.
func (d *Driver) Submit(ctx context.Context, request string, submit tracker.Submit) error {
	err := submit.Spec.Check()
	if err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, registerPatience)
	defer cancel()
	d.replica.await(waiting, func(l *ledger.Ledger) bool {
		submit.TaskMemory, err = l.Tracker.TaskMemory(submit.Spec)
		return wire.KindOf(err) != wire.Unavailable
	})
	if err != nil {
		return err
	}
	_, err = d.Commit(ctx, ledger.Entry{Request: request, Jobs: []tracker.Command{{Submit: &submit}}})
	return err
}

// Command commits one of the tracker's commands.
func (d *Driver) Command(ctx context.Context, command tracker.Command) error {
	_, err := d.Commit(ctx, ledger.Entry{Jobs: []tracker.Command{command}})
	return err
}

// Watch describes a job in full as soon as it has ended, or briefly after wait.
func (d *Driver) Watch(ctx context.Context, id string, wait time.Duration) (tracker.JobInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	d.replica.await(ctx, func(l *ledger.Ledger) bool {
		job, err := l.Tracker.FindJob(id)
		return err != nil || job.Ended()
	})
	return d.describe(id, false)
}

// Describe describes a job in full.
func (d *Driver) Describe(id string) (tracker.JobInfo, error) { return d.describe(id, true) }

func (d *Driver) describe(id string, full bool) (info tracker.JobInfo, err error) {
	d.replica.View(func(l *ledger.Ledger) {
		var job *tracker.Job
		if job, err = l.Tracker.FindJob(id); err != nil {
			return
		}
		if full || job.Ended() {
			info = l.Tracker.Describe(job)
		} else {
			info = l.Tracker.Progress(job)
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.scheduler.Annotate(l.Tracker, &info, d.Now())
	})
	return info, err
}

// Activity lists what all jobs have done since a time.
func (d *Driver) Activity(since tracker.Time) (activity tracker.Activity) {
	d.replica.View(func(l *ledger.Ledger) {
		activity = l.Tracker.Activity(since, d.Now())
		d.mu.Lock()
		defer d.mu.Unlock()
		for i := range activity.Jobs {
			d.scheduler.Annotate(l.Tracker, &activity.Jobs[i], d.Now())
		}
	})
	return activity
}
