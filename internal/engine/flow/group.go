package flow

import (
	"bytes"
	"errors"
	"slices"

	"github.com/mrmesh/mrnode/internal/engine/codec"
	"github.com/mrmesh/mrnode/internal/engine/sorter"
)

// reportSteps is how often an attempt reports while it reduces all of its buckets at once.
const reportSteps = 200

// Group yields the values of one key after another from sorted records, each of
// which holds one or more values.
type Group[V any] struct {
	attempt *Attempt
	values  *codec.Codec[V]
	borrows bool
	// groupKey, if values are sorted, cuts them off the keys that they end.
	groupKey func([]byte) []byte

	cursor *sorter.Cursor
	key    []byte // a copy, since the cursor moves on
	record []byte // the values of the cursor's record
	at     int    // where the next one starts
	unread bool   // the cursor's record has not been taken up
	ended  bool   // the cursor is past the key's last record
	more   bool   // the cursor is on a record

	instead  [][]byte // values that replace the cursor's
	replayed int

	keys   int64 // so far, counting the current one
	ranged bool

	// passed counts the values of all keys, and weighed those before the current one.
	passed, weighed int64
	reportAt        int64 // a number for passed to reach
}

func (g *Group[V]) start(cursor *sorter.Cursor) {
	g.cursor, g.more, g.ended = cursor, cursor.Next(), true
}

// sort starts on a sorter's records, and reports whether the attempt goes on.
func (g *Group[V]) sort(sorted *sorter.Sorter) bool {
	cursor, err := sorted.Sort()
	if !g.attempt.check(err) {
		return false
	}
	g.start(cursor)
	return true
}

// replace gives a key whose values have all been read these instead.
func (g *Group[V]) replace(values ...V) {
	g.instead = slices.Grow(g.instead[:0], len(values))[:len(values)]
	for i := range values {
		encoded := g.instead[i][:0]
		if g.groupKey != nil {
			g.instead[i] = g.values.AppendKey(encoded, &values[i])
		} else {
			g.instead[i] = append(encoded, g.values.Value(&values[i])...)
		}
	}
	g.replayed = 0
}

// nextKey passes over what is left of the current key.
func (g *Group[V]) nextKey() bool {
	if g.attempt.Failed() {
		return false
	}
	for !g.ended {
		g.advance()
	}
	if !g.more {
		return false
	}
	g.record, g.at, g.unread, g.ended, g.ranged = nil, 0, true, false, false
	g.instead, g.replayed = g.instead[:0], 0
	key := g.cursor.Key
	if g.groupKey != nil {
		key = g.groupKey(key)
	}
	g.key = append(g.key[:0], key...)
	g.keys++
	return true
}

// weight passes over what is left of the current key, and returns how many
// values it had. Call it for every key or for none.
func (g *Group[V]) weight() int64 {
	if !g.ended {
		g.passRest()
	}
	weight := g.passed - g.weighed
	g.weighed = g.passed
	return weight
}

func (g *Group[V]) passRest() {
	if g.passed += g.count(g.record[g.at:]); !g.unread {
		g.advance()
	}
	for g.at = len(g.record); !g.ended; g.advance() {
		g.passed += max(g.count(g.cursor.Value), 1) // a sorted or empty value takes no room there
	}
	if g.passed >= g.reportAt {
		g.report()
	}
}

func (g *Group[V]) count(values []byte) (n int64) {
	var value V
	for ; len(values) > 0; n++ {
		values = values[g.values.DecodeValue(&value, values):]
	}
	return n
}

func (g *Group[V]) advance() {
	if g.more = g.cursor.Next(); !g.more {
		// Before the reducer can take a cut group for a whole one, and fail on it.
		g.attempt.check(g.cursor.Err())
	}
	g.ended = !g.more || g.cursor.NewKey && (g.groupKey == nil || !bytes.HasPrefix(g.cursor.Key, g.key))
}

// Next returns the key's next value.
func (g *Group[V]) Next() (value V, ok bool) {
	if g.at == len(g.record) && !g.nextRecord() {
		return value, false
	}
	if g.groupKey == nil {
		g.at += g.values.DecodeValue(&value, g.record[g.at:])
	} else {
		g.values.DecodeKey(&value, g.record)
		g.at = len(g.record)
	}
	g.passed++
	g.attempt.tick()
	return value, true
}

func (g *Group[V]) nextRecord() bool {
	if !g.unread && !g.ended {
		g.advance()
	}
	switch {
	case g.attempt.Failed() || g.ended && g.replayed == len(g.instead):
		return false
	case g.ended:
		g.record = g.instead[g.replayed]
		g.replayed++
	case g.groupKey != nil:
		g.record = g.cursor.Key[len(g.key):]
	default:
		g.record = g.cursor.Value
	}
	if g.at, g.unread = 0, false; g.passed >= g.reportAt {
		g.report()
	}
	if !g.borrows {
		g.record = g.values.Keepable(g.record)
	}
	return true
}

// Number tells the current key from all others.
func (g *Group[V]) Number() int64 { return g.keys }

// Claim begins the one pass over the values of the key with that Number. A
// second pass would silently see nothing, so it ends the attempt.
func (g *Group[V]) Claim(number int64) {
	if number != g.keys || g.ranged {
		panic(Abort{errors.New("a key's values can be ranged over only once, and only during its call; collect them to read them again")})
	}
	g.ranged = true
}

// report tells how much of all that was loaded the group has passed.
func (g *Group[V]) report() {
	a := g.attempt
	total := max(a.result.Received, 1)
	g.reportAt = g.passed + total/reportSteps + 1
	a.got.reduced = int64(float64(a.got.loaded) * min(float64(g.passed)/float64(total), 1))
	a.reportRead()
}
