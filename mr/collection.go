package mr

import (
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Collection stands for the records that a step will produce. Each must be used
// by exactly one later step.
type Collection[K, V any] struct {
	job  *Job
	step *step

	// The stage so far.
	source flow.Source[K, V]
	inputs []int
	files  *reading // nil if it reads a shuffle
	labels []string

	// sorted asks for the next shuffle to be by range.
	sorted bool
	// sortFold, straight after a fold, turns the fold's own shuffle into one by range.
	sortFold func()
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
// Map that follows in the same stage keeps it.
func (o Out[K, V]) Emit(key K, value V) { o.emit(key, value) }

// Values are one key's values. They need not fit in memory.
type Values[V any] struct {
	group  *flow.Group[V]
	number int64
}

// All yields the values: in input order in a job's first shuffle, and in no
// stated order after that. It can be ranged over once, during the reducer's
// call; a second time fails the job.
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
	in = in.consume(s).settle()
	source := func(a *flow.Attempt, next flow.Consumer[K2, V2]) {
		out := Out[K2, V2]{next.Emit}
		in.source(a, flow.Consumer[K, V]{Emit: func(key K, value V) {
			if a.Failed() {
				return
			}
			caller := a.Step
			a.Step = &s.Step
			if err := mapper(key, value, out); err != nil {
				a.Fail(&s.Step, err)
			}
			a.Step = caller
		}})
	}
	return Collection[K2, V2]{job: in.job, step: s, source: source, inputs: in.inputs, files: in.files, labels: in.labelsWith(s)}
}

// Reduce shuffles the records, and calls reducer once for each key. Each task
// gets its keys in order. Prefer [Collection.Fold] where it will do, since that
// shuffles far less.
func Reduce[K, V, K2, V2 any](in Collection[K, V], reducer Reducer[K, V, K2, V2]) Collection[K2, V2] {
	s := in.job.newStep("reduce", typesOf[K2, V2]())
	link, inputs := in.consume(s).shuffle(s, nil)
	source := func(a *flow.Attempt, next flow.Consumer[K2, V2]) {
		out := Out[K2, V2]{next.Emit}
		link.Groups(a, false, func(key K, group *flow.Group[V]) {
			a.Step = &s.Step
			if err := reducer(key, Values[V]{group, group.Number()}, out); err != nil {
				a.Fail(&s.Step, err)
			}
			a.Step = nil
		})
	}
	return Collection[K2, V2]{job: in.job, step: s, source: source, inputs: inputs, labels: []string{s.Label}}
}

// Fold leaves one record for each key, by combining its values two at a time,
// before and after a shuffle. They come in any order and grouping, so fold must
// be associative and commutative, as [Sum], [Min] and [Max] are.
func (c Collection[K, V]) Fold(fold func(a, b V) V) Collection[K, V] {
	s := c.job.newStep("fold", "")
	if fold == nil {
		c.job.failf("%s: its function is nil", s.Label)
	}
	link, inputs := c.consume(s).shuffle(s, fold)
	producer := c.job.stages[inputs[0]]
	return Collection[K, V]{
		job: c.job, step: s, source: link.Read, inputs: inputs, labels: []string{s.Label},
		sortFold: func() { link.Ranged, producer.Sink = true, plan.ToRange },
	}
}

// Sorted puts the records in key order across all tasks, so that the parts of
// the output are sorted end to end. Before [Reduce] or [Collection.Fold], or
// after Fold, it shares their shuffle. The steps that feed the shuffle first run
// on a sample of their input, to divide the keys evenly.
func (c Collection[K, V]) Sorted() Collection[K, V] {
	s := c.job.newStep("sort", "")
	c = c.consume(s)
	if c.step = s; c.sortFold != nil {
		c.sortFold()
	} else {
		c.sorted = true
	}
	return c
}

func typesOf[K, V any]() string { return reflect.TypeFor[func(K, V)]().String() }

func (c Collection[K, V]) labelsWith(s *step) []string { return append(slices.Clip(c.labels), s.Label) }

func (c Collection[K, V]) consume(by *step) Collection[K, V] {
	if first := c.step.consumer; first != nil {
		c.job.failf("the result of %s is used twice, by %s and by %s; a collection can feed only one step",
			c.step.Label, first.Label, by.Label)
	}
	c.step.consumer = by
	return c
}

// settle gives a Sorted that found no shuffle to share one of its own.
func (c Collection[K, V]) settle() Collection[K, V] {
	if !c.sorted {
		return c
	}
	link, inputs := c.shuffle(c.step, nil)
	return Collection[K, V]{job: c.job, step: c.step, source: link.Read, inputs: inputs, labels: []string{c.step.Label}}
}

// shuffle ends the stage, and returns what the next one reads.
func (c Collection[K, V]) shuffle(by *step, fold func(a, b V) V) (link *flow.Shuffle[K, V], inputs []int) {
	link = &flow.Shuffle[K, V]{Pairs: c.pairs(by), Ranged: c.sorted, Fold: fold, FoldStep: &by.Step}
	description := plan.Stage{Sink: plan.ToHash, Folds: fold != nil}
	if c.sorted {
		description.Sink = plan.ToRange
	}
	c.endStage(description, link.Write(c.source))
	return link, []int{len(c.job.stages) - 1}
}

func (c Collection[K, V]) endStage(description plan.Stage, run flow.Stage) {
	description.Inputs, description.Label = c.inputs, strings.Join(c.labels, ", ")
	if c.files != nil {
		description.Files, description.Surveyed = c.files.input, len(c.inputs) > 0
	}
	if description.Label == "" {
		description.Label = "lines"
	}
	c.job.stages = append(c.job.stages, &stage{description, run})
}

func (c Collection[K, V]) pairs(by *step) flow.Pairs[K, V] {
	pairs, err := flow.PairsOf[K, V]()
	if err != nil {
		c.job.failf("%s: %w", by.Label, err)
	}
	return pairs
}
