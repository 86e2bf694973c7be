package flow

import (
	"errors"

	"github.com/mrmesh/mrnode/internal/engine/codec"
	"github.com/mrmesh/mrnode/internal/engine/sorter"
)

// Group yields the values of one key after another from sorted records, each of
// which holds one or more values.
type Group[V any] struct {
	attempt *Attempt
	values  *codec.Codec[V]
	borrows bool

	cursor *sorter.Cursor
	record []byte // the values of the cursor's record
	at     int    // where the next one starts
	unread bool   // the cursor's record has not been taken up
	ended  bool   // the cursor is past the key's last record
	more   bool   // the cursor is on a record

	keys   int64 // so far, counting the current one
	ranged bool
}

func (g *Group[V]) start(cursor *sorter.Cursor) {
	g.cursor, g.more, g.ended = cursor, cursor.Next(), true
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
	g.keys++
	return true
}

func (g *Group[V]) advance() {
	if g.more = g.cursor.Next(); !g.more {
		// Before the reducer can take a cut group for a whole one, and fail on it.
		g.attempt.check(g.cursor.Err())
	}
	g.ended = !g.more || g.cursor.NewKey
}

// Next returns the key's next value.
func (g *Group[V]) Next() (value V, ok bool) {
	if g.at == len(g.record) && !g.nextRecord() {
		return value, false
	}
	g.at += g.values.DecodeValue(&value, g.record[g.at:])
	g.attempt.tick()
	return value, true
}

func (g *Group[V]) nextRecord() bool {
	if !g.unread && !g.ended {
		g.advance()
	}
	if g.ended || g.attempt.Failed() {
		return false
	}
	g.record, g.at, g.unread = g.cursor.Value, 0, false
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
