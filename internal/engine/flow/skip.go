package flow

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mrmesh/mrnode/internal/plan"
)

// Skip reports whether --skip-bad has absorbed the attempt's failure, so that
// the source may go on with its next record. Only a failure with a step can be
// absorbed: Fail(step, err), while place describes the record. One without, such
// as a read error or any after which the next record cannot be found, stays.
//
// A source's loop is
//
//	for a.err == nil || a.Skip() { /* read one record; Emit it, or Fail and continue */ }
//
// That is all it takes for the steps' panics too: when records may be skipped,
// Emit does not panic. A source that calls the user's code to parse a record
// does so inside Catch, and passes that error to Fail.
func (a *Attempt) Skip() bool {
	if a.err == nil || a.failed == nil || a.unskippable || a.skipped >= a.task.Config.SkipBad {
		return false
	}
	if a.skipped++; a.task.SampleBytes == 0 {
		a.count(plan.SkippedRecords, 1)
		if len(a.result.Skipped) < plan.MaxListedSkips {
			line, _, _ := strings.Cut(a.explain().Error(), "\n")
			a.result.Skipped = append(a.result.Skipped, line)
		}
	}
	a.err, a.failed, a.Step = nil, nil, nil
	return true
}

// explainLast describes the failure that ended the attempt.
func (a *Attempt) explainLast() error {
	if limit := a.task.Config.SkipBad; limit > 0 && a.skipped == limit && a.failed != nil && !a.unskippable {
		return fmt.Errorf("more records fail than --skip-bad %d allows: %w", limit, a.explain())
	}
	return a.explain()
}

// heldRecords is what a run of mappers has made of the record at hand.
type heldRecords interface {
	release()
	drop()
}

// Undo is state outside the engine that a skipped record must leave unchanged.
type Undo interface {
	Mark()
	Restore()
}

// Guard goes before a run of mappers, and Hold after it. Between them, a record
// has all its effects or, if it fails and can be skipped, none.
//
//go:noinline
func Guard[K, V any](source Source[K, V], undo Undo) Source[K, V] {
	return func(a *Attempt, next Consumer[K, V]) {
		held := a.held
		source(a, Consumer[K, V]{Emit: func(key K, value V) {
			if a.Failed() {
				return
			}
			caller, unskippable := a.Step, a.unskippable
			undo.Mark()
			a.unskippable = false
			if err := Catch(func() { next.Emit(key, value) }); err != nil {
				_, panicked := errors.AsType[*panicError](err)
				a.unskippable = !panicked // such as Job.Fail
				a.Fail(a.Step, err)
			}
			if a.Skip() {
				undo.Restore()
				held.drop()
			} else if a.Failed() {
				return
			}
			a.Step, a.unskippable = nil, true
			if held.release(); !a.Failed() {
				a.Step, a.unskippable = caller, unskippable
			}
		}})
	}
}

// Hold ends what Guard begins.
//
//go:noinline
func Hold[K, V any](source Source[K, V]) Source[K, V] {
	return func(a *Attempt, next Consumer[K, V]) {
		h := &holder[K, V]{emit: next.Emit}
		cloneKey, cloneValue := cloner[K](), cloner[V]()
		a.held = h
		source(a, Consumer[K, V]{Emit: func(key K, value V) {
			if cloneKey != nil {
				key = cloneKey(key)
			}
			if cloneValue != nil {
				value = cloneValue(value)
			}
			h.keys, h.values = append(h.keys, key), append(h.values, value)
		}})
	}
}

type holder[K, V any] struct {
	emit   func(K, V)
	keys   []K
	values []V
}

func (h *holder[K, V]) release() {
	for i := range h.keys {
		h.emit(h.keys[i], h.values[i])
	}
	h.drop()
}

func (h *holder[K, V]) drop() { h.keys, h.values = h.keys[:0], h.values[:0] }
