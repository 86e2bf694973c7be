package flow

import (
	"bytes"
	"slices"

	"github.com/mrmesh/mrnode/internal/engine/sorter"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Join reads two shuffles by hash, and pairs the values of equal keys.
type Join[K, L, R any] struct {
	Left  *Shuffle[K, L]
	Right *Shuffle[K, R]
	// RightStages are those that write Right.
	RightStages []int
	// KeepLeft and KeepRight ask for that side's values that have no partner.
	KeepLeft, KeepRight bool
}

// Row is a pair of values, or one without a partner.
type Row[L, R any] struct {
	Left              L
	Right             R
	HasLeft, HasRight bool
}

// joiner is the state of one attempt at a join.
type joiner[K, L, R any] struct {
	*Join[K, L, R]
	attempt *Attempt
	emit    func(K, Row[L, R])
	borrows bool

	left  *Group[L]
	right *Group[R]
	// partners holds the right values of the key, for each left value to meet.
	partners *sorter.Tape
	stored   []byte // the key at hand
	keys     int64
	heavy    *heavyKeys
}

// Read is the source of the join's rows. It sorts one bucket at a time, which
// fits the cache, so only the rows of one key are sure to come together.
func (j *Join[K, L, R]) Read(a *Attempt, next Consumer[K, Row[L, R]]) {
	partners := sorter.NewTape(a.take(len(a.free)/5), a.env.ScratchDir)
	defer func() {
		partners.Reset()
		a.count(plan.SpilledBytes, partners.Spilled())
	}()
	half := len(a.free) / 2
	leftFront, rightFront := a.take(j.Left.grouperSize(half)), a.take(j.Right.grouperSize(half))
	lefts := a.newSorter(a.take(len(a.free) / 2))
	defer a.closeSorter(lefts)
	rights := a.newSorter(a.take(len(a.free)))
	defer a.closeSorter(rights)

	sides := make([]int, len(a.task.Sources))
	for i, source := range a.task.Sources {
		if slices.Contains(j.RightStages, source.Stage) {
			sides[i] = 1
		}
	}
	r := &joiner[K, L, R]{
		Join: j, attempt: a, emit: next.Emit, borrows: next.Borrows, partners: partners, heavy: newHeavyKeys(),
		left: j.Left.newGroup(a, true), right: j.Right.newGroup(a, true),
	}
	a.place = func() string { return j.Left.describeKey(r.stored) }
	a.readBuckets([]loader{newLoader(leftFront, lefts), newLoader(rightFront, rights)}, sides, func(bool) {
		if r.left.sort(lefts) && r.right.sort(rights) {
			r.merge()
		}
		lefts.Reset()
		rights.Reset()
	})
	a.count(plan.ReduceInputGroups, r.keys)
	a.result.Heaviest = j.Left.heaviest(r.heavy)
}

func (r *joiner[K, L, R]) merge() {
	a, left, right := r.attempt, r.left, r.right
	for hasLeft, hasRight := left.nextKey(), right.nextKey(); (hasLeft || hasRight) && !a.Failed(); r.keys++ {
		order := bytes.Compare(left.key, right.key)
		switch {
		case !hasRight || hasLeft && order < 0:
			if r.stored = left.key; r.KeepLeft {
				r.leftAlone()
			}
			r.heavy.weigh(r.stored, left.weight())
			hasLeft = left.nextKey()
		case !hasLeft || order > 0:
			if r.stored = right.key; r.KeepRight {
				r.rightAlone()
			}
			r.heavy.weigh(r.stored, right.weight())
			hasRight = right.nextKey()
		default:
			r.stored = left.key
			partners := r.pair()
			r.heavy.weigh(r.stored, left.weight()+partners)
			hasLeft, hasRight = left.nextKey(), right.nextKey()
		}
		a.tick()
	}
	a.check(left.cursor.Err())
	a.check(right.cursor.Err())
}

// send gives each row its own bytes, since a step may keep or change them.
func (r *joiner[K, L, R]) send(row Row[L, R]) {
	var key K
	if r.Left.keys.DecodeKey(&key, r.stored); !r.borrows {
		r.Left.keys.Detach(&key)
		r.Left.values.Detach(&row.Left)
		r.Right.values.Detach(&row.Right)
	}
	r.emit(key, row)
	r.attempt.tick()
}

func (r *joiner[K, L, R]) leftAlone() {
	for value, ok := r.left.Next(); ok; value, ok = r.left.Next() {
		r.send(Row[L, R]{Left: value, HasLeft: true})
	}
}

func (r *joiner[K, L, R]) rightAlone() {
	for value, ok := r.right.Next(); ok; value, ok = r.right.Next() {
		r.send(Row[L, R]{Right: value, HasRight: true})
	}
}

// pair returns how many right values there were.
func (r *joiner[K, L, R]) pair() (partners int64) {
	a, values := r.attempt, r.Right.values
	r.partners.Reset()
	for r.right.nextRecord() {
		a.check(r.partners.Add(r.right.record))
		a.tick()
	}
	row := Row[L, R]{HasLeft: true, HasRight: true}
	meet := func(piece []byte) bool {
		for more := true; more; more = len(piece) > 0 && a.err == nil {
			piece = piece[values.DecodeValue(&row.Right, piece):]
			partners++
			r.send(row)
		}
		return a.err == nil
	}
	for more := true; more; {
		if row.Left, more = r.left.Next(); more {
			partners = 0
			more = a.check(r.partners.Play(meet))
		}
	}
	return partners
}
