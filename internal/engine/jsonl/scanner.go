package jsonl

import (
	"encoding/binary"
	"math/bits"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/mrmesh/mrnode/internal/base/memory"
)

const (
	// giveUp is a position past the end of any text, so that it passes through
	// all later steps.
	giveUp   = 1 << 30
	maxDepth = 100
)

// scanner is the short cut. Its functions take a position in the text, and
// return the one after what they have read. They accept only valid JSON.
type scanner struct {
	// seen is the set of the root's members that had a value other than null.
	seen      uint64
	unescaped []byte
	arena     memory.Arena
}

func (s *scanner) document(text string, root *member, record unsafe.Pointer) bool {
	at := skipSpace(text, 0)
	s.seen = 0
	return byteAt(text, at) == '{' && skipSpace(text, s.object(text, at, root, record, 0)) == len(text)
}

func byteAt(text string, at int) byte {
	if uint(at) < uint(len(text)) {
		return text[at]
	}
	return 0
}

func skipSpace(text string, at int) int {
	for uint(at) < uint(len(text)) && text[at] <= ' ' && (text[at] == ' ' || text[at] == '\t') {
		at++
	}
	return at
}

// object fills the members of m, or only checks the object if m is nil.
func (s *scanner) object(text string, at int, m *member, record unsafe.Pointer, depth int) int {
	if end := skipSpace(text, at+1); byteAt(text, end) == '}' {
		return end + 1
	}
	for n := 0; ; n++ {
		var child *member
		if m != nil && n < len(m.leads) && m.leads[n].isAt(text, at) {
			at, child = skipSpace(text, at+m.leads[n].size), m.leads[n].child
		} else {
			at, child = readLead(text, at, m, n)
		}
		switch {
		case child != nil:
			if depth == 0 && byteAt(text, at) != 'n' {
				s.seen |= child.bit
			}
			at = s.fill(text, at, child, record, depth)
		case byteAt(text, at) == '"':
			at, _ = skipString(text, at)
		default:
			at = s.skip(text, at, depth)
		}
		if at = skipSpace(text, at); byteAt(text, at) == '}' {
			return at + 1
		} else if byteAt(text, at) != ',' {
			return giveUp
		}
	}
}

func (s *scanner) skip(text string, at, depth int) int {
	switch c := byteAt(text, at); {
	case c == '"':
		end, _ := skipString(text, at)
		return end
	case c == '-' || c-'0' <= 9:
		return skipNumber(text, at)
	case depth > maxDepth || c == 0:
		return giveUp
	case c == '{':
		return s.object(text, at, nil, nil, depth+1)
	case c == '[':
		return s.array(text, at, nil, nil, depth+1)
	}
	for _, word := range [...]string{"true", "false", "null"} {
		if strings.HasPrefix(text[at:], word) {
			return at + len(word)
		}
	}
	return giveUp
}

// array fills the slice m, or only checks the array if m is nil.
func (s *scanner) array(text string, at int, m *member, record unsafe.Pointer, depth int) int {
	var slice reflect.Value
	if m != nil {
		slice = reflect.NewAt(m.Type, m.In(record)).Elem()
		slice.Grow(4)
	}
	if at = skipSpace(text, at+1); byteAt(text, at) == ']' {
		return at + 1
	}
	for n := 0; ; n++ {
		if m == nil {
			at = s.skip(text, at, depth)
		} else {
			slice.Grow(1)
			slice.SetLen(n + 1)
			at = s.fill(text, at, m.element, unsafe.Add(slice.UnsafePointer(), uintptr(n)*m.element.Type.Size()), depth)
		}
		if at = skipSpace(text, at); byteAt(text, at) == ']' {
			return at + 1
		} else if byteAt(text, at) != ',' {
			return giveUp
		}
		at = skipSpace(text, at+1)
	}
}

func skipNumber(text string, at int) int {
	if text[at] == '-' {
		at++
	}
	if byteAt(text, at) == '0' {
		at++
	} else {
		at = skipDigits(text, at)
	}
	if byteAt(text, at) == '.' {
		at = skipDigits(text, at+1)
	}
	if byteAt(text, at)|0x20 == 'e' {
		if at++; byteAt(text, at) == '+' || byteAt(text, at) == '-' {
			at++
		}
		at = skipDigits(text, at)
	}
	return at
}

func skipDigits(text string, start int) int {
	at := start
	for byteAt(text, at)-'0' <= 9 {
		at++
	}
	if at == start {
		return giveUp
	}
	return at
}

// skipString also reports whether the string is ASCII without escapes.
func skipString(text string, start int) (end int, plain bool) {
	at := nextSpecial(text, start+1)
	if byteAt(text, at) == '"' {
		return at + 1, true
	}
	return skipRestOfString(text, at), false
}

func skipRestOfString(text string, at int) int {
	for {
		size := 0
		switch c := byteAt(text, at); {
		case c == '"':
			return at + 1
		case c == '\\':
			_, size = escape(text[at:])
		case c >= utf8.RuneSelf:
			if _, size = utf8.DecodeRuneInString(text[at:]); size == 1 {
				return giveUp
			}
		}
		if size == 0 {
			return giveUp
		}
		if at += size; byteAt(text, at) < utf8.RuneSelf {
			at = nextSpecial(text, at)
		}
	}
}

// nextSpecial finds the next quote, backslash, control or byte beyond ASCII.
func nextSpecial(text string, at int) int {
	const each = 0x0101010101010101
	for ; at+8 <= len(text); at += 8 {
		// A borrow can mark a byte wrongly only after one that is marked rightly.
		x := binary.LittleEndian.Uint64([]byte(text[at : at+8]))
		if marks := (((x ^ '"'*each) - each) | ((x ^ '\\'*each) - each) | (x - ' '*each) | x) & (0x80 * each); marks != 0 {
			return at + bits.TrailingZeros64(marks)/8
		}
	}
	for at < len(text) && text[at]-' ' < 0x80-' ' && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

// escape decodes the escape that text starts with. Its size is zero if it is invalid.
func escape(text string) (r rune, size int) {
	if i := strings.IndexByte(`"\/bfnrt`, byteAt(text, 1)); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2
	}
	if len(text) < 6 || text[:2] != `\u` {
		return 0, 0
	}
	code, err := strconv.ParseUint(text[2:6], 16, 16)
	if err != nil {
		return 0, 0
	}
	return rune(code), 6
}

// unescape decodes the inside of a string that skipString has checked.
func (s *scanner) unescape(text string) string {
	at := strings.IndexByte(text, '\\')
	if at < 0 {
		return text
	}
	out := s.unescaped[:0]
	for ; at >= 0; at = strings.IndexByte(text, '\\') {
		r, size := escape(text[at:])
		if rest := text[at+size:]; utf16.IsSurrogate(r) && strings.HasPrefix(rest, `\u`) {
			low, more := escape(rest)
			if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
				size += more
			}
		}
		out, text = utf8.AppendRune(append(out, text[:at]...), r), text[at+size:]
	}
	out = append(out, text...)
	s.unescaped = out
	return memory.String(s.arena.Copy(out))
}
