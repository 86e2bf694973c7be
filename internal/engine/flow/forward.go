package flow

import (
	"slices"

	"github.com/mrmesh/mrnode/internal/engine/partition"
	"github.com/mrmesh/mrnode/internal/engine/record"
)

// Forward returns the stage that stores a source's records as they come, for
// any number of stages to read with Forwarded.
//
//go:noinline
func (p Pairs[K, V]) Forward(source Source[K, V]) Stage {
	return func(a *Attempt) {
		var records int64
		a.writeShuffle(len(a.free)/2, partition.ByRange(nil), false, func(add addFunc) {
			source(a, Consumer[K, V]{Borrows: true, Emit: func(key K, value V) {
				if records++; a.err == nil {
					a.check(add(p.keys.Value(&key), p.values.Value(&value)))
				}
			}})
		})
		a.countOutput(records)
	}
}

// Forwarded is the source of what Forward stored.
func (p Pairs[K, V]) Forwarded(a *Attempt, next Consumer[K, V]) {
	var current []byte // a key
	a.place = func() string {
		var key K
		p.keys.DecodeValue(&key, current)
		return p.describe(&key)
	}
	// A task has one source, and the tasks are in input order.
	a.setPosition(a.task.Index, a.task.Tasks)
	segments := &passThrough{attempt: a, keeps: !next.Borrows, pass: func(data []byte) {
		for len(data) > 0 && a.err == nil {
			var key K
			var value V
			var encoded []byte
			current, encoded, data = record.Next(data)
			p.keys.DecodeValue(&key, current)
			p.values.DecodeValue(&value, encoded)
			next.Emit(key, value)
			a.tick()
		}
	}}
	a.readBuckets([]loader{segments}, nil, func(bool) {})
}

// passThrough is a loader that hands each segment straight on.
type passThrough struct {
	attempt *Attempt
	keeps   bool // so that no segment may be reused
	pass    func([]byte)
	segment []byte
}

func (p *passThrough) Room(size, _ int) ([]byte, error) {
	err := p.Flush()
	p.segment = slices.Grow(p.segment, size)[:size]
	return p.segment, err
}

func (p *passThrough) Flush() error {
	p.pass(p.segment)
	if p.segment = p.segment[:0]; p.keeps {
		p.segment = nil
	}
	return p.attempt.err
}
