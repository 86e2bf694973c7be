package streaming

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/streaming/aggregate"
	"github.com/mrmesh/mrnode/internal/streaming/keyfield"
)

// shuffle is the link between maps and reducers. What it stores as a key is the
// key's sort key.
type shuffle struct {
	*flow.Shuffle[string, string]
	order     keyfield.Fields
	partition plan.Partition
}

var aggregateStep = &flow.Step{Label: "aggregate"}

func (j *job) newShuffle(in input) (*shuffle, error) {
	// Hadoop's identity mapper passes offsets on as numbers.
	numbers := j.Rejoin && !j.Mapper.given() && in.byOffset
	s, sortBy := &shuffle{order: keyfield.Fields{Separator: orTab(j.Keys.Separator)}}, j.Keys.SortBy
	if numbers {
		sortBy = cmp.Or(sortBy, "-n")
	}
	var err error
	if s.order.Specs, err = keyfield.Parse(sortBy); err != nil {
		return nil, fmt.Errorf("the order of keys: %w", err)
	}
	partition, err := j.Keys.partitioner(numbers)
	if err != nil {
		return nil, fmt.Errorf("the fields to partition by: %w", err)
	}
	rules := flow.Rules[string, string]{Grouped: true, Shown: s.order.KeyOf}
	if partition != nil && j.Reducers != 1 {
		s.partition = plan.InAdvance
		rules.Partition = func(key, _ string, parts int) int { return partition(s.order.KeyOf(key), parts) }
	}
	if j.Reducers != AutoReducers {
		s.partition = plan.Single
	}
	if j.Aggregate {
		rules.Combine, rules.CombineStep = s.aggregatePartly, aggregateStep
	} else if j.Combiner.given() {
		rules.CombineAll = func(batch records) records {
			return s.stored(j.reduced("combiner", j.Combiner, s.loaded(batch)).records)
		}
	}
	pairs, err := flow.PairsOf[string, string]()
	s.Shuffle = flow.NewShuffle(pairs, rules)
	return s, err
}

// partitioner returns nil for the engine's own hash.
func (k Keys) partitioner(numbers bool) (func(key string, parts int) int, error) {
	switch {
	case k.Partitioner == FieldHash:
		specs, err := keyfield.Parse(k.PartitionBy)
		return (&keyfield.Fields{Separator: orTab(k.Separator), Specs: specs}).Partition, err
	case k.Partitioner == TextHash && numbers:
		return func(key string, parts int) int {
			offset, _ := strconv.ParseInt(key, 10, 64) // a combiner's other keys all go to part 0
			return int(offset&math.MaxInt32) % parts
		}, nil
	case k.Partitioner == TextHash:
		return keyfield.TextPartition, nil
	}
	return nil, nil
}

// stored turns keys into sort keys, and loaded turns them back.
func (s *shuffle) stored(source records) records {
	var sortKey []byte
	return s.rekey(source, func(key string) string {
		sortKey = s.order.AppendSortKey(sortKey[:0], key)
		return memory.String(sortKey)
	})
}

func (s *shuffle) loaded(source records) records { return s.rekey(source, s.order.KeyOf) }

func (s *shuffle) rekey(source records, change func(string) string) records {
	if len(s.order.Specs) == 0 {
		return source
	}
	return func(a *flow.Attempt, next flow.Consumer[string, string]) {
		source(a, flow.Consumer[string, string]{Borrows: true, Emit: func(key, value string) { next.Emit(change(key), value) }})
	}
}

func (s *shuffle) gather(key string, group *flow.Group[string]) (_ aggregate.Aggregator, name string, _ error) {
	aggregator, name, err := aggregate.New(s.order.KeyOf(key))
	for value, ok := group.Next(); ok && err == nil; value, ok = group.Next() {
		err = aggregator.Add(value)
	}
	return aggregator, name, err
}

func (s *shuffle) aggregatePartly(key string, group *flow.Group[string], emit func(key, value string)) error {
	aggregator, _, err := s.gather(key, group)
	if err == nil {
		aggregator.Partials(func(value string) { emit(key, value) })
	}
	return err
}

// aggregated is the source of the aggregate reducer's records.
func (s *shuffle) aggregated(a *flow.Attempt, next flow.Consumer[string, string]) {
	s.Groups(a, func(key string, group *flow.Group[string]) {
		if aggregator, name, err := s.gather(key, group); err != nil {
			a.Stop(aggregateStep, err)
		} else if !a.Failed() {
			next.Emit(name, aggregator.Result())
		}
	})
}
