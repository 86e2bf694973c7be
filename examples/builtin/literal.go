package builtin

import (
	"encoding/binary"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// literal is text to be found in a line, perhaps in either case of its ASCII letters.
type literal struct {
	text    string
	anyCase bool
}

// requiredLiteral returns the longest that every match contains, which may be empty.
func requiredLiteral(re *syntax.Regexp) (longest literal) {
	consider := func(l literal) {
		if len(l.text) > len(longest.text) {
			longest = l
		}
	}
	switch re.Op {
	case syntax.OpLiteral:
		anyCase := re.Flags&syntax.FoldCase != 0
		// U+FFFD also matches any byte that is not UTF-8, and K and S have a third form.
		hasOtherBytes := func(r rune) bool {
			return r == utf8.RuneError || anyCase && (r >= utf8.RuneSelf || strings.ContainsRune("kKsS", r))
		}
		for text := range strings.FieldsFuncSeq(string(re.Rune), hasOtherBytes) {
			consider(literal{text, anyCase})
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range re.Sub {
			consider(requiredLiteral(part))
		}
	default:
	}
	return longest
}

const eachByte = 0x0101010101010101

// sieve looks for a literal's first, middle and last bytes, at eight places at once.
// Unlike strings.Contains, it is not slowed by a first byte that is common.
type sieve struct {
	size                int
	first, middle, last uint64
	ignored             uint64 // bits
}

func newSieve(l literal) *sieve {
	s := &sieve{size: len(l.text)}
	if l.anyCase {
		s.ignored = ('a' - 'A') * eachByte
	}
	if s.size > 0 {
		spread := func(at int) uint64 { return uint64(l.text[at]) * eachByte }
		s.first, s.middle, s.last = spread(0), spread(s.size/2), spread(s.size-1)
	}
	return s
}

// passes reports whether the line may hold the literal.
func (s *sieve) passes(line string) bool {
	end := len(line) - s.size - 7
	if s.size == 0 || end < 0 {
		return len(line) >= s.size
	}
	word := func(at int) uint64 { return binary.LittleEndian.Uint64([]byte(line[at : at+8])) }
	first, middle, last, counted, toMiddle, toLast := s.first, s.middle, s.last, ^s.ignored, s.size/2, s.size-1
	for at := 0; ; at = min(at+8, end) {
		differs := ((word(at) ^ first) | (word(at+toMiddle) ^ middle) | (word(at+toLast) ^ last)) & counted
		if (differs-eachByte)&^differs&(0x80*eachByte) != 0 {
			return true
		}
		if at == end {
			return false
		}
	}
}
