package fields

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

// AppendInt appends x in decimal. It works out up to eight digits at once, in the
// lanes of one word, and so does not branch on how many there are.
func AppendInt(dst []byte, x int64) []byte {
	n := uint64(x)
	if n >= 1e8 {
		return strconv.AppendInt(dst, x, 10)
	}
	fours := n/1e4 | n%1e4<<32
	high := fours * 10486 >> 20 & 0x0000007f0000007f // divided by 100
	twos := high | (fours-100*high)<<16
	high = twos * 103 >> 10 & 0x000f000f000f000f // divided by 10
	digits := high | (twos-10*high)<<8
	zeros := bits.TrailingZeros64(digits|1<<56) >> 3
	return binary.LittleEndian.AppendUint64(dst, (digits|0x3030303030303030)>>(8*zeros&63))[:len(dst)+8-zeros]
}
