package mr

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"strconv"
	"strings"

	"github.com/mrmesh/mrnode/internal/engine/fields"
	"github.com/mrmesh/mrnode/internal/engine/memory"
)

// Words yields the pieces of text between ASCII white space. It is several times
// as fast as [strings.FieldsSeq], which also splits at Unicode spaces.
func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := -1 // of a word that began in an earlier block
		for block := 0; block <= len(text); block += 64 {
			starts, ends := wordEdges(text, block, start >= 0)
			for ; ends != 0; ends &= ends - 1 {
				if start < 0 {
					start = block + bits.TrailingZeros64(starts)
					starts &= starts - 1
				}
				if !yield(text[start : block+bits.TrailingZeros64(ends)]) {
					return
				}
				start = -1
			}
			if starts != 0 {
				start = block + bits.TrailingZeros64(starts)
			}
		}
	}
}

// wordEdges marks where words start and end in the 64 bytes from block. Testing
// byte by byte would mispredict a branch for nearly every word.
func wordEdges(text string, block int, inWord bool) (starts, ends uint64) {
	b := memory.Bytes(text)
	size := min(len(b)-block, 64)
	var letters uint64
	at := 0
	for ; at+8 <= size; at += 8 {
		letters |= nonSpaces(binary.LittleEndian.Uint64(b[block+at:])) << (at & 63)
	}
	if left := size - at; left > 0 && len(b) >= 8 {
		letters |= nonSpaces(binary.LittleEndian.Uint64(b[len(b)-8:])) >> (8 - left) << at
	} else if left > 0 {
		padded := [8]byte{' ', ' ', ' ', ' ', ' ', ' ', ' ', ' '}
		copy(padded[:], b)
		letters = nonSpaces(binary.LittleEndian.Uint64(padded[:]))
	}
	afterLetter := letters << 1
	if inWord {
		afterLetter |= 1
	}
	return letters &^ afterLetter, afterLetter &^ letters
}

// nonSpaces returns a bit for each of eight bytes that is not ASCII white space.
func nonSpaces(x uint64) uint64 {
	const each = 0x0101010101010101
	// In the top bit of each byte.
	ascii := x & (0x7f * each)
	notBlank := (ascii ^ ' '*each) + 0x7f*each
	control := (ascii + (0x80-'\t')*each) &^ (ascii + (0x7f-'\r')*each)
	return ((notBlank&^control | x) & (0x80 * each)) * 0x0002040810204081 >> 56
}

// Fields sets the strings to the first fields of a line, skipping those whose
// pointer is nil. It knows nothing of quotes. Too few fields are an error, and
// further ones are ignored.
//
//	var ip, cents string
//	err := mr.Fields(line, ',', &ip, nil, nil, &cents)
func Fields(line string, separator byte, into ...*string) error {
	start, marks := 0, earlyMarks(line, separator)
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

// earlyMarks returns a bit for each c in the first 64 bytes of a line of eight or
// more. That costs less than a search for each field, which must wait for the last.
func earlyMarks(line string, c byte) (marks uint64) {
	const each = 0x0101010101010101
	b, pattern := memory.Bytes(line), uint64(c)*each
	if len(b) < 8 {
		return 0
	}
	last := min(len(b), 64) - 8
	equal := func(at int) uint64 {
		x := binary.LittleEndian.Uint64(b[at:at+8]) ^ pattern
		return (^((x&(0x7f*each) + 0x7f*each) | x) & (0x80 * each)) * 0x0002040810204081 >> 56 << (at & 63)
	}
	if last >= 48 {
		return equal(0) | equal(8) | equal(16) | equal(24) | equal(32) | equal(40) | equal(48) | equal(last)
	}
	for at := 0; at < last; at += 8 {
		marks |= equal(at)
	}
	return marks | equal(last)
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
