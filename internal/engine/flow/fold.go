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

// folder folds values in a table, and passes on what leaves it encoded.
type folder[K, V any] struct {
	shuffle *Shuffle[K, V]
	attempt *Attempt
	table   *table.Table[V]

	// Values with pointers hold memory on the Go heap. As one string pins a
	// chunk of others, all that passed since the last flush are counted.
	held, maxHeld int

	segment []byte // encoded records that wait to be added
}

func (s *Shuffle[K, V]) newFolder(a *Attempt, area []byte, seed uint64, add addFunc) *folder[K, V] {
	f := &folder[K, V]{shuffle: s, attempt: a}
	config := table.Config[V]{Area: area, Seed: seed, Fold: s.Fold, Drain: func(key []byte, value V) {
		if a.err == nil {
			a.check(add(key, s.values.Value(&value)))
		}
	}}
	if s.values.HasPointers() {
		f.maxHeld = max(len(area)/8, 1)
		config.OnHeap = f.maxHeld
		config.Fold = func(x, y V) V {
			folded := s.Fold(x, y)
			f.held += s.values.HeapSize(&folded)
			return folded
		}
	}
	f.table = table.New(config)
	return f
}

// emitter returns a function that adds a record and counts it.
//
//go:noinline
func (f *folder[K, V]) emitter(records *int64) func(K, V) {
	keys, t := f.shuffle.keys, f.table
	if s, a := f.shuffle, f.attempt; s.Partition != nil {
		return func(key K, value V) {
			*records++
			stored, _ := s.encode(s.partOf(a, key, value), key, value)
			f.add(stored, value)
		}
	}
	if f.maxHeld > 0 {
		return func(key K, value V) {
			*records++
			f.add(keys.Key(&key), value)
		}
	}
	if emit, isString := any(t.StringAdder(records)).(func(K, V)); isString && keys.Plain() {
		return emit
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

func (f *folder[K, V]) add(key []byte, value V) {
	if f.maxHeld == 0 {
		f.table.Add(key, value)
		return
	}
	f.shuffle.values.Detach(&value)
	f.held += f.shuffle.values.HeapSize(&value)
	f.table.Add(key, value)
	if f.held > f.maxHeld {
		f.flush()
	}
}

func (f *folder[K, V]) flush() {
	if !f.attempt.Failed() {
		f.table.Flush()
	}
	f.held = 0
}

// Room adds the previous segment's records, and returns room for the next.
func (f *folder[K, V]) Room(size, _ int) ([]byte, error) {
	f.addSegment()
	f.segment = slices.Grow(f.segment, size)[:size]
	return f.segment, f.attempt.err
}

// Flush passes on all records so far.
func (f *folder[K, V]) Flush() error {
	f.addSegment()
	f.flush()
	return f.attempt.err
}

func (f *folder[K, V]) addSegment() {
	values, data := f.shuffle.values, f.segment
	for at := 0; at < len(data); {
		keyStart, keyEnd := record.Field(data, at)
		start, end := record.Field(data, keyEnd)
		var value V
		values.DecodeValue(&value, data[start:end])
		f.add(data[keyStart:keyEnd], value)
		at = end
	}
	f.segment = data[:0]
}

// blameFold, when deferred, puts a panic in the table down to the fold and its
// key. The table works in batches, so the record at hand is not the cause.
func (f *folder[K, V]) blameFold() {
	if key, ok := f.table.Folding(); ok && !f.attempt.Failed() {
		place := f.shuffle.describeStored(key)
		f.attempt.Step, f.attempt.place = f.shuffle.CombineStep, func() string { return place }
	}
}
