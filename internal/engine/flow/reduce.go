package flow

import (
	"errors"
	"math"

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

// newLoader returns a loader that joins equal keys, if it has an area for that.
func newLoader(area []byte, sorted *sorter.Sorter) loader {
	if len(area) == 0 {
		return direct{sorted}
	}
	return sorter.NewGrouper(area, sorted)
}

func (s *Shuffle[K, V]) grouperSize(free int) int {
	if s.values.Empty() || s.SortValues {
		return 0
	}
	return min(free/3, sorter.GrouperSize)
}

func (s *Shuffle[K, V]) newGroup(a *Attempt, borrows bool) *Group[V] {
	group := &Group[V]{attempt: a, values: s.values, borrows: borrows, reportAt: math.MaxInt64}
	if s.SortValues {
		group.groupKey = s.groupKey
	}
	return group
}

func (s *Shuffle[K, V]) keyOf(group *Group[V]) (key K) {
	encoded := group.key[s.partSize:]
	if !group.borrows {
		encoded = s.keys.Keepable(encoded)
	}
	s.keys.DecodeKey(&key, encoded)
	return key
}

// Groups reads the shuffle, and calls reduce for each key in order. Keys and
// values stay valid for ever. If the shuffle folds, each key has one value.
func (s *Shuffle[K, V]) Groups(a *Attempt, reduce func(K, *Group[V])) {
	if s.Fold == nil {
		s.groups(a, false, reduce)
		return
	}
	s.groups(a, false, func(key K, group *Group[V]) {
		if group.replace(s.foldGroup(a, group)); !a.Failed() {
			reduce(key, group)
		}
	})
}

// readSorted loads the attempt's buckets, and has read walk their records in order.
func (s *Shuffle[K, V]) readSorted(a *Attempt, read func(*sorter.Cursor)) {
	folds, frontSize := s.Fold != nil && !a.env.CheckFolds, s.grouperSize(len(a.free))
	if folds {
		frontSize = len(a.free) / 3
	}
	front := a.take(frontSize)
	sorted := a.newSorter(a.take(len(a.free)))
	defer a.closeSorter(sorted)
	var load loader
	if folds {
		f := s.newFolder(a, front, readerSeed, sorted.Add)
		defer f.blameFold()
		load = f
	} else {
		load = newLoader(front, sorted)
	}
	a.readBuckets([]loader{load}, nil, func(last bool) {
		// Ranged buckets are in order already, so each is sorted by itself.
		if !last && !s.Ranged {
			return
		}
		if cursor, err := sorted.Sort(); a.check(err) {
			read(cursor)
			a.check(cursor.Err())
			sorted.Reset()
		}
	})
}

func (s *Shuffle[K, V]) groups(a *Attempt, borrows bool, reduce func(K, *Group[V])) {
	if a.env.CheckFolds && (s.Fold != nil || s.Combine != nil) {
		borrows, reduce = false, s.checked(a, reduce)
	}
	group := s.newGroup(a, borrows)
	a.place = func() string { return s.describeStored(group.key) }
	// A fold leaves one value of each key, and a plain sort spreads a common key
	// over tasks, so neither has heavy keys.
	heavy, weighs := newHeavyKeys(), s.Fold == nil && !s.plainSort() && !a.env.CheckFolds
	if a.got.reducesLast = weighs && !s.Ranged; a.got.reducesLast {
		group.reportAt = 0
	}
	s.readSorted(a, func(cursor *sorter.Cursor) {
		for group.start(cursor); group.nextKey(); a.tick() {
			if reduce(s.keyOf(group), group); weighs && !a.Failed() {
				heavy.weigh(group.key[s.partSize:], group.weight())
			}
		}
	})
	a.result.Heaviest = s.heaviest(heavy)
	// A plain sort may cut a common key into pieces, whose number depends on the layout.
	if !s.plainSort() {
		a.count(plan.ReduceInputGroups, group.keys)
	}
}

// records is Read for a sort in which nothing looks at a key's values together.
func (s *Shuffle[K, V]) records(a *Attempt, next Consumer[K, V]) {
	s.readSorted(a, func(cursor *sorter.Cursor) {
		a.place = func() string { return s.describeStored(cursor.Key) }
		for a.err == nil && cursor.Next() {
			for values, more := cursor.Value, true; more; more = len(values) > 0 && a.err == nil {
				var key K
				var value V
				if s.keys.DecodeKey(&key, cursor.Key); len(values) > 0 {
					values = values[s.values.DecodeValue(&value, values):]
				}
				if !next.Borrows {
					s.keys.Detach(&key)
					s.values.Detach(&value)
				}
				next.Emit(key, value)
				a.tick()
			}
		}
		if a.err == nil {
			a.place = nil // the next bucket takes the key's memory
		}
	})
}

// Read is the source of the shuffle's records in key order: all of them or, if
// it folds, one for each key.
func (s *Shuffle[K, V]) Read(a *Attempt, next Consumer[K, V]) {
	if s.plainSort() && !s.SortValues && s.Combine == nil {
		s.records(a, next)
		return
	}
	if s.Fold == nil {
		s.groups(a, next.Borrows, func(key K, group *Group[V]) {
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
	s.groups(a, next.Borrows && !s.values.HasPointers(), func(key K, group *Group[V]) {
		next.Emit(key, s.foldGroup(a, group))
	})
}

func (s *Shuffle[K, V]) foldGroup(a *Attempt, group *Group[V]) V {
	a.Step = s.CombineStep
	folded, _ := group.Next()
	for value, ok := group.Next(); ok; value, ok = group.Next() {
		folded = s.Fold(folded, value)
	}
	a.Step = nil
	return folded
}

// readBuckets passes each of the attempt's buckets to loaders, and then calls
// loaded. loaderOf says which takes each source, unless there is only one.
func (a *Attempt) readBuckets(loaders []loader, loaderOf []int, loaded func(last bool)) {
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
	for bucket := buckets.From; bucket < buckets.To && !a.Failed() && a.check(a.loadBucket(reader, bucket, loaders, loaderOf)); bucket++ {
		if loaded(bucket+1 == buckets.To); !a.got.reducesLast {
			a.got.reduced = a.got.loaded
			a.reportRead()
		}
	}
}

func (a *Attempt) loadBucket(reader *shuffle.Reader, bucket int, loaders []loader, loaderOf []int) error {
	segments, err := reader.Segments(bucket)
	if err != nil {
		return err
	}
	for i := range segments {
		segment, load := &segments[i], loaders[0]
		if loaderOf != nil {
			load = loaders[loaderOf[segment.Source()]]
		}
		room, err := load.Room(segment.Size(), segment.Records())
		if err != nil {
			return err
		}
		if err := reader.Read(room, segment); err != nil {
			return err
		}
		a.result.Received += int64(segment.Records())
		a.got.loaded += int64(segment.Size())
		a.reportRead()
		a.tick()
	}
	for _, load := range loaders {
		if err := load.Flush(); err != nil {
			return err
		}
	}
	return nil
}
