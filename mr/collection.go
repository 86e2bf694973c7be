package mr

import (
	"iter"
	"reflect"

	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Collection stands for the records that a step will produce. It must feed at
// least one later step. If it feeds several, all see the same records.
type Collection[K, V any] struct {
	job  *Job
	step *step
	// open adds the stages that lie behind the records. It is called once for each
	// use, after the plan function has returned and all uses are known.
	open func() stream[K, V]
}

// None is the type of a key or value that is not there. It takes no space, and
// no column in the output.
type None struct{}

// Mapper turns one record into any number of others. An error fails the job.
type Mapper[K, V, K2, V2 any] func(K, V, Out[K2, V2]) error

// Reducer turns a key and all its values into any number of records. An error
// fails the job.
type Reducer[K, V, K2, V2 any] func(K, Values[V], Out[K2, V2]) error

// Out takes the records that a step produces. It may be used only during the
// call that it was passed to, and on that goroutine.
type Out[K, V any] struct{ emit func(K, V) }

// Emit produces a record. A []byte may be reused once Emit returns, unless a
// step that follows in the same task keeps it.
func (o Out[K, V]) Emit(key K, value V) { o.emit(key, value) }

// Values are one key's values. They need not fit in memory.
type Values[V any] struct {
	group  *flow.Group[V]
	number int64
}

// All yields the values: in order after [Collection.SortValues], and otherwise in
// input order in a job's first shuffle and in no stated order after that. It can
// be ranged over once, during the reducer's call; a second time fails the job.
func (v Values[V]) All() iter.Seq[V] {
	return func(yield func(V) bool) {
		v.group.Claim(v.number)
		for {
			value, ok := v.group.Next()
			if !ok || !yield(value) {
				return
			}
		}
	}
}

// Map applies mapper to each record. It runs in the same task as the step
// before it, and keeps the records' order.
func Map[K, V, K2, V2 any](in Collection[K, V], mapper Mapper[K, V, K2, V2]) Collection[K2, V2] {
	s := in.job.newStep("map", typesOf[K2, V2]())
	open, skips := in.use(s), in.job.config.SkipBad > 0
	return derive(s, func() stream[K2, V2] {
		return extend(open().settle(s), func(b branch[K, V]) branch[K2, V2] {
			if skips && !b.guarded {
				b.source = flow.Guard(b.source, &s.job.counters)
			}
			return branch[K2, V2]{head: b.with(s), source: mapped(b.source, &s.Step, mapper), guarded: skips}
		})
	})
}

//go:noinline
func mapped[K, V, K2, V2 any](source flow.Source[K, V], step *flow.Step, mapper Mapper[K, V, K2, V2]) flow.Source[K2, V2] {
	return func(a *flow.Attempt, next flow.Consumer[K2, V2]) {
		out := Out[K2, V2]{next.Emit}
		source(a, flow.Consumer[K, V]{Emit: func(key K, value V) {
			if a.Failed() {
				return
			}
			caller := a.Step
			a.Step = step
			if err := mapper(key, value, out); err != nil {
				a.Fail(step, err)
			}
			a.Step = caller
		}})
	}
}

// Reduce shuffles the records, and calls reducer once for each key. Each task
// gets its keys in order. Prefer [Collection.Fold] where it will do, since that
// shuffles far less.
func Reduce[K, V, K2, V2 any](in Collection[K, V], reducer Reducer[K, V, K2, V2]) Collection[K2, V2] {
	s := in.job.newStep("reduce", typesOf[K2, V2]())
	open := in.use(s)
	return derive(s, func() stream[K2, V2] {
		link, reader := open().group(s, plan.BySize)
		return streamOf(reader, reduced(link, &s.Step, reducer))
	})
}

//go:noinline
func reduced[K, V, K2, V2 any](link *flow.Shuffle[K, V], step *flow.Step, reducer Reducer[K, V, K2, V2]) flow.Source[K2, V2] {
	return func(a *flow.Attempt, next flow.Consumer[K2, V2]) {
		out := Out[K2, V2]{next.Emit}
		link.Groups(a, func(key K, group *flow.Group[V]) {
			a.Step = step
			if err := reducer(key, Values[V]{group, group.Number()}, out); err != nil {
				a.Stop(step, err)
			}
			a.Step = nil
		})
	}
}

// Union returns the records of all the collections. It costs nothing before a
// [Map], or before a shuffle that is not [Collection.Sorted].
func Union[K, V any](first Collection[K, V], others ...Collection[K, V]) Collection[K, V] {
	s := first.job.newStep("union", "")
	opens := []func() stream[K, V]{first.use(s)}
	for _, other := range others {
		opens = append(opens, other.use(s))
	}
	return derive(s, func() (all stream[K, V]) {
		for _, open := range opens {
			all.branches = append(all.branches, open().settle(s).branches...)
		}
		return all
	})
}

func typesOf[K, V any]() string { return reflect.TypeFor[func(K, V)]().String() }

// derive returns the result of a step. If that has several uses, it is built
// once and stored, unless it can simply be read again.
func derive[K, V any](s *step, build func() stream[K, V]) Collection[K, V] {
	var shared *stream[K, V]
	return Collection[K, V]{job: s.job, step: s, open: func() stream[K, V] {
		if s.uses < 2 || s.rereads {
			return build()
		}
		if shared == nil {
			shared = new(build().fork(s))
		}
		return *shared
	}}
}

func (c Collection[K, V]) use(by *step) func() stream[K, V] {
	if c.job != by.job {
		by.job.failf("%s: one of its collections is a zero value", by.Label)
	}
	c.step.uses++
	return c.open
}

func (c Collection[K, V]) pairs(by *step) flow.Pairs[K, V] { return pairsFor[K, V](by) }

func pairsFor[K, V any](by *step) flow.Pairs[K, V] {
	pairs, err := flow.PairsOf[K, V]()
	if err != nil {
		by.job.failf("%s: %w", by.Label, err)
	}
	return pairs
}
