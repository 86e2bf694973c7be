package s3job

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/mrmesh/mrnode/internal/base/pause"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/driver"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/s3/s3store"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const (
	// How long S3 may be out of reach before a leader gives up. A finished job is
	// worth the wait; whoever has cancelled one is not kept waiting.
	publishPatience = 5 * time.Minute
	abandonPatience = 10 * time.Second
	retryPause      = 500 * time.Millisecond
)

// Deliver is the leader's duty until ctx ends. It keeps the claims of jobs with
// an S3Output alive, and publishes or clears the outputs that the log has decided on.
// Confirm fails once this is no longer the leader.
func (Service) Deliver(ctx context.Context, replica *driver.Replica, d *driver.Driver, confirm func(context.Context) error) {
	var running sync.WaitGroup
	defer running.Wait()
	for tended := map[string]bool{}; ctx.Err() == nil; {
		unfinished := map[string]bool{}
		changed := replica.View(func(l *ledger.Ledger) {
			for _, job := range l.Tracker.Jobs {
				if job.S3Output == "" || job.Ended() {
					continue
				}
				if unfinished[job.ID] = true; !tended[job.ID] {
					c := &courier{replica: replica, driver: d, confirmTerm: confirm, spec: job.Spec}
					running.Go(func() { c.run(ctx) })
				}
			}
		})
		tended = unfinished
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// courier sees one job's output through, for one term.
type courier struct {
	replica     *driver.Replica
	driver      *driver.Driver
	confirmTerm func(context.Context) error
	spec        tracker.Spec
}

func (c *courier) run(ctx context.Context) {
	var renewing sync.WaitGroup
	defer renewing.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.renew(ctx) // the claim may be old, after an election
	renewing.Go(func() {
		for pause.For(ctx, s3store.RenewEvery) == nil {
			c.renew(ctx)
		}
	})
	for {
		state, parts := c.awaitClosing(ctx)
		if state == "" {
			return
		}
		report := &tracker.Close{Job: c.spec.ID, State: state}
		if err := c.settle(ctx, state, parts); ctx.Err() != nil {
			return
		} else if err != nil {
			report.Failure = err.Error()
		}
		if c.driver.Command(ctx, tracker.Command{Close: report}) != nil {
			_ = pause.For(ctx, retryPause) // the loop sees that ctx has ended
		}
	}
}

// renew stops a job that could never be published, rather than let it run to its end.
func (c *courier) renew(ctx context.Context) {
	output, err := c.output()
	if err == nil {
		err = output.Renew(ctx)
	}
	if err != nil && ctx.Err() == nil && wire.KindOf(err) != wire.Unavailable {
		// A job that is closing refuses this, and finds out for itself.
		_ = c.driver.Command(ctx, tracker.Command{Stop: &tracker.Stop{Job: c.spec.ID, State: tracker.Failed, Reason: err.Error()}})
	}
}

func (c *courier) output() (*s3store.Output, error) {
	output, err := openOutput(c.spec.S3Output, c.spec.ID, c.spec.Overwrite)
	if err != nil {
		return nil, fmt.Errorf("on the mesh's leader, %w", err)
	}
	return output, nil
}

// awaitClosing returns what the log has decided, or no state once the job or ctx has ended.
func (c *courier) awaitClosing(ctx context.Context) (state tracker.JobState, parts []*s3store.Upload) {
	for ctx.Err() == nil {
		ended := false
		changed := c.replica.View(func(l *ledger.Ledger) {
			job, err := l.Tracker.FindJob(c.spec.ID)
			if ended = err != nil || job.Ended(); !ended && job.Closing != nil {
				state = job.Closing.State
				for _, upload := range job.Uploads() {
					parts = append(parts, new(s3store.Upload(upload)))
				}
			}
		})
		if ended || state != "" {
			return state, parts
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return "", nil
}

func (c *courier) settle(ctx context.Context, state tracker.JobState, parts []*s3store.Upload) error {
	output, err := c.output()
	if err != nil {
		return err
	}
	work, patience := output.Abandon, abandonPatience
	if state == tracker.Succeeded {
		work, patience = output.Publish, publishPatience
	}
	for deadline := (time.Time{}); ; {
		err := work(ctx, parts, c.confirm)
		deadline = cmp.Or(deadline, time.Now().Add(patience))
		if wire.KindOf(err) != wire.Unavailable || time.Now().After(deadline) || pause.For(ctx, retryPause) != nil {
			return err
		}
	}
}

func (c *courier) confirm(ctx context.Context) error {
	if err := c.confirmTerm(ctx); err != nil {
		return wire.Errorf(wire.Unavailable, "%v", err)
	}
	return nil
}
