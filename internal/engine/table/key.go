package table

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// key is a short key itself, padded with zeros and ending with its length plus
// one, or a long key's hash and place. An empty slot's hi is zero.
type key struct{ lo, hi uint64 }

const (
	maxShort = 15
	// long fills the last byte of a long key.
	long = 0xff << 56

	minPageSize = 4096
)

var le = binary.LittleEndian

// shortMasks keeps the first so many of sixteen bytes.
var shortMasks = func() (masks [maxShort + 1]key) {
	for n := range masks {
		masks[n] = key{lo: 1<<(8*n) - 1, hi: 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// loadsWhole reports whether b is a short key that starts sixteen bytes or more
// before the end of a page, so that reading past it cannot fault.
func loadsWhole(b []byte) bool {
	return uint(len(b)-1) < maxShort && uintptr(unsafe.Pointer(unsafe.SliceData(b)))%minPageSize <= minPageSize-16
}

// loadShort takes sixteen bytes and masks those past the key. Branching on the
// length instead would mispredict for most words of a text.
//
//go:nocheckptr
//go:norace
func loadShort(b []byte) key {
	words, mask := (*[2]uint64)(unsafe.Pointer(unsafe.SliceData(b))), &shortMasks[len(b)&maxShort]
	return key{lo: words[0] & mask.lo, hi: words[1]&mask.hi | uint64(len(b)+1)<<56}
}

// overreads says that the machine is little-endian, as loadShort assumes.
var overreads = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

func copyShort(b []byte) key {
	var padded [16]byte
	copy(padded[:], b)
	padded[maxShort] = byte(len(b) + 1)
	return key{lo: le.Uint64(padded[:]), hi: le.Uint64(padded[8:])}
}

func (k key) isLong() bool { return k.hi >= long }

// hash mixes best into its high bits, and ignores where a long key is kept.
func (k key) hash(seed uint64) uint64 {
	hi, lo := bits.Mul64(k.lo^0x9e3779b97f4a7c15, min(k.hi, long)^seed)
	return (hi ^ lo) * 0xd6e8feb86659fd93
}

// appendLong keeps a long key's bytes in store, and returns the key for them.
func appendLong(store, b []byte, hash uint64) ([]byte, key) {
	k := key{lo: hash, hi: long | uint64(len(store))}
	return append(le.AppendUint32(store, uint32(len(b))), b...), k
}

// longBytes returns what appendLong kept.
func (k key) longBytes(store []byte) []byte {
	store = store[k.hi&^long:]
	return store[4 : 4+le.Uint32(store)]
}

// touch loads the first three cache lines of a long key, and for any other those
// of the store, which must not be empty.
func (k key) touch(store []byte) uint64 {
	at, last := (k.hi^long)&-(k.hi>>63), uint64(len(store)-1)
	return uint64(store[at] + store[min(at+64, last)] + store[min(at+128, last)])
}

// bytes returns the key's bytes, from store or in buf.
func (k key) bytes(store []byte, buf *[16]byte) []byte {
	if k.isLong() {
		return k.longBytes(store)
	}
	le.PutUint64(buf[:], k.lo)
	le.PutUint64(buf[8:], k.hi)
	return buf[:k.hi>>56-1]
}
