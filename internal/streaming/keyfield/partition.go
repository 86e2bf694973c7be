package keyfield

import (
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// TextPartition returns the one of n partitions that Hadoop's HashPartitioner
// gives to a Text key.
func TextPartition(key string, n int) int { return partitionOf(hashBytes(1, key), n) }

// Partition returns the one of n partitions that Hadoop's
// KeyFieldBasedPartitioner gives to key. It allocates only for a key that is
// not UTF-8.
func (f *Fields) Partition(key string, n int) int {
	key = asJavaDecodes(key)
	if len(f.Specs) == 0 {
		return partitionOf(hashUTF16(key), n)
	}
	var hash int32
	for i := range f.Specs {
		part, _ := f.cut(key, &f.Specs[i])
		hash = hashBytes(hash, part)
	}
	return partitionOf(hash, n)
}

func partitionOf(hash int32, n int) int { return int(uint32(hash&math.MaxInt32) % uint32(n)) }

// hashBytes takes bytes as signed, as Java does.
func hashBytes(hash int32, text string) int32 {
	for i := range len(text) {
		hash = 31*hash + int32(int8(text[i]))
	}
	return hash
}

// hashUTF16 is Java's String.hashCode.
func hashUTF16(text string) (hash int32) {
	for _, r := range text {
		if utf16.RuneLen(r) == 2 {
			high, low := utf16.EncodeRune(r)
			hash, r = 31*hash+high, low
		}
		hash = 31*hash + r
	}
	return hash
}

// asJavaDecodes replaces what is not UTF-8. Java gives one U+FFFD for each
// broken sequence, where Go gives one for each byte or for each run of them.
func asJavaDecodes(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var decoded strings.Builder
	decoded.Grow(2 * len(text))
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			size = brokenLength(text)
		}
		decoded.WriteRune(r)
		text = text[size:]
	}
	return decoded.String()
}

// brokenLength measures the broken sequence that text starts with: the longest
// prefix of a character, or an encoded surrogate.
func brokenLength(text string) int {
	if len(text) < 2 || utf8.RuneStart(text[1]) {
		return 1
	}
	if surrogate := text[0] == 0xed; !surrogate && utf8.FullRuneInString(text[:2]) {
		return 1
	}
	if len(text) < 3 || utf8.RuneStart(text[2]) {
		return 2
	}
	return 3
}
