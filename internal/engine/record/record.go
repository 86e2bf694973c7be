// Package record owns the framing of encoded records, which is the same in
// memory, in spills and in shuffle files: the key's length as a uvarint, the
// key, the value's length and the value.
package record

import (
	"encoding/binary"
	"math/bits"
)

// Size returns the size of a record whose key and value have these lengths.
func Size(key, value int) int {
	if key|value < 0x80 {
		return key + value + 2
	}
	return lengthSize(key) + key + lengthSize(value) + value
}

func lengthSize(n int) int { return (bits.Len(uint(n)|1) + 6) / 7 }

// Put writes a record at the start of dst, which must have room for it. It may
// overwrite the rest of dst.
func Put(dst, key, value []byte) {
	if len(key)|len(value) >= 0x80 {
		copy(dst[PutHead(dst, key, len(value)):], value)
		return
	}
	dst[0], dst[1+len(key)] = byte(len(key)), byte(len(value))
	// Moving whole words needs no call, and no branches on the length.
	le := binary.LittleEndian
	if n := len(key); n >= 8 && n <= 16 {
		le.PutUint64(dst[1:], le.Uint64(key))
		le.PutUint64(dst[n-7:], le.Uint64(key[n-8:]))
	} else {
		copy(dst[1:], key)
	}
	if dst = dst[2+len(key):]; len(value) <= 8 && cap(value) >= 8 && len(dst) >= 8 {
		le.PutUint64(dst, le.Uint64(value[:8]))
	} else if len(value) > 0 {
		copy(dst, value)
	}
}

// PutHead writes all of a record but its value, and returns where that goes.
func PutHead(dst, key []byte, valueSize int) int {
	at := binary.PutUvarint(dst, uint64(len(key)))
	at += copy(dst[at:], key)
	return at + binary.PutUvarint(dst[at:], uint64(valueSize))
}

// Field returns where the key or value whose length is at data[at] starts and
// ends. The data must be well formed.
func Field(data []byte, at int) (start, end int) {
	if size := data[at]; size < 0x80 {
		return at + 1, at + 1 + int(size)
	}
	size := 0
	for shift := 0; ; shift += 7 {
		b := data[at]
		at++
		size |= int(b&0x7f) << (shift & 63)
		if b < 0x80 {
			return at, at + size
		}
	}
}

// Next splits well-formed data into its first record and the rest.
func Next(data []byte) (key, value, rest []byte) {
	keyStart, keyEnd := Field(data, 0)
	start, end := Field(data, keyEnd)
	return data[keyStart:keyEnd], data[start:end], data[end:]
}

// Count returns how many records data holds, or -1 if it is not well formed.
func Count(data []byte) int {
	fields, at := 0, 0
	for ; at < len(data); fields++ {
		if size := data[at]; size < 0x80 {
			at += 1 + int(size)
			continue
		}
		size, n := binary.Uvarint(data[at:])
		if n <= 0 || size > uint64(len(data)) {
			return -1
		}
		at += n + int(size)
	}
	if at != len(data) || fields%2 != 0 {
		return -1
	}
	return fields / 2
}
