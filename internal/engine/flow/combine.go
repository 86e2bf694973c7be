package flow

import (
	"slices"

	"github.com/mrmesh/mrnode/internal/engine/record"
	"github.com/mrmesh/mrnode/internal/engine/table"
)

// The seeds of the tables on the two sides of a shuffle.
const (
	writerSeed = 0xa0761d6478bd642f
	readerSeed = 0xe7037ed1a0b428db
)

// combiner folds values in a table, and passes on what leaves it encoded.
type combiner[K, V any] struct {
	shuffle *Shuffle[K, V]
	attempt *Attempt
	table   *table.Table[V]

	// Values with pointers hold memory on the Go heap. As one string pins a
	// chunk of others, all that passed since the last flush are counted.
	held, maxHeld int

	segment []byte // encoded records that wait to be added
}

func (s *Shuffle[K, V]) newCombiner(a *Attempt, area []byte, seed uint64, add addFunc) *combiner[K, V] {
	c := &combiner[K, V]{shuffle: s, attempt: a}
	config := table.Config[V]{Area: area, Seed: seed, Fold: s.Fold, Drain: func(key []byte, value V) {
		if a.err == nil {
			a.check(add(key, s.values.Value(&value)))
		}
	}}
	if s.values.HasPointers() {
		c.maxHeld = max(len(area)/8, 1)
		config.OnHeap = c.maxHeld
		config.Fold = func(x, y V) V {
			folded := s.Fold(x, y)
			c.held += s.values.HeapSize(&folded)
			return folded
		}
	}
	c.table = table.New(config)
	return c
}

// emitter returns a function that adds a record and counts it.
//
//go:noinline
func (c *combiner[K, V]) emitter(records *int64) func(K, V) {
	keys, t := c.shuffle.keys, c.table
	if c.maxHeld > 0 {
		return func(key K, value V) {
			*records++
			c.addDetached(keys.Key(&key), value)
		}
	}
	if keys.Plain() {
		return func(key K, value V) {
			*records++
			t.Add(keys.PlainKey(&key), value)
		}
	}
	return func(key K, value V) {
		*records++
		t.Add(keys.Key(&key), value)
	}
}

func (c *combiner[K, V]) addDetached(key []byte, value V) {
	c.shuffle.values.Detach(&value)
	c.held += c.shuffle.values.HeapSize(&value)
	c.table.Add(key, value)
	if c.held > c.maxHeld {
		c.flush()
	}
}

func (c *combiner[K, V]) flush() {
	if !c.attempt.Failed() {
		c.table.Flush()
	}
	c.held = 0
}

// Room adds the previous segment's records, and returns room for the next.
func (c *combiner[K, V]) Room(size, _ int) ([]byte, error) {
	c.addSegment()
	c.segment = slices.Grow(c.segment, size)[:size]
	return c.segment, c.attempt.err
}

// Flush passes on all records so far.
func (c *combiner[K, V]) Flush() error {
	c.addSegment()
	c.flush()
	return c.attempt.err
}

func (c *combiner[K, V]) addSegment() {
	values, data := c.shuffle.values, c.segment
	for at := 0; at < len(data); {
		keyStart, keyEnd := record.Field(data, at)
		start, end := record.Field(data, keyEnd)
		var value V
		values.DecodeValue(&value, data[start:end])
		if at = end; c.maxHeld > 0 {
			c.addDetached(data[keyStart:keyEnd], value)
		} else {
			c.table.Add(data[keyStart:keyEnd], value)
		}
	}
	c.segment = data[:0]
}

// blameFold, when deferred, puts a panic in the table down to the fold and its
// key. The table works in batches, so the record at hand is not the cause.
func (c *combiner[K, V]) blameFold() {
	if key, ok := c.table.Folding(); ok && !c.attempt.Failed() {
		place := c.shuffle.describeKey(key)
		c.attempt.Step, c.attempt.place = c.shuffle.FoldStep, func() string { return place }
	}
}
