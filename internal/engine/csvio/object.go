package csvio

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/engine/fields"
)

// nameAll makes a header of every name in a row. A column without one is called
// by its number, as in "column3".
func nameAll(names []string) (header, error) {
	h, seen := header{width: len(names)}, map[string]bool{}
	var err error
	for i, name := range names {
		if name == "" {
			name = fmt.Sprint("column", i+1)
		} else {
			h.named, h.least = i+1, i+1
		}
		if seen[name] {
			err = fmt.Errorf("more than one column is named %s; the header has %s", fields.Quote(name), list(names))
		} else if !utf8.ValidString(name) {
			err = notUTF8(name)
		}
		seen[name] = true
		h.members = append(h.members, string(append(appendJSON(nil, name), ':')))
	}
	return h, err
}

// considerFirst takes the first row for the header. With no names to look for, a
// title above the header cannot be told from the header of one column.
func (s *headerSearch) considerFirst(g *guess, line string) {
	if strings.Trim(line, usualSeparators+`" `) == "" && g.start == s.place {
		return
	}
	h, err := nameAll(g.cells)
	switch later := s.found.named > 0 && g.start.Offset > s.found.last; {
	case h.named <= s.found.named:
	case later:
		s.doubt, s.missPlace = fmt.Errorf("this row has %d cells parted by %q, but the first row names one column; "+
			"remove that row if it is a title, or else state the separator", h.named, g.separator), g.start
	case s.miss != nil && s.missPlace.Offset < g.start.Offset:
		s.doubt = s.miss
	case g.count > maxColumns:
		s.doubt, s.missPlace = fmt.Errorf("the header has %d columns, and the limit is %d", g.count, maxColumns), g.start
	default:
		h.last, h.separator = s.place.Offset, g.separator
		if g.start == s.place && h.named > 1 {
			h.line = strings.Clone(line)
		}
		if s.found, s.doubt = h, err; err != nil {
			s.missPlace = g.start
		}
	}
}

func (r *Reader) fillObject(object *string) error {
	text := r.object[:0]
	text = append(text, '{')
	for i, cell := range r.row.cells {
		if i >= r.header.least && cell == "" {
			continue
		}
		if !utf8.ValidString(cell) {
			return RowError{notUTF8(cell)}
		}
		if len(text) > 1 {
			text = append(text, ',')
		}
		text = appendJSON(append(text, r.header.members[i]...), cell)
	}
	text = append(text, '}')
	r.object, *object = text, memory.String(text)
	return nil
}

func notUTF8(cell string) error {
	return fmt.Errorf("the cell %s is not UTF-8, which JSON needs; save the file as UTF-8", fields.Quote(cell))
}

// appendJSON quotes a string without the allocations of encoding/json.
func appendJSON(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c == '\n':
			dst = append(dst, `\n`...)
		case c < ' ':
			dst = fmt.Appendf(dst, `\u%04x`, c)
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
