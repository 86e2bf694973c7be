package jsonl

import (
	"encoding/binary"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/memory"
)

// lead is the text from a brace or comma to the colon after a key. Most lines have
// the keys of the one before, in its order, so comparing saves parsing and a search.
type lead struct {
	text  [32]byte
	size  int
	masks [2]uint64 // of the text's first two words
	child *member
}

const maxLeads = 256

func (l *lead) isAt(text string, at int) bool {
	if l.size > 16 || at+16 > len(text) {
		return at+l.size <= len(text) && text[at:at+l.size] == string(l.text[:l.size])
	}
	got := memory.Bytes(text)[at : at+16]
	return (word(got)^word(l.text[:]))&l.masks[0]|(word(got[8:])^word(l.text[8:]))&l.masks[1] == 0
}

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

// readLead reads from a brace or comma to the value of an object's nth member.
func readLead(text string, start int, m *member, n int) (at int, child *member) {
	if at = skipSpace(text, start+1); byteAt(text, at) != '"' {
		return giveUp, nil
	}
	end, plain := skipString(text, at)
	if m != nil && plain {
		child = m.find(text[at+1 : end-1])
	} else if m != nil && !isForeign(text, at, end) {
		return giveUp, nil
	}
	if at = skipSpace(text, end); byteAt(text, at) != ':' {
		return giveUp, nil
	}
	if m != nil && n < maxLeads {
		m.remember(n, text[start:at+1], child)
	}
	return skipSpace(text, at+1), child
}

func (m *member) remember(n int, text string, child *member) {
	if n == len(m.leads) {
		m.leads = append(m.leads, lead{})
	}
	l := &m.leads[n]
	if len(text) > len(l.text) {
		text = "?" // which no lead starts with
	}
	l.size, l.child = copy(l.text[:], text), child
	l.masks = [2]uint64{1<<(8*uint(l.size)) - 1, 1<<(8*uint(max(l.size-8, 0))) - 1}
}

// isForeign reports whether a key that is not plain cannot match an ASCII name:
// it has no escape, and neither of the letters that fold to ASCII ones.
func isForeign(text string, at, end int) bool {
	return end < giveUp && !strings.ContainsAny(text[at:end], "\\\u017f\u212a")
}
