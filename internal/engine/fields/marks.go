package fields

import (
	"encoding/binary"

	"github.com/mrmesh/mrnode/internal/base/memory"
)

const eachByte = 0x0101010101010101

// Marks returns a bit for each of up to 64 bytes of text, starting at from, whose
// XOR with c is at most slack, which must be below 128. It tests eight at once:
// byte by byte, a branch would mispredict for nearly every one that it found.
func Marks(text string, from int, c, slack byte) (marks uint64) {
	b, pattern, bias := memory.Bytes(text), uint64(c)*eachByte, uint64(0x7f-slack)*eachByte
	eight := func(b []byte) uint64 {
		x := binary.LittleEndian.Uint64(b) ^ pattern
		return (^(x&(0x7f*eachByte) + bias | x) & (0x80 * eachByte)) * 0x0002040810204081 >> 56
	}
	if len(b) < 8 {
		padded := [8]byte{}
		copy(padded[:], b)
		return eight(padded[:]) & (1<<len(b) - 1) >> uint(from)
	}
	// The window is the last 64 bytes if fewer are left, and its last word may overlap.
	start := max(min(from, len(b)-64), 0)
	b = b[start:min(start+64, len(b))]
	last := len(b) - 8
	marks = eight(b[last:]) << (last & 63)
	if len(b) >= 56 {
		w := (*[56]byte)(b)
		marks |= eight(w[:]) | eight(w[8:])<<8 | eight(w[16:])<<16 | eight(w[24:])<<24 | eight(w[32:])<<32 | eight(w[40:])<<40 | eight(w[48:])<<48
	} else {
		for at := 0; at < last; at += 8 {
			marks |= eight(b[at:at+8]) << (at & 63)
		}
	}
	return marks >> uint(from-start)
}
