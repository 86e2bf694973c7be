package flow

import (
	"errors"

	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Task returns what the attempt was asked to do.
func (a *Attempt) Task() *plan.Task { return a.task }

// Side returns the files of a side input.
func (a *Attempt) Side(name string) []engine.SideFile { return a.env.Side[name] }

// Progress says that the attempt is getting on. Any goroutine may call it.
func (a *Attempt) Progress() { a.tick() }

// SetStatus shows a text beside the attempt. Any goroutine may call it.
func (a *Attempt) SetStatus(text string) {
	if a.tick(); a.env.SetStatus != nil {
		a.env.SetStatus(text)
	}
}

// Stop ends the attempt at the record at hand, whatever --skip-bad says.
func (a *Attempt) Stop(step *Step, err error) {
	if a.Failed() {
		return
	}
	place := ""
	if a.place != nil {
		place = a.place()
	}
	a.halt(step, place, err)
}

// Halt ends the attempt for a reason that has nothing to do with the record at
// hand, and unwinds the step that is running.
func (a *Attempt) Halt(step *Step, err error) {
	a.halt(step, "", err)
	panic(Abort{err})
}

// Outside runs user code that comes before the first record or after the last.
func (a *Attempt) Outside(step *Step, run func() error) {
	if a.Failed() {
		return
	}
	caller := a.Step
	a.Step, a.place, a.File = step, nil, ""
	if err := run(); err != nil {
		a.Stop(step, err)
	}
	a.Step = caller
}

// Loop lets a step range over a source's records.
type Loop[K, V any] struct {
	attempt *Attempt
	step    *Step
	source  Source[K, V]
	begun   bool
	leftAt  string // the record at which the step left its loop
}

// RunLoop calls a step that has its own loop. Records that it leaves are still
// read, so that counters and the check of a shuffle's totals cover them.
func RunLoop[K, V any](a *Attempt, step *Step, source Source[K, V], run func(*Loop[K, V]) error) {
	l := &Loop[K, V]{attempt: a, step: step, source: source}
	a.Outside(step, func() error {
		if err := run(l); err != nil && !a.Failed() {
			a.halt(step, l.leftAt, err)
		}
		return nil
	})
	if !l.begun && !a.Failed() {
		l.begun = true
		source(a, Consumer[K, V]{Emit: func(K, V) {}})
	}
}

// Each passes the records to yield, until that returns false.
func (l *Loop[K, V]) Each(yield func(K, V) bool) {
	if l.begun {
		panic(Abort{errors.New("a task's records can be ranged over only once, and only during its call")})
	}
	a, wanted := l.attempt, true
	l.begun, a.Step = true, nil
	l.source(a, Consumer[K, V]{Emit: func(key K, value V) {
		if !wanted || a.err != nil {
			return
		}
		// A source that catches panics must not take the loop's for a bad record.
		caller, unskippable := a.Step, a.unskippable
		a.Step, a.unskippable = l.step, true
		if wanted = yield(key, value); !wanted && a.place != nil {
			l.leftAt = a.place()
		}
		a.Step, a.unskippable = caller, unskippable
	}})
	if !a.Failed() {
		a.Step, a.place, a.File = l.step, nil, ""
	}
}
