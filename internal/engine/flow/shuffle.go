package flow

import (
	"encoding/binary"
	"fmt"

	"github.com/mrmesh/mrnode/internal/engine/partition"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Rules say how a shuffle divides, orders and combines its records.
type Rules[K, V any] struct {
	// Ranged says that buckets are ranges of keys, not hashes.
	Ranged     bool
	Descending bool
	// SortValues orders each key's values.
	SortValues bool
	// Grouped says that the reader must see all of a key's values together.
	Grouped bool

	// Partition, if not nil, chooses each record's task.
	Partition     func(key K, value V, parts int) int
	PartitionStep *Step

	// Shown, if not nil, turns a key into what messages call it.
	Shown func(K) K

	// Fold combines a key's values on both sides, and Combine on the writer's.
	// CombineAll does so for a batch of keys at once, and may change them, but
	// must keep nothing of the batch.
	// At most one is set, and runs as CombineStep.
	CombineAll  func(batch Source[K, V]) Source[K, V]
	Fold        func(a, b V) V
	Combine     func(K, *Group[V], func(K, V)) error
	CombineStep *Step
}

// Shuffle is the link between stages.
//
// A stored key is the record's part, if there is a partitioner, then its key,
// and then its value, if values are sorted. The stored value is then empty.
type Shuffle[K, V any] struct {
	Pairs[K, V]
	Rules[K, V]
	partSize int
	stored   []byte
}

// NewShuffle returns a shuffle that follows the rules.
func NewShuffle[K, V any](pairs Pairs[K, V], rules Rules[K, V]) *Shuffle[K, V] {
	s := &Shuffle[K, V]{Pairs: pairs, Rules: rules}
	s.Grouped = s.Grouped || s.Fold != nil
	s.SortValues = s.SortValues && s.Fold == nil && !s.values.Empty()
	if s.Descending {
		s.keys = s.keys.Reversed()
	} else if s.SortValues {
		s.keys = s.keys.Closed()
	}
	if s.Partition != nil {
		s.partSize = 2
	}
	return s
}

// plainSort reports whether the shuffle only sorts, so that a key may span tasks.
func (s *Shuffle[K, V]) plainSort() bool { return s.Ranged && !s.Grouped }

// addFunc takes an encoded record, and does not keep it.
type addFunc func(key, value []byte) error

// Write returns the stage that puts a source's records into the shuffle or, in
// a sampling run, chooses the bounds of its buckets.
func (s *Shuffle[K, V]) Write(source Source[K, V]) Stage {
	return func(a *Attempt) {
		layout := a.task.Layout
		if layout.Buckets < 1 || layout.Buckets > plan.MaxBuckets || len(layout.Bounds) >= layout.Buckets ||
			s.Partition != nil && (layout.Parts < 1 || layout.Buckets%layout.Parts != 0) {
			a.check(fmt.Errorf("a shuffle cannot have %d buckets, %d bounds and %d parts", layout.Buckets, len(layout.Bounds), layout.Parts))
			return
		}
		share := len(a.free)
		if !a.readsFiles {
			share /= 2 // the source sorts in the rest
		}
		combines, combineShare := s.Fold != nil || s.Combine != nil || s.CombineAll != nil, 0
		if combines {
			combineShare = share - min(share/4, partition.BufferSize(layout.Buckets))
		}
		feed := func(add addFunc) { s.feed(a, source, add, combineShare) }
		if a.task.SampleBytes > 0 {
			s.sample(a, share-combineShare, feed)
			return
		}
		// Order cannot show among values that are combined, sorted or all alike.
		a.writeShuffle(share-combineShare, s.buckets(a), !combines && !s.SortValues && !s.values.Empty(), feed)
	}
}

// buckets returns the way from a stored key to its bucket.
func (s *Shuffle[K, V]) buckets(a *Attempt) partition.Func {
	layout := a.task.Layout
	bucketOf := partition.ByHash(layout.Buckets)
	switch {
	case s.plainSort():
		if a.spreader = partition.NewSpreader(layout.Bounds); a.spreader != nil {
			return a.spreader.Bucket
		}
		return partition.ByRange(layout.Bounds)
	case s.Ranged:
		bucketOf = partition.ByRange(layout.Bounds)
	case s.Partition != nil:
		each := layout.Buckets / layout.Parts
		within := partition.ByHash(each)
		bucketOf = func(key []byte) int { return int(binary.BigEndian.Uint16(key))*each + within(key) }
	}
	if s.SortValues {
		return func(key []byte) int { return bucketOf(s.groupKey(key)) }
	}
	return bucketOf
}

// groupKey returns a stored key without its value.
func (s *Shuffle[K, V]) groupKey(stored []byte) []byte {
	if !s.SortValues {
		return stored
	}
	return stored[:s.partSize+s.keys.KeySize(stored[s.partSize:])]
}

// shown returns an encoded key as messages should have it.
func (s *Shuffle[K, V]) shown(encoded []byte) []byte {
	if s.Shown == nil {
		return encoded
	}
	var key K
	s.keys.DecodeKey(&key, encoded)
	key = s.Shown(key)
	return s.keys.AppendKey(nil, &key)
}

func (s *Shuffle[K, V]) describeStored(key []byte) string {
	return s.describeKey(s.shown(key[s.partSize:]))
}

func (s *Shuffle[K, V]) heaviest(h *heavyKeys) []plan.HeavyKey {
	for i := range h.keys {
		h.keys[i].encoded = s.shown(h.keys[i].encoded)
	}
	return s.Pairs.heaviest(h)
}

func (s *Shuffle[K, V]) feed(a *Attempt, source Source[K, V], add addFunc, combineShare int) {
	var records int64
	switch {
	case s.Fold != nil && !a.env.CheckFolds:
		f := s.newFolder(a, a.take(combineShare), writerSeed, add)
		defer f.blameFold()
		source(a, Consumer[K, V]{Borrows: true, Emit: f.emitter(&records)})
		f.flush()
	case (s.Combine != nil || s.CombineAll != nil) && !a.env.CheckFolds:
		c := s.newCombiner(a, a.take(combineShare), add)
		defer a.closeSorter(c.sorted)
		source(a, Consumer[K, V]{Borrows: true, Emit: s.encoder(a, c.add, &records)})
		a.check(c.drain())
	default:
		source(a, Consumer[K, V]{Borrows: true, Emit: s.encoder(a, add, &records)})
	}
	a.countOutput(records)
}

// encoder returns a function that adds a record and counts it.
//
//go:noinline
func (s *Shuffle[K, V]) encoder(a *Attempt, add addFunc, records *int64) func(K, V) {
	if s.Partition != nil || s.SortValues {
		return func(key K, value V) {
			if *records++; a.err == nil {
				a.check(add(s.encode(s.partOf(a, key, value), key, value)))
			}
		}
	}
	keys, values := s.keys, s.values
	return func(key K, value V) {
		if *records++; a.err == nil {
			a.check(add(keys.Key(&key), values.Value(&value)))
		}
	}
}

// encode returns a record as it is stored, valid until the next call.
func (s *Shuffle[K, V]) encode(part uint16, key K, value V) (storedKey, storedValue []byte) {
	s.stored = s.keys.AppendKey(binary.BigEndian.AppendUint16(s.stored[:0], part)[:s.partSize], &key)
	if s.SortValues {
		s.stored = s.values.AppendKey(s.stored, &value)
		return s.stored, nil
	}
	return s.stored, s.values.Value(&value)
}

func (s *Shuffle[K, V]) partOf(a *Attempt, key K, value V) uint16 {
	if s.Partition == nil {
		return 0
	}
	caller, parts := a.Step, a.task.Layout.Parts
	a.Step = s.PartitionStep
	part := s.Partition(key, value, parts)
	if a.Step = caller; part < 0 || part >= parts {
		a.Stop(s.PartitionStep, fmt.Errorf("it returned %d for %s, but a part's number must be from 0 to %d",
			part, s.describeKey(s.keys.AppendKey(nil, &key)), parts-1))
		return 0
	}
	return uint16(part)
}

func (s *Shuffle[K, V]) sample(a *Attempt, share int, feed func(addFunc)) {
	keys := a.newSorter(a.take(share))
	defer a.closeSorter(keys)
	sample := partition.NewSample(keys)
	feed(func(stored, value []byte) error {
		key := stored
		if s.Grouped {
			key = s.groupKey(stored)
		}
		return sample.Add(key, len(stored)+len(value))
	})
	if a.Failed() {
		return
	}
	var err error
	a.result.Bounds, err = sample.Bounds(a.task.Layout.Buckets, !s.Grouped)
	a.check(err)
}

func (a *Attempt) writeShuffle(share int, bucketOf partition.Func, ordered bool, feed func(addFunc)) {
	layout, writer := a.task.Layout, &a.runner.writer
	if !a.check(writer.Create(a.env.ShufflePath, layout.Buckets, layout.Compress)) {
		return
	}
	defer writer.Abandon()
	area := a.take(min(share, partition.BufferSize(layout.Buckets)))
	buffer := partition.NewBuffer(area, layout.Buckets, bucketOf, writer)
	if ordered {
		a.setOrder = func(order int) error {
			a.setPosition(order, a.task.SplitCount)
			return buffer.SetOrder(order)
		}
	}
	if feed(buffer.Add); a.Failed() || !a.check(buffer.Flush()) {
		return
	}
	summary, err := writer.Finish()
	a.check(err)
	a.result.Sent, a.result.Digest = summary.Records, summary.Digest
	a.result.Bytes, a.result.BucketBytes = summary.Bytes, summary.BucketBytes
	a.count(plan.ShuffleBytes, summary.FileSize)
}

// setPosition tells a sink that keeps input order how far into the input the
// next records lie.
func (a *Attempt) setPosition(at, of int) {
	if a.spreader != nil && a.setOrder != nil {
		a.spreader.SetPosition(at, max(of, 1))
	}
}
