// Package flow owns the typed ends of a stage: the sources that turn splits and
// shuffles into keys and values, the sinks that turn those into shuffles and
// parts, and the attempt that joins them, counts and explains failures.
package flow

import (
	"runtime"
	"sync/atomic"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/engine/partition"
	"github.com/mrmesh/mrnode/internal/engine/shuffle"
	"github.com/mrmesh/mrnode/internal/engine/sorter"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Consumer takes the records of a source.
type Consumer[K, V any] struct {
	Emit func(K, V)
	// Borrows says that Emit keeps nothing past the call, which spares copies.
	Borrows bool
}

// Source feeds all of an attempt's records to a consumer, and stops early if
// the attempt fails.
type Source[K, V any] func(*Attempt, Consumer[K, V])

// Stage runs a source into a sink.
type Stage func(*Attempt)

// Runner runs one attempt after another, and keeps their large buffers.
type Runner struct {
	workspace memory.Workspace
	writer    shuffle.Writer
	text      []byte
	ballast   []byte

	// Counting every record atomically would be slow, so progress moves only
	// once after each time that it was asked for.
	progress atomic.Uint64
	reported atomic.Bool
}

// Progress returns a number that differs from the last call's if an attempt
// has got on since. It may be called at any time.
func (r *Runner) Progress() uint64 {
	r.reported.Store(false)
	return r.progress.Load()
}

// Run runs one attempt of a stage.
func (r *Runner) Run(stage Stage, readsFiles bool, task *plan.Task, env engine.Env) (plan.Result, error) {
	free, err := r.workspace.Bytes(memory.WorkspaceSize(task.Memory))
	if err != nil {
		return plan.Result{}, err
	}
	defer runtime.KeepAlive(r)
	memory.TightenHeapLimit(task.Memory)
	if size := memory.BallastSize(task.Memory); len(r.ballast) != size {
		r.ballast = make([]byte, size)
	}
	a := &Attempt{runner: r, task: task, env: env, free: free, readsFiles: readsFiles}
	a.result.Counters = make(map[string]int64)
	a.tick()
	if err := Catch(func() { stage(a) }); err != nil {
		a.Fail(a.Step, err)
	}
	if a.err != nil {
		return plan.Result{}, a.explainLast()
	}
	return a.result, nil
}

// Attempt is the state of one run of a stage. Its first failure sticks: sinks
// and steps go idle, and the source stops at the record that it is on.
type Attempt struct {
	// Step is the user's step that is running, if any.
	Step *Step
	// File is the Path of the split that the source is on, if it reads files.
	File string

	runner *Runner
	task   *plan.Task
	env    engine.Env
	free   []byte // what is left of the workspace
	result plan.Result
	got    shuffleProgress

	readsFiles bool

	skipped     int
	unskippable bool // the record at hand has had effects that cannot be undone
	held        heldRecords

	spreader *partition.Spreader // if the sink divides keys

	// setOrder, if the sink keeps input order, is told where a split does not
	// follow the one before.
	setOrder func(order int) error

	err    error
	failed *Step         // nil if the failure was not in user code
	place  func() string // describes the record that the source is on
}

// Step names a step of the user's job.
type Step struct{ Label string }

// Failed reports whether the attempt has failed.
func (a *Attempt) Failed() bool { return a.err != nil }

// Fail ends the attempt with an error of the user's step.
func (a *Attempt) Fail(step *Step, err error) {
	if a.err == nil {
		a.err, a.failed = err, step
	}
}

// check ends the attempt if err is not nil, and reports whether it goes on.
func (a *Attempt) check(err error) bool {
	if err != nil {
		a.Fail(nil, err)
	}
	return a.err == nil
}

func (a *Attempt) tick() {
	if r := a.runner; !r.reported.Load() {
		r.reported.Store(true)
		r.progress.Add(1)
	}
}

func (a *Attempt) count(name string, n int64) { a.result.Counters[name] += n }

// countOutput counts the records that reached the sink.
func (a *Attempt) countOutput(n int64) {
	if a.readsFiles {
		a.count(plan.MapOutputRecords, n)
	} else {
		a.count(plan.ReduceOutputRecords, n)
	}
}

// take cuts at most size bytes from the workspace.
func (a *Attempt) take(size int) (area []byte) {
	area, a.free = memory.Cut(a.free, size)
	return area
}

// newSorter returns a sorter that must be passed to closeSorter.
func (a *Attempt) newSorter(area []byte) *sorter.Sorter {
	return sorter.New(area, a.env.ScratchDir, a.tick)
}

func (a *Attempt) closeSorter(s *sorter.Sorter) {
	s.Reset()
	a.count(plan.SpilledBytes, s.Spilled())
}

// shuffleProgress is how far an attempt has got through its shuffle, in bytes.
// Loading counts for one half and reducing for the other, so that a slow
// reducer does not stand at 100%.
type shuffleProgress struct {
	loaded, reduced int64
	// reducesLast says that nothing is reduced until all buckets are loaded.
	reducesLast bool
}

func (a *Attempt) reportRead() {
	if a.env.SetRead != nil {
		a.env.SetRead((a.got.loaded + a.got.reduced) / 2)
	}
}
