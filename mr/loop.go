package mr

import (
	"iter"

	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Records are all that one task has for a step. They need not fit in memory.
type Records[K, V any] struct{ loop *flow.Loop[K, V] }

// All yields the records. It can be ranged over once, during the step's call.
// Leaving the loop early does not spare the task from reading the rest.
func (r Records[K, V]) All() iter.Seq2[K, V] { return r.loop.Each }

// MapAll is like [Map] for a function with its own loop, which is called once in
// each task. --skip-bad cannot pass over its failures.
func MapAll[K, V, K2, V2 any](in Collection[K, V], run func(Records[K, V], Out[K2, V2]) error) Collection[K2, V2] {
	s := in.job.newStep("map", typesOf[K2, V2]())
	open := in.use(s)
	return derive(s, func() stream[K2, V2] {
		return extend(open().settle(s), func(b branch[K, V]) branch[K2, V2] {
			return branch[K2, V2]{head: b.with(s), source: looped(b.records(), &s.Step, run)}
		})
	})
}

// ReduceAll is like [Reduce] for a function with its own loop over the keys, which
// is called once in each task. There is one task, which sees every key, unless
// [Collection.Reducers], [Collection.PartitionBy] or --reducers asks for more.
func ReduceAll[K, V, K2, V2 any](in Collection[K, V], run func(Records[K, Values[V]], Out[K2, V2]) error) Collection[K2, V2] {
	s := in.job.newStep("reduce", typesOf[K2, V2]())
	open := in.use(s)
	return derive(s, func() stream[K2, V2] {
		link, reader := open().group(s, plan.Single)
		groups := func(a *flow.Attempt, next flow.Consumer[K, Values[V]]) {
			link.Groups(a, func(key K, group *flow.Group[V]) { next.Emit(key, Values[V]{group, group.Number()}) })
		}
		return streamOf(reader, looped(groups, &s.Step, run))
	})
}

func looped[K, V, K2, V2 any](source flow.Source[K, V], step *flow.Step, run func(Records[K, V], Out[K2, V2]) error) flow.Source[K2, V2] {
	return func(a *flow.Attempt, next flow.Consumer[K2, V2]) {
		flow.RunLoop(a, step, source, func(loop *flow.Loop[K, V]) error { return run(Records[K, V]{loop}, Out[K2, V2]{next.Emit}) })
	}
}

// Setup calls setup in each task of the step before it, ahead of the first record.
func (c Collection[K, V]) Setup(setup func() error) Collection[K, V] {
	s := c.job.newStep("setup", "")
	return c.around(s, func(source flow.Source[K, V], a *flow.Attempt, next flow.Consumer[K, V]) {
		if a.Outside(&s.Step, setup); !a.Failed() {
			source(a, next)
		}
	})
}

// Close calls finish in each task of the step before it, after the last record.
// It may emit more. It is not called in a task that has failed.
func (c Collection[K, V]) Close(finish func(Out[K, V]) error) Collection[K, V] {
	s := c.job.newStep("close", "")
	return c.around(s, func(source flow.Source[K, V], a *flow.Attempt, next flow.Consumer[K, V]) {
		source(a, next)
		a.Outside(&s.Step, func() error { return finish(Out[K, V]{next.Emit}) })
	})
}

func (c Collection[K, V]) around(s *step, run func(flow.Source[K, V], *flow.Attempt, flow.Consumer[K, V])) Collection[K, V] {
	open := c.use(s)
	return derive(s, func() stream[K, V] {
		// After a fork it would run in other tasks than the step whose state it shares.
		s.require(c.step.uses == 1 || c.step.rereads, "the result of "+c.step.Label+" is also used without it")
		return extend(open().settle(s), func(b branch[K, V]) branch[K, V] {
			source := b.records()
			b.stored = false
			return branch[K, V]{head: b.head, source: func(a *flow.Attempt, next flow.Consumer[K, V]) { run(source, a, next) }}
		})
	})
}
