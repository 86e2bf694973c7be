// Package executor owns one machine's attempts: it reports them to the driver,
// obeys its orders, and keeps the workers and shuffle files that they need. A
// Site supplies what differs between a node and an embedded run.
package executor

import (
	"context"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mrmesh/mrnode/internal/driver"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/internal/worker"
)

const retryPause = 25 * time.Millisecond

// Site is the surroundings of an Executor.
type Site interface {
	// Launch starts a worker for the assignment's job.
	Launch(context.Context, *tracker.Assignment) (worker.Worker, error)
	// Prepare completes the order: where its part goes, which blocks are local,
	// its side files, and the sources on other nodes, which it fetches into the
	// order's ScratchDir. It returns how many bytes those were.
	Prepare(context.Context, *tracker.Assignment, *worker.Order) (fetched int64, err error)
	// Read copies input that the worker cannot open itself.
	Read(ctx context.Context, a *tracker.Assignment, want worker.Range, w io.Writer) error
	// KeepPart makes a finished attempt's part safe to report.
	KeepPart(context.Context, *tracker.Assignment, *worker.Order, worker.Reply) (*tracker.Part, error)
	// OpenLog returns where an attempt's stdout and stderr go.
	OpenLog(*tracker.Assignment) Log
	// KeepProfile takes the CPU profile of an attempt that was asked for one.
	KeepProfile(*tracker.Assignment, []byte)
}

// Log takes what an attempt prints.
type Log interface {
	io.Writer
	// Finish closes the log and returns what of it belongs beside an error.
	Finish() (tail string)
}

// Leader is the way to the driver.
type Leader func(context.Context, *tracker.Report) (driver.Reply, error)

// Executor runs the attempts of one node.
type Executor struct {
	node    tracker.Node
	site    Site
	files   Files
	workers *pool
	tasks   sync.WaitGroup
	// news holds a signal when an attempt has ended since the last report.
	news chan struct{}

	mu      sync.Mutex
	running map[tracker.AttemptID]context.CancelFunc
	ended   map[tracker.AttemptID]tracker.Outcome
	status  map[tracker.AttemptID]string
	read    map[tracker.AttemptID]int64
	bounds  tracker.KnownBounds
	// jobs has a group of running attempts for each job with files or workers here.
	jobs map[string]*sync.WaitGroup
}

// New returns an Executor that takes over the finished shuffle files in files.
func New(node tracker.Node, files Files, site Site) (*Executor, error) {
	jobs, err := files.recover()
	if err != nil {
		return nil, err
	}
	e := &Executor{
		node: node, site: site, files: files, workers: newPool(node.Slots), news: make(chan struct{}, 1),
		running: map[tracker.AttemptID]context.CancelFunc{}, ended: map[tracker.AttemptID]tracker.Outcome{},
		status: map[tracker.AttemptID]string{}, read: map[tracker.AttemptID]int64{}, jobs: map[string]*sync.WaitGroup{},
		bounds: tracker.KnownBounds{},
	}
	for _, job := range jobs {
		e.jobs[job] = new(sync.WaitGroup)
	}
	return e, nil
}

// Run reports and obeys until ctx ends, and then stops every worker.
func (e *Executor) Run(ctx context.Context, leader Leader) {
	defer e.workers.close()
	defer e.tasks.Wait()
	var index, sequence uint64
	for registered := false; ctx.Err() == nil; {
		sequence++
		reply, err := e.exchange(ctx, leader, e.report(sequence, !registered))
		if err == nil && reply.Index >= index {
			index, registered = reply.Index, reply.Registered
			e.obey(ctx, reply.Orders)
			continue
		}
		select {
		case <-time.After(retryPause):
		case <-e.news:
		case <-ctx.Done():
		}
	}
}

// exchange gives up a report as soon as there is a newer one to make.
func (e *Executor) exchange(ctx context.Context, leader Leader, report *tracker.Report) (driver.Reply, error) {
	ctx, cancel := context.WithCancel(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		select {
		case <-e.news:
			e.announce() // for Run to see, should the call fail
			cancel()
		case <-ctx.Done():
		}
	}()
	reply, err := leader(ctx, report)
	cancel()
	<-watched
	return reply, err
}

func (e *Executor) announce() {
	select {
	case e.news <- struct{}{}:
	default:
	}
}

func (e *Executor) report(sequence uint64, registers bool) *tracker.Report {
	e.mu.Lock()
	defer e.mu.Unlock()
	select {
	case <-e.news:
	default:
	}
	report := &tracker.Report{
		Node: e.node, Sequence: sequence, Registers: registers, Status: maps.Clone(e.status), Read: maps.Clone(e.read),
		Running: slices.Collect(maps.Keys(e.running)), Ended: slices.Collect(maps.Values(e.ended)), Jobs: slices.Collect(maps.Keys(e.jobs)),
		Bounds: e.bounds.List(),
	}
	if registers {
		report.Outputs = e.files.outputs(report.Jobs)
	}
	return report
}

// note keeps news of a running attempt for the next report.
func note[T any](e *Executor, news map[tracker.AttemptID]T, attempt tracker.AttemptID, value T) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.running[attempt] != nil {
		news[attempt] = value
	}
}

func (e *Executor) obey(ctx context.Context, orders tracker.Orders) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.bounds.Follow(orders)
	for _, id := range orders.Kill {
		if stop := e.running[id]; stop != nil {
			stop()
			delete(e.running, id)
		}
	}
	for _, id := range orders.Forget {
		delete(e.ended, id)
	}
	for _, job := range orders.Release {
		attempts := e.jobs[job]
		delete(e.jobs, job)
		e.tasks.Go(func() {
			attempts.Wait()
			e.workers.dismiss(job)
			e.files.removeJob(job)
		})
	}
	for _, job := range orders.Dismiss {
		e.tasks.Go(func() { e.workers.dismiss(job) })
	}
	for _, assignment := range orders.Start {
		e.start(ctx, assignment)
	}
}

func (e *Executor) start(ctx context.Context, a *tracker.Assignment) {
	if e.jobs[a.Job] == nil {
		e.jobs[a.Job] = new(sync.WaitGroup)
	}
	ofJob := e.jobs[a.Job]
	ofJob.Add(1)
	ctx, stop := context.WithCancel(ctx)
	e.running[a.Attempt] = stop
	e.tasks.Go(func() {
		defer ofJob.Done()
		defer stop()
		e.attempt(ctx, a, func(outcome tracker.Outcome) {
			e.mu.Lock()
			defer e.mu.Unlock()
			delete(e.status, a.Attempt)
			delete(e.read, a.Attempt)
			if e.running[a.Attempt] != nil && ctx.Err() == nil {
				delete(e.running, a.Attempt)
				e.ended[a.Attempt] = outcome
				e.announce()
			}
		})
	})
}
