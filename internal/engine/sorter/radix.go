package sorter

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// entry stands for a record while it is sorted.
type entry struct {
	// prefix holds prefixBytes bytes of the key, padded with zeros, and then how
	// many of them are real, or continues if the key goes on.
	prefix uint64
	key    uint32 // where the key starts
	size   uint32 // the key's length
}

const (
	prefixBytes = 7
	continues   = prefixBytes + 1

	maxDigitBits = 11
	// Groups of at most this many entries are sorted by insertion.
	smallGroup = 20
)

// loadPrefix may read up to eight bytes past the key.
func (e *entry) loadPrefix(data []byte, depth uint32) {
	word, left := binary.BigEndian.Uint64(data[e.key+depth:]), min(e.size-depth, continues)
	kept := ^(^uint64(0) >> (8 * min(left, prefixBytes) & 63))
	e.prefix = word&kept | uint64(left)
}

// span is a group of entries whose keys agree before depth, and whose prefixes
// were loaded from there.
type span struct{ from, to, depth uint32 }

// radix is a stable most-significant-digit radix sort. Its work list stands in
// for recursion, whose depth would grow with the length of keys.
type radix struct {
	data           []byte
	entries, spare []entry
	work           []span
	counts         [1 << maxDigitBits]uint32
}

// sort sorts entries whose prefixes are loaded for depth 0.
func (r *radix) sort(data []byte, entries, spare []entry) {
	r.data, r.entries, r.spare = data, entries, spare
	r.work = append(r.work[:0], span{to: uint32(len(entries))})
	for len(r.work) > 0 {
		s := r.work[len(r.work)-1]
		r.work = r.work[:len(r.work)-1]
		if group := entries[s.from:s.to]; len(group) <= smallGroup {
			r.insert(group, group, s.depth)
		} else {
			r.split(s)
		}
	}
}

func (r *radix) split(s span) {
	group := r.entries[s.from:s.to]
	var differing uint64
	for i := range group {
		differing |= group[i].prefix ^ group[0].prefix
	}
	for differing == 0 {
		if byte(group[0].prefix) != continues {
			return // the keys are equal
		}
		s.depth += prefixBytes
		for i := range group {
			group[i].loadPrefix(r.data, s.depth)
			differing |= group[i].prefix ^ group[0].prefix
		}
	}
	width := min(bits.Len(uint(len(group)))+1, maxDigitBits)
	ends := r.scatter(group, uint(max(bits.Len64(differing)-width, 0)), width)
	r.gather(s, ends)
}

// scatter copies a group to the spare entries by one digit, and returns where
// each digit's entries end.
func (r *radix) scatter(group []entry, shift uint, width int) []uint32 {
	const all = 1<<maxDigitBits - 1
	counts, mask, spare := &r.counts, uint64(1)<<width-1, r.spare
	clear(counts[:mask+1])
	for i := range group {
		counts[group[i].prefix>>(shift&63)&mask&all]++
	}
	var sum uint32
	for digit, count := range counts[:mask+1] {
		counts[digit] = sum
		sum += count
	}
	for _, e := range group {
		digit := e.prefix >> (shift & 63) & mask & all
		spare[counts[digit]] = e
		counts[digit]++
	}
	return counts[:mask+1]
}

// gather brings scattered entries back. Large groups are put off, and each
// stretch of small ones is finished by one insertion sort.
func (r *radix) gather(s span, ends []uint32) {
	group := r.entries[s.from:s.to]
	var done, start uint32
	for _, end := range ends {
		if end-start > smallGroup {
			r.insert(group[done:start], r.spare[done:start], s.depth)
			copy(group[start:end], r.spare[start:end])
			r.work = append(r.work, span{s.from + start, s.from + end, s.depth})
			done = end
		}
		start = end
	}
	r.insert(group[done:], r.spare[done:len(group)], s.depth)
}

// insert sorts src into dst, which may be the same.
func (r *radix) insert(dst, src []entry, depth uint32) {
	for i, e := range src {
		for ; i > 0; i-- {
			before := dst[i-1]
			if before.prefix < e.prefix || before.prefix == e.prefix && !r.tailIsLess(e, before, depth) {
				break
			}
			dst[i] = before
		}
		dst[i] = e
	}
}

// tailIsLess compares two keys whose prefixes are equal.
func (r *radix) tailIsLess(a, b entry, depth uint32) bool {
	depth += prefixBytes
	return byte(a.prefix) == continues &&
		bytes.Compare(r.data[a.key+depth:a.key+a.size], r.data[b.key+depth:b.key+b.size]) < 0
}
