package flow

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/engine/fields"
)

// Of a key's values, every order of this many is tried.
const checkedValues = 6

// checked returns reduce, preceded by a test that the fold or combiner does not
// care how values are ordered and grouped. It holds a key's values in memory.
func (s *Shuffle[K, V]) checked(a *Attempt, reduce func(K, *Group[V])) func(K, *Group[V]) {
	return func(key K, group *Group[V]) {
		var values []V
		for value, ok := group.Next(); ok; value, ok = group.Next() {
			values = append(values, value)
		}
		a.Step = s.CombineStep
		if err := s.checkLaws(a, key, values); err != nil {
			a.Stop(s.CombineStep, err)
			return
		}
		a.Step = nil
		group.replace(values...)
		reduce(key, group)
	}
}

func (s *Shuffle[K, V]) checkLaws(a *Attempt, key K, values []V) error {
	trials := [][]V{values}
	few := values[:min(len(values), checkedValues)]
	for i := range few {
		for j := range few {
			for k := range few {
				if i < j && k == j {
					trials = append(trials, []V{few[i], few[j]})
				} else if i != j && j != k && i != k {
					trials = append(trials, []V{few[i], few[j], few[k]})
				}
			}
		}
	}
	slices.SortStableFunc(trials, func(x, y []V) int { return len(x) - len(y) }) // for the simplest example
	combine := func(values []V) []V { return s.combineOnce(a, key, values) }
	for _, trial := range trials {
		want, reversed := combine(trial), slices.Clone(trial)
		slices.Reverse(reversed)
		if got := combine(reversed); len(trial) <= 2 && !s.alike(want, got, trial) {
			return fmt.Errorf("it is not commutative: %s gives %s, but %s gives %s", s.list(trial), s.list(want), s.list(reversed), s.list(got))
		}
		for _, cut := range []int{1, len(trial) / 2, len(trial) - 1} {
			head, tail := trial[:cut], trial[cut:]
			for _, halves := range [][]V{slices.Concat(combine(head), combine(tail)), slices.Concat(combine(tail), combine(head))} {
				if got := combine(halves); !s.alike(want, got, trial) {
					return fmt.Errorf("it is not associative and commutative: %s gives %s, but %s if %s and %s are combined first",
						s.list(trial), s.list(want), s.list(got), s.list(head), s.list(tail))
				}
			}
		}
	}
	return nil
}

// combineOnce returns what the fold or combiner makes of some values.
func (s *Shuffle[K, V]) combineOnce(a *Attempt, key K, values []V) (results []V) {
	if len(values) == 0 {
		return nil
	}
	if s.SortValues {
		values = s.inOrder(values)
	}
	group := &Group[V]{attempt: a, values: s.values, ended: true}
	if group.replace(values...); s.Fold != nil {
		folded := s.foldGroup(a, group)
		a.Step = s.CombineStep
		return []V{folded}
	}
	want := s.keys.AppendKey(nil, &key)
	s.keys.Detach(&key)
	err := s.Combine(key, group, func(emitted K, value V) {
		if got := s.keys.AppendKey(nil, &emitted); !bytes.Equal(got, want) {
			panic(Abort{fmt.Errorf("a combiner must keep its key, but it emitted %s", s.describeKey(got))})
		}
		s.values.Detach(&value)
		results = append(results, value)
	})
	if err != nil {
		panic(Abort{err})
	}
	return results
}

func (s *Shuffle[K, V]) inOrder(values []V) []V {
	return slices.SortedFunc(slices.Values(values), func(x, y V) int {
		return bytes.Compare(s.values.AppendKey(nil, &x), s.values.AppendKey(nil, &y))
	})
}

func (s *Shuffle[K, V]) alike(want, got, inputs []V) bool {
	return slices.EqualFunc(s.inOrder(want), s.inOrder(got), func(x, y V) bool { return s.values.Alike(&x, &y, inputs) })
}

func (s *Shuffle[K, V]) list(values []V) string {
	var texts []string
	for i := range values[:min(len(values), checkedValues)] {
		texts = append(texts, fields.Quote(strings.TrimSuffix(string(s.values.AppendText(nil, &values[i])), "\t")))
	}
	if len(values) > checkedValues {
		texts = append(texts, "...")
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
