package mr

import (
	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Fold leaves one record for each key, by combining its values two at a time,
// before and after a shuffle. They come in any order and grouping, so fold must
// be associative and commutative, as [Sum], [Min] and [Max] are.
func (c Collection[K, V]) Fold(fold func(a, b V) V) Collection[K, V] {
	s := c.job.newStep("fold", "")
	s.require(fold != nil, "its function is nil")
	return c.ask(s, afterFold, func(next *stream[K, V]) {
		s.require(next.rules.Combine == nil, "it cannot follow Combine")
		next.rules.Fold, next.rules.CombineStep = fold, &s.Step
	})
}

// Combine lets the tasks before a [Reduce] or [ReduceAll] shrink what they send.
// The combiner gets some of a key's values, any number of times, and emits
// others in their place under the same key. The job's result must not depend on
// which values meet.
func (c Collection[K, V]) Combine(combiner Reducer[K, V, K, V]) Collection[K, V] {
	s := c.job.newStep("combine", "")
	s.require(combiner != nil, "its function is nil")
	return c.ask(s, afterFold, func(next *stream[K, V]) {
		s.require(next.rules.Combine == nil, "a shuffle has only one combiner")
		next.rules.CombineStep = &s.Step
		next.rules.Combine = func(key K, group *flow.Group[V], emit func(K, V)) error {
			return combiner(key, Values[V]{group, group.Number()}, Out[K, V]{emit})
		}
	})
}

// Grouped shuffles the records and leaves them unchanged: all those of a key go
// to one task, which gets its keys in order.
func (c Collection[K, V]) Grouped() Collection[K, V] {
	return c.ask(c.job.newStep("group", ""), withFold, func(next *stream[K, V]) { next.rules.Grouped = true })
}

// Sorted puts the records in key order across all tasks, so that the parts of
// the output are sorted end to end. The steps that feed the shuffle first run on
// a sample of their input, to divide the keys evenly.
//
// Like the other methods that set up a shuffle, it shares that of a [Reduce] or
// [Collection.Fold] that follows, or of a Fold before it. Without one, and
// without [Collection.Grouped], a very common key may span several tasks.
func (c Collection[K, V]) Sorted() Collection[K, V] { return c.sort(c.job.newStep("sort", ""), false) }

// SortedDescending is like [Collection.Sorted], from the greatest key to the
// least. To reverse one field of a struct, tag it `mr:"desc"`.
func (c Collection[K, V]) SortedDescending() Collection[K, V] {
	return c.sort(c.job.newStep("descending sort", ""), true)
}

func (c Collection[K, V]) sort(s *step, descending bool) Collection[K, V] {
	return c.ask(s, withFold, func(next *stream[K, V]) {
		s.require(next.rules.Partition == nil, "it cannot share a shuffle with PartitionBy")
		next.rules.Ranged, next.rules.Descending = true, descending
	})
}

// SortValues makes the next shuffle put each key's values in order, as if they
// were keys. They still need not fit in memory.
func (c Collection[K, V]) SortValues() Collection[K, V] {
	return c.ask(c.job.newStep("sort of values", ""), withFold, func(next *stream[K, V]) { next.rules.SortValues = true })
}

// PartitionBy makes the next shuffle send each record to the task that partition
// returns, from 0 to parts-1. Task n writes part n. Records of one key that go
// to different tasks are reduced apart.
func (c Collection[K, V]) PartitionBy(partition func(key K, value V, parts int) int) Collection[K, V] {
	s := c.job.newStep("partitioner", "")
	s.require(partition != nil, "its function is nil")
	return c.ask(s, afterFold, func(next *stream[K, V]) {
		s.require(!next.rules.Ranged, "it cannot share a shuffle with Sorted")
		next.rules.Partition, next.rules.PartitionStep = partition, &s.Step
	})
}

// Reducers fixes the number of tasks that read the next shuffle, whatever
// --reducers says.
func (c Collection[K, V]) Reducers(n int) Collection[K, V] {
	s := c.job.newStep("reducers", "")
	if n < 1 || n > plan.MaxReducers {
		c.job.failf("%s: their number must be between 1 and %d, not %d", s.Label, plan.MaxReducers, n)
	}
	return c.ask(s, withFold, func(next *stream[K, V]) { next.reducers = n })
}

// Maps asks for about n tasks to read the files that the records come from.
// --split-size overrides it.
func (c Collection[K, V]) Maps(n int) Collection[K, V] {
	s := c.job.newStep("maps", "")
	s.require(n > 0, "their number must be above zero")
	open := c.use(s)
	s.rereads = c.step.rereads
	return derive(s, func() stream[K, V] {
		return extend(open().settle(s), func(b branch[K, V]) branch[K, V] {
			s.require(b.reader != nil, "it must come before any shuffle or fork")
			b.maps = n
			return b
		})
	})
}

// sharing says whether a step can use the shuffle of a fold before it.
type sharing bool

const (
	withFold  sharing = true
	afterFold sharing = false // it must see the folded values
)

// ask returns the records, with a change to the rules of their next shuffle.
func (c Collection[K, V]) ask(s *step, share sharing, change func(*stream[K, V])) Collection[K, V] {
	open := c.use(s)
	return derive(s, func() stream[K, V] {
		next := open()
		if next.rules.Fold != nil && share == afterFold {
			next = next.settle(s)
		}
		change(&next)
		next.asked = s
		return next
	})
}
