package flow

import (
	"encoding/binary"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/engine/record"
	"github.com/mrmesh/mrnode/internal/engine/sorter"
)

// maxCombineBatch keeps a batch near the cache. A larger one would combine a
// little more, and sort slower.
const maxCombineBatch = 32 << 20

// combiner sorts batches of records, and passes each key's through Combine.
type combiner[K, V any] struct {
	shuffle *Shuffle[K, V]
	attempt *Attempt
	next    addFunc

	load        loader
	sorted      *sorter.Sorter
	used, limit int
}

func (s *Shuffle[K, V]) newCombiner(a *Attempt, area []byte, next addFunc) *combiner[K, V] {
	front, rest := memory.Cut(area, s.grouperSize(len(area)))
	c := &combiner[K, V]{shuffle: s, attempt: a, next: next, sorted: a.newSorter(rest), limit: min(len(rest)*7/8, maxCombineBatch)}
	c.load = newLoader(front, c.sorted)
	return c
}

func (c *combiner[K, V]) add(key, value []byte) error {
	size := record.Size(len(key), len(value))
	room, err := c.load.Room(size, 1)
	if err != nil {
		return err
	}
	record.Put(room, key, value)
	if c.used += size + sorter.RecordOverhead; c.used > c.limit {
		return c.drain()
	}
	return nil
}

func (c *combiner[K, V]) drain() error {
	s, a := c.shuffle, c.attempt
	if a.Failed() || !a.check(c.load.Flush()) {
		return a.err
	}
	cursor, err := c.sorted.Sort()
	if err != nil {
		return err
	}
	group, step, place := s.newGroup(a, s.CombineAll != nil), a.Step, a.place
	a.Step, a.place = s.CombineStep, func() string { return s.describeStored(group.key) }
	if group.start(cursor); s.CombineAll == nil {
		c.combineEach(group)
	} else if c.used > 0 {
		c.combineAll(group)
	}
	a.check(cursor.Err())
	c.sorted.Reset()
	a.Step, a.place, c.used = step, place, 0
	return a.err
}

func (c *combiner[K, V]) combineEach(group *Group[V]) {
	s, a := c.shuffle, c.attempt
	emit := func(key K, value V) {
		var part uint16
		if s.partSize > 0 {
			part = binary.BigEndian.Uint16(group.key)
		}
		if a.err == nil {
			a.check(c.next(s.encode(part, key, value)))
		}
	}
	for group.nextKey() {
		if err := s.Combine(s.keyOf(group), group, emit); err != nil {
			a.Stop(s.CombineStep, err)
		}
	}
}

func (c *combiner[K, V]) combineAll(group *Group[V]) {
	s, a := c.shuffle, c.attempt
	batch := func(_ *Attempt, next Consumer[K, V]) {
		for group.nextKey() {
			key := s.keyOf(group)
			for value, ok := group.Next(); ok; value, ok = group.Next() {
				next.Emit(key, value)
			}
		}
	}
	s.CombineAll(batch)(a, Consumer[K, V]{Borrows: true, Emit: s.encoder(a, c.next, new(int64))})
}
