package flow

import (
	"errors"

	"github.com/mrmesh/mrnode/internal/engine/shuffle"
	"github.com/mrmesh/mrnode/internal/engine/sorter"
	"github.com/mrmesh/mrnode/internal/plan"
)

// loader takes a bucket's segments on their way to a sorter.
type loader interface {
	// Room returns size bytes, which the caller fills with count records.
	Room(size, count int) ([]byte, error)
	// Flush ends a bucket.
	Flush() error
}

// direct loads segments as they are.
type direct struct{ *sorter.Sorter }

func (direct) Flush() error { return nil }

// Groups reads the shuffle, and calls reduce for each key in order. Unless
// reduce only borrows them, keys and values stay valid for ever.
func (s *Shuffle[K, V]) Groups(a *Attempt, borrows bool, reduce func(K, *Group[V])) {
	front := a.take(s.loaderSize(len(a.free)))
	sorted := a.newSorter(a.take(len(a.free)))
	defer a.closeSorter(sorted)
	var load loader = direct{sorted}
	if s.Fold != nil {
		c := s.newCombiner(a, front, readerSeed, sorted.Add)
		defer c.blameFold()
		load = c
	} else if !s.values.Empty() {
		load = sorter.NewGrouper(front, sorted)
	}

	group := &Group[V]{attempt: a, values: s.values, borrows: borrows}
	var encodedKey []byte
	a.place = func() string { return s.describeKey(encodedKey) }
	a.readShuffle(load, sorted, s.Ranged, func(cursor *sorter.Cursor) {
		for group.start(cursor); group.nextKey(); {
			// The cursor moves on while reduce runs.
			encodedKey = append(encodedKey[:0], cursor.Key...)
			var key K
			if borrows {
				s.keys.DecodeKey(&key, encodedKey)
			} else {
				s.keys.DecodeKey(&key, s.keys.Keepable(encodedKey))
			}
			reduce(key, group)
			a.tick()
		}
	})
	a.count(plan.ReduceInputGroups, group.keys)
}

func (s *Shuffle[K, V]) loaderSize(free int) int {
	switch {
	case s.Fold != nil:
		return free / 3
	case s.values.Empty():
		return 0
	default:
		return min(free/3, sorter.GrouperSize)
	}
}

// Read is the source of the shuffle's records in key order: all of them or, if
// it folds, one for each key.
func (s *Shuffle[K, V]) Read(a *Attempt, next Consumer[K, V]) {
	if s.Fold == nil {
		s.Groups(a, next.Borrows, func(key K, group *Group[V]) {
			for value, ok := group.Next(); ok; value, ok = group.Next() {
				own := key
				if !next.Borrows {
					s.keys.Detach(&own) // a step may change a []byte key
				}
				next.Emit(own, value)
			}
		})
		return
	}
	// A fold keeps its values, so they cannot be borrowed.
	s.Groups(a, next.Borrows && !s.values.HasPointers(), func(key K, group *Group[V]) {
		a.Step = s.FoldStep
		folded, _ := group.Next()
		for value, ok := group.Next(); ok; value, ok = group.Next() {
			folded = s.Fold(folded, value)
		}
		a.Step = nil
		next.Emit(key, folded)
	})
}

// readShuffle passes the attempt's buckets through load into sorted, and that to
// walk. Ranged buckets are in order already, so each is sorted by itself.
func (a *Attempt) readShuffle(load loader, sorted *sorter.Sorter, ranged bool, walk func(*sorter.Cursor)) {
	buckets := a.task.Buckets
	if buckets.From < 0 || buckets.To < buckets.From || buckets.To > plan.MaxBuckets {
		a.check(errors.New("the task's range of buckets is not valid"))
		return
	}
	reader, err := shuffle.NewReader(a.task.Sources, buckets)
	if !a.check(err) {
		return
	}
	defer reader.Close()
	for bucket := buckets.From; bucket < buckets.To && a.check(a.loadBucket(reader, bucket, load)); bucket++ {
		if !ranged && bucket+1 < buckets.To {
			continue
		}
		cursor, err := sorted.Sort()
		if !a.check(err) {
			return
		}
		if walk(cursor); !a.check(cursor.Err()) {
			return
		}
		sorted.Reset()
	}
}

func (a *Attempt) loadBucket(reader *shuffle.Reader, bucket int, load loader) error {
	segments, err := reader.Segments(bucket)
	if err != nil {
		return err
	}
	for i := range segments {
		segment := &segments[i]
		room, err := load.Room(segment.Size(), segment.Records())
		if err != nil {
			return err
		}
		if err := reader.Read(room, segment); err != nil {
			return err
		}
		a.result.Received += int64(segment.Records())
		a.tick()
	}
	return load.Flush()
}
