package sorter

import (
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
	touched        byte
	counts         [1 << maxDigitBits]uint32
}

// sort sorts entries whose prefixes are loaded for depth 0.
func (r *radix) sort(data []byte, entries, spare []entry) {
	if len(entries) == 0 {
		return
	}
	r.data, r.entries, r.spare = data, entries, spare
	r.work = append(r.work[:0], span{to: uint32(len(entries))})
	for len(r.work) > 0 {
		s := r.work[len(r.work)-1]
		r.work = r.work[:len(r.work)-1]
		r.split(s)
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
		s.depth += r.shared(group, s.depth)
		for i := range group {
			group[i].loadPrefix(r.data, s.depth)
			differing |= group[i].prefix ^ group[0].prefix
		}
	}
	if len(group) <= smallGroup {
		r.insert(s, group)
		return
	}
	width := min(bits.Len(uint(len(group)))+1, maxDigitBits)
	ends := r.scatter(group, uint(max(bits.Len64(differing)-width, 0)), width)
	r.gather(s, ends)
}

// shared returns how many bytes from depth all the keys have in common, or zero
// if those are fewer than a prefix holds.
func (r *radix) shared(group []entry, depth uint32) uint32 {
	common := r.data[group[0].key+depth : group[0].key+group[0].size]
	for _, e := range group[1:] {
		if common = common[:CommonPrefix(common, r.data[e.key+depth:e.key+e.size])]; len(common) < prefixBytes {
			return 0
		}
	}
	return uint32(len(common))
}

// CommonPrefix returns how many bytes a and b both start with.
func CommonPrefix(a, b []byte) (n int) {
	size := min(len(a), len(b))
	for ; n+8 <= size; n += 8 {
		if x := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); x != 0 {
			return n + bits.TrailingZeros64(x)/8
		}
	}
	for n < size && a[n] == b[n] {
		n++
	}
	return n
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
// stretch of small ones gets one insertion sort.
func (r *radix) gather(s span, ends []uint32) {
	group := r.entries[s.from:s.to]
	var done, start uint32
	for _, end := range ends {
		if end-start > smallGroup {
			r.insert(span{s.from + done, s.from + start, s.depth}, r.spare[done:start])
			copy(group[start:end], r.spare[start:end])
			r.work = append(r.work, span{s.from + start, s.from + end, s.depth})
			done = end
		}
		start = end
	}
	r.insert(span{s.from + done, s.to, s.depth}, r.spare[done:len(group)])
}

// insert sorts src, which may be the span's own entries, into the span by
// prefix. Entries that tie are put off.
func (r *radix) insert(s span, src []entry) {
	dst := r.entries[s.from:s.to]
	for i, e := range src {
		for ; i > 0 && dst[i-1].prefix > e.prefix; i-- {
			dst[i] = dst[i-1]
		}
		dst[i] = e
	}
	r.touchTies(dst, s.depth)
	for start, end := 0, 1; end < len(dst); start, end = end, end+1 {
		prefix := dst[start].prefix
		for end < len(dst) && dst[end].prefix == prefix {
			end++
		}
		if end-start > 1 && byte(prefix) == continues {
			for i := start; i < end; i++ {
				dst[i].loadPrefix(r.data, s.depth+prefixBytes)
			}
			r.work = append(r.work, span{s.from + uint32(start), s.from + uint32(end), s.depth + prefixBytes})
		}
	}
}

// touchTies loads the keys of sorted entries that tie. With no branch between
// them, their cache misses overlap.
func (r *radix) touchTies(sorted []entry, depth uint32) {
	data, sum := r.data, r.touched
	for i := 1; i < len(sorted); i++ {
		differs := sorted[i].prefix ^ sorted[i-1].prefix
		tie := uint32((differs|-differs)>>63) - 1
		sum += data[(sorted[i-1].key+depth)&tie] + data[(sorted[i].key+depth)&tie]
	}
	r.touched = sum
}
