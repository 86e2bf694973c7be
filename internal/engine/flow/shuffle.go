package flow

import (
	"fmt"

	"github.com/mrmesh/mrnode/internal/engine/partition"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Shuffle is the link between two stages. It must not change once one runs.
type Shuffle[K, V any] struct {
	Pairs[K, V]
	// Ranged says that buckets are ranges of keys, not hashes.
	Ranged bool
	// Fold, if not nil, combines a key's values on both sides, as FoldStep.
	Fold     func(a, b V) V
	FoldStep *Step
}

// addFunc takes an encoded record, and does not keep it.
type addFunc func(key, value []byte) error

// Write returns the stage that puts a source's records into the shuffle or, in
// a sampling run, chooses the bounds of its buckets.
func (s *Shuffle[K, V]) Write(source Source[K, V]) Stage {
	return func(a *Attempt) {
		layout := a.task.Layout
		if layout.Buckets < 1 || layout.Buckets > plan.MaxBuckets || len(layout.Bounds) >= layout.Buckets {
			a.check(fmt.Errorf("a shuffle cannot have %d buckets and %d bounds", layout.Buckets, len(layout.Bounds)))
			return
		}
		share := len(a.free)
		if !a.readsFiles {
			share /= 2 // the source sorts in the rest
		}
		tableShare := 0
		if s.Fold != nil {
			tableShare = share - min(share/4, partition.BufferSize(layout.Buckets))
		}
		feed := func(add addFunc) { s.feed(a, source, add, tableShare) }
		if a.task.SampleBytes > 0 {
			a.sample(share-tableShare, feed)
			return
		}
		bucketOf := partition.ByHash(layout.Buckets)
		if s.Ranged {
			bucketOf = partition.ByRange(layout.Bounds)
		}
		// Order cannot show among values that fold, or that are all alike.
		a.writeShuffle(share-tableShare, bucketOf, s.Fold == nil && !s.values.Empty(), feed)
	}
}

func (s *Shuffle[K, V]) feed(a *Attempt, source Source[K, V], add addFunc, tableShare int) {
	keys, values, records := s.keys, s.values, int64(0)
	if s.Fold == nil {
		source(a, Consumer[K, V]{Borrows: true, Emit: func(key K, value V) {
			if records++; a.err == nil {
				a.check(add(keys.Key(&key), values.Value(&value)))
			}
		}})
	} else {
		c := s.newCombiner(a, a.take(tableShare), writerSeed, add)
		defer c.blameFold()
		source(a, Consumer[K, V]{Borrows: true, Emit: c.emitter(&records)})
		c.flush()
	}
	a.countOutput(records)
}

func (a *Attempt) sample(share int, feed func(addFunc)) {
	keys := a.newSorter(a.take(share))
	defer a.closeSorter(keys)
	sample := partition.NewSample(keys)
	if feed(sample.Add); a.Failed() {
		return
	}
	var err error
	a.result.Bounds, err = sample.Bounds(a.task.Layout.Buckets)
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
		a.setOrder = buffer.SetOrder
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
