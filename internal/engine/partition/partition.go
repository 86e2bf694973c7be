// Package partition owns the way from a key to its bucket, by hash or by
// sampled bounds, and the buffer that gathers buckets into runs.
package partition

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"sort"

	"github.com/zeebo/xxh3"

	"github.com/mrmesh/mrnode/internal/engine/sorter"
)

// Func returns an encoded key's bucket.
type Func func(key []byte) int

// ByHash spreads keys evenly. Every process must agree on it, so it changes
// only with the version of the shuffle format.
func ByHash(buckets int) Func {
	return func(key []byte) int {
		bucket, _ := bits.Mul64(xxh3.Hash(key), uint64(buckets))
		return int(bucket)
	}
}

// ByRange sends a key to the bucket numbered by how many of the sorted bounds
// are less than or equal to it.
func ByRange(bounds [][]byte) Func {
	if len(bounds) == 0 {
		return func([]byte) int { return 0 }
	}
	r := &ranges{bounds: bounds, shared: bounds[0][:sorter.CommonPrefix(bounds[0], bounds[len(bounds)-1])]}
	r.heads = make([]uint64, 3*len(bounds)+1)
	for i := range r.heads {
		r.heads[i] = math.MaxUint64
		if i < len(bounds) {
			r.heads[i] = head(bounds[i][len(r.shared):])
		}
	}
	r.buildGuide()
	return r.bucket
}

const guideBits = 12

type ranges struct {
	bounds [][]byte
	shared []byte   // what all bounds start with
	heads  []uint64 // their next eight bytes, padded as far as a search may reach

	// guide divides the span of the heads into equal cells, and says how many
	// heads lie before each. Fewer than reach lie in any one.
	guide [1 << guideBits]uint16
	shift int
	reach int
}

func (r *ranges) buildGuide() {
	heads := r.heads[:len(r.bounds)]
	r.shift = max(bits.Len64(heads[len(heads)-1]-heads[0])-guideBits, 0)
	below, fullest := 0, 0
	for cell := range r.guide {
		r.guide[cell] = uint16(below)
		for below < len(heads) && r.cell(heads[below]) == uint64(cell) {
			below++
		}
		fullest = max(fullest, below-int(r.guide[cell]))
	}
	r.reach = 1 << bits.Len(uint(fullest))
}

func (r *ranges) cell(head uint64) uint64 {
	first := r.heads[0]
	return min((max(head, first)-first)>>(r.shift&63), 1<<guideBits-1)
}

func (r *ranges) bucket(key []byte) int {
	if len(r.shared) > 0 && !bytes.HasPrefix(key, r.shared) {
		if bytes.Compare(key, r.shared) < 0 {
			return 0
		}
		return len(r.bounds)
	}
	// A binary search without branches, which random keys would mispredict.
	heads, h := r.heads, head(key[len(r.shared):])
	below := int(r.guide[r.cell(h)])
	for step := r.reach >> 1; step > 0; step >>= 1 {
		_, less := bits.Sub64(heads[below+step-1], h, 0)
		below += step & -int(less)
	}
	if heads[below] != h {
		return below
	}
	rest := r.bounds[below:]
	return below + sort.Search(len(rest), func(i int) bool { return bytes.Compare(rest[i], key) > 0 })
}

// head returns a key's first eight bytes, padded with zeros.
func head(key []byte) (h uint64) {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key)
	}
	for i, b := range key {
		h |= uint64(b) << (56 - 8*i)
	}
	return h
}
