package codec

import (
	"encoding/binary"
	"math/bits"
)

// As a value, an integer takes a byte for every seven bits, like a varint. But its
// length is all in its first byte, as the place of the lowest set bit, so neither
// end branches on it. A first byte of zero is followed by all 64 bits.
const maxNumberSize = 9

var le = binary.LittleEndian

func zigzag(x int64) uint64   { return uint64(x<<1 ^ x>>63) }
func unzigzag(x uint64) int64 { return int64(x>>1) ^ -int64(x&1) }

// putNumber returns the part of room that holds x.
func putNumber(room *[maxNumberSize]byte, x uint64) []byte {
	more := uint(bits.Len64(x|1)-1) * 37 >> 8 // divided by 7
	if more >= 8 {
		room[0] = 0
		le.PutUint64(room[1:], x)
		return room[:]
	}
	le.PutUint64(room[:], (x<<1|1)<<more)
	return room[:more+1]
}

func appendNumber(dst []byte, x uint64) []byte {
	at := len(dst)
	dst = append(dst, make([]byte, maxNumberSize)...)
	return dst[:at+len(putNumber((*[maxNumberSize]byte)(dst[at:]), x))]
}

// parseNumber returns the number that src starts with, and its size.
func parseNumber(src []byte) (x uint64, size int) {
	if src[0] == 0 {
		return le.Uint64(src[1:]), maxNumberSize
	}
	size = bits.TrailingZeros8(src[0]) + 1
	if cap(src) >= 8 {
		x = le.Uint64(src[:8])
	} else {
		for i, b := range src[:size] {
			x |= uint64(b) << (8 * i & 63)
		}
	}
	return x << ((64 - 8*size) & 63) >> ((64 - 7*size) & 63), size
}
