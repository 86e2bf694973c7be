package mr

import (
	"encoding/json"

	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Pair is a value from each side of a join.
type Pair[L, R any] struct {
	Left  L
	Right R
}

// Maybe is the side of an outer join that may be missing. Value is then zero.
type Maybe[V any] struct {
	Value V
	OK    bool
}

// MarshalJSON writes the value, or null if it is missing.
func (m Maybe[V]) MarshalJSON() ([]byte, error) {
	if !m.OK {
		return []byte("null"), nil
	}
	return json.Marshal(m.Value)
}

// UnmarshalJSON is the reverse of [Maybe.MarshalJSON].
func (m *Maybe[V]) UnmarshalJSON(text []byte) error {
	*m = Maybe[V]{OK: string(text) != "null"}
	return json.Unmarshal(text, &m.Value)
}

// Join pairs each left value with each right value of the same key. Neither
// side needs to fit in memory, even for one key. The keys come in no stated order.
func Join[K, L, R any](left Collection[K, L], right Collection[K, R]) Collection[K, Pair[L, R]] {
	s := left.job.newStep("join", "")
	return join(s, left, right, flow.Join[K, L, R]{}, func(row flow.Row[L, R]) Pair[L, R] {
		return Pair[L, R]{row.Left, row.Right}
	})
}

// LeftJoin is like [Join], and also keeps left values that have no partner.
func LeftJoin[K, L, R any](left Collection[K, L], right Collection[K, R]) Collection[K, Pair[L, Maybe[R]]] {
	s := left.job.newStep("left join", "")
	return join(s, left, right, flow.Join[K, L, R]{KeepLeft: true}, func(row flow.Row[L, R]) Pair[L, Maybe[R]] {
		return Pair[L, Maybe[R]]{row.Left, Maybe[R]{row.Right, row.HasRight}}
	})
}

// FullJoin is like [Join], and also keeps the values of either side that have no partner.
func FullJoin[K, L, R any](left Collection[K, L], right Collection[K, R]) Collection[K, Pair[Maybe[L], Maybe[R]]] {
	s := left.job.newStep("full join", "")
	return join(s, left, right, flow.Join[K, L, R]{KeepLeft: true, KeepRight: true}, func(row flow.Row[L, R]) Pair[Maybe[L], Maybe[R]] {
		return Pair[Maybe[L], Maybe[R]]{Maybe[L]{row.Left, row.HasLeft}, Maybe[R]{row.Right, row.HasRight}}
	})
}

func join[K, L, R, V any](s *step, left Collection[K, L], right Collection[K, R], link flow.Join[K, L, R], shape func(flow.Row[L, R]) V) Collection[K, V] {
	openLeft, openRight := left.use(s), right.use(s)
	return derive(s, func() stream[K, V] {
		var inputs []int
		link.Left, inputs = openLeft().joinSide(s)
		link.Right, link.RightStages = openRight().joinSide(s)
		return streamOf(head{inputs: append(inputs, link.RightStages...)}.with(s), func(a *flow.Attempt, next flow.Consumer[K, V]) {
			link.Read(a, flow.Consumer[K, flow.Row[L, R]]{Borrows: next.Borrows, Emit: func(key K, row flow.Row[L, R]) {
				next.Emit(key, shape(row))
			}})
		})
	})
}

// joinSide ends the stream with a plain shuffle, which both sides must agree on.
// Of all that was asked, only the number of reducers can apply to that.
func (s stream[K, V]) joinSide(by *step) (*flow.Shuffle[K, V], []int) {
	if r := s.rules; r.Ranged || r.SortValues || r.Partition != nil || r.CombineStep != nil {
		reducers := s.reducers
		s = s.settle(by)
		s.reducers = reducers
	}
	return s.shuffle(by, plan.BySize)
}
