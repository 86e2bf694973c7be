package mr

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"strconv"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/engine/fields"
)

// Words yields the pieces of text between ASCII white space. It is several times
// as fast as [strings.FieldsSeq], which also splits at Unicode spaces.
func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for block := 0; block <= len(text); block += 64 {
			// The text's end is marked too.
			for marks := fields.Marks(text, block, 0, ' ') | 1<<uint(len(text)-block); marks != 0; marks &= marks - 1 {
				end := block + bits.TrailingZeros64(marks)
				if uint(end) < uint(len(text)) && !isSpace[text[end]] {
					continue
				}
				if uint(end) > uint(start) && !yield(text[start:end]) {
					return
				}
				start = end + 1
			}
		}
	}
}

var isSpace = [256]bool{'\t': true, '\n': true, '\v': true, '\f': true, '\r': true, ' ': true}

// Fields sets the strings to the first fields of a line, skipping those whose
// pointer is nil. It knows nothing of quotes. Too few fields are an error, and
// further ones are ignored.
//
//	var ip, cents string
//	err := mr.Fields(line, ',', &ip, nil, nil, &cents)
func Fields(line string, separator byte, into ...*string) error {
	start, marks := 0, fields.Marks(line, 0, separator, 0)
	for i, field := range into {
		end := bits.TrailingZeros64(marks)
		if marks != 0 {
			marks &= marks - 1
		} else if size := strings.IndexByte(line[start:], separator); size >= 0 {
			end = start + size
		} else if end = len(line); i+1 < len(into) {
			return fmt.Errorf("want %d fields parted by %q, but %s has %d", len(into), separator, fields.Quote(line), i+1)
		}
		if field != nil {
			*field = line[start:end]
		}
		start = end + 1
	}
	return nil
}

// Int parses a decimal integer with an optional sign. Spaces around it, as in
// fixed-width columns, are ignored.
func Int(text string) (int, error) {
	const safeDigits = strconv.IntSize * 9 / 32
	if len(text) == 0 || len(text) > safeDigits {
		return unusualInt(text)
	}
	digits, sign := text, 1
	if c := text[0]; (c-'+')&^2 == 0 && len(text) > 1 {
		digits, sign = text[1:], ','-int(c) // the comma lies between the two signs
	}
	if size := len(digits); size >= 4 && size <= 8 {
		if n, ok := fewDigits(memory.Bytes(digits)); ok {
			return sign * n, nil
		}
	}
	n := 0
	for i := range len(digits) {
		digit := digits[i] - '0'
		if digit > 9 {
			return unusualInt(text)
		}
		n = n*10 + int(digit)
	}
	return sign * n, nil
}

// fewDigits parses four to eight digits at once, in the lanes of one word.
func fewDigits(b []byte) (n int, ok bool) {
	const zeros, each = 0x30303030, 0x0101010101010101
	le := binary.LittleEndian
	x := uint64(le.Uint32(b)^zeros)<<(8*(8-len(b))&63) | uint64(le.Uint32(b[len(b)-4:])^zeros)<<32
	ok = (x+0x76*each|x)&(0x80*each) == 0
	x = x * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	x = x * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return int(x * (10000<<32 + 1) >> 32), ok
}

func unusualInt(text string) (int, error) {
	n, err := strconv.Atoi(strings.Trim(text, " "))
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%s is too large for an int", fields.Quote(text))
	case err != nil:
		return 0, fmt.Errorf("%s is not an integer", fields.Quote(text))
	}
	return n, nil
}
