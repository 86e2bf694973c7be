// Package driver owns the loop around the tracker: it gives the scheduler a
// clock, commits its decisions and answers the nodes' reports. The log may be
// Raft or memory, and the nodes a mesh or this machine.
package driver

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/base/pause"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// Driver runs jobs for one term of leadership.
type Driver struct {
	replica *Replica
	log     Log
	started time.Time
	news    chan struct{}

	// mu is taken inside Replica.View, never around it.
	mu        sync.Mutex
	scheduler *tracker.Scheduler
}

// New returns a Driver for a log that feeds replica and has caught up.
func New(replica *Replica, log Log) *Driver {
	d := &Driver{replica: replica, log: log, started: time.Now(), news: make(chan struct{}, 1)}
	d.scheduler = tracker.NewScheduler(d.Now())
	return d
}

// Now is the wall clock as it was at the start of the term, run on by the
// monotonic one, so that setting the time does not make nodes seem silent.
func (d *Driver) Now() int64 { return d.started.UnixNano() + int64(d.Age()) }

// Age returns how long the term has lasted.
func (d *Driver) Age() time.Duration { return time.Since(d.started) }

// Run decides and commits until ctx ends or the log fails.
func (d *Driver) Run(ctx context.Context) error {
	for {
		var commands []tracker.Command
		var rest time.Duration
		changed := d.replica.View(func(l *ledger.Ledger) {
			d.mu.Lock()
			defer d.mu.Unlock()
			commands = d.scheduler.Decide(l.Tracker, l.Catalog, d.Now())
			rest = d.scheduler.Pause(l.Tracker, d.Now())
		})
		if len(commands) > 0 {
			// A refusal needs no handling: the next decision starts from what is.
			if _, err := d.append(ctx, ledger.Entry{Jobs: commands}); err != nil {
				return err
			}
			continue
		}
		select {
		case <-d.news:
		case <-changed:
		case <-time.After(time.Until(pause.OnBeat(time.Now(), rest))):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (d *Driver) append(ctx context.Context, entry ledger.Entry) (ledger.Answer, error) {
	entry.At = d.Now()
	if err := faultPoints("before", entry); err != nil {
		return ledger.Answer{}, err
	}
	answer, err := d.log.Commit(ctx, entry.Encode())
	if err != nil {
		return ledger.Answer{}, err
	}
	return answer.(ledger.Answer), faultPoints("after", entry)
}

// faultPoints lets tests stop the leader on either side of each step of a job or a put.
func faultPoints(side string, entry ledger.Entry) error {
	if !fault.Enabled {
		return nil
	}
	has := func(is func(tracker.Command) bool) bool { return slices.ContainsFunc(entry.Jobs, is) }
	for step, present := range map[string]bool{
		"submit":  has(func(c tracker.Command) bool { return c.Submit != nil }),
		"open":    has(func(c tracker.Command) bool { return c.OpenStage != nil }),
		"start":   has(func(c tracker.Command) bool { return c.Start != nil }),
		"finish":  has(func(c tracker.Command) bool { return c.Finish != nil }),
		"publish": has(func(c tracker.Command) bool { return c.Publish != "" }),
		"close":   has(func(c tracker.Command) bool { return c.Close != nil }),
		"put":     entry.Files != nil && entry.Files.Put != nil,
	} {
		if present {
			if err := fault.Point("commit." + side + "-" + step); err != nil {
				return err
			}
		}
	}
	return nil
}

// Commit adds an entry to the log. A refusal is its error.
func (d *Driver) Commit(ctx context.Context, entry ledger.Entry) (ledger.Answer, error) {
	answer, err := d.append(ctx, entry)
	if err == nil && answer.Error != nil {
		err = answer.Error
	}
	return answer, err
}

// Reply answers a node's report.
type Reply struct {
	tracker.Orders
	// Index is the log position that the orders follow from. A node passes over
	// orders from before ones that it has had, which a deposed leader may send.
	Index uint64
	// StoreVersion changes when the node should audit its blocks.
	StoreVersion uint64
}

// Sync takes a node's report and answers when there is something for the node
// to do, or when its next report is due.
func (d *Driver) Sync(ctx context.Context, report *tracker.Report) (Reply, error) {
	d.mu.Lock()
	isNews := d.scheduler.Hear(report, d.Now())
	d.mu.Unlock()
	if isNews {
		select {
		case d.news <- struct{}{}:
		default:
		}
	}
	ctx, cancel := context.WithDeadline(ctx, pause.OnBeat(time.Now(), tracker.ReportInterval))
	defer cancel()
	var reply Reply
	d.replica.awaitOrders(ctx, report.Node.ID, func(l *ledger.Ledger) bool {
		reply = Reply{Orders: l.Tracker.Orders(report, l.Catalog), Index: l.Index, StoreVersion: l.Catalog.Version() + l.Tracker.NodeChanges}
		return reply.Urgent() || report.Registers && reply.Registered
	})
	return reply, nil
}

// Silence returns how long this leader has not heard from a node.
func (d *Driver) Silence(node string) time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.scheduler.Silence(node, d.Now())
}

// Gauges returns what a node last reported of its machine, or zeros.
func (d *Driver) Gauges(node string) tracker.Gauges {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.scheduler.Gauges(node)
}
