package csvio

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/engine/fields"
	"github.com/mrmesh/mrnode/internal/plan"
)

// maxColumns bounds the memory that a row of empty cells takes.
const maxColumns = 1 << 16

var (
	errUnclosed = errors.New("a quote opens a cell, and none closes it")
	errTooLong  = fmt.Errorf("the row is longer than the limit of %d MiB; is a closing quote missing?", plan.MaxRecord>>20)
)

// row parts the lines of one row into cells.
type row struct {
	separator            byte
	keepSpaces, noQuotes bool

	cells []string
	count int // of cells, including those past maxColumns
	// open says that the latest line ended inside quotes.
	open    bool
	size    int
	partial []byte // the quoted cell so far
	arena   memory.Arena
}

// add takes the first line of a row or, if the row is open, its next line.
func (r *row) add(line string) (err error) {
	if r.open {
		r.partial = append(r.partial, '\n')
	} else {
		r.cells, r.count, r.size = r.cells[:0], 0, -1
	}
	if r.size += 1 + len(line); r.size > plan.MaxRecord {
		return errTooLong
	}
	// Plain cells are not searched for quotes one by one.
	afterQuote := -1 // how much of the line starts with its next quote, once known
	for more := true; more; {
		if !r.open {
			if rest := r.skipPadding(line); rest != "" && rest[0] == '"' && !r.noQuotes {
				r.open, line = true, rest[1:]
			}
		}
		if r.open {
			if line, more, err = r.addQuoted(line); err != nil {
				return err
			}
			continue
		}
		if afterQuote < 0 || afterQuote > len(line) {
			if afterQuote = 0; !r.noQuotes {
				afterQuote = lengthFromQuote(line)
			}
		}
		var cell string
		if cell, line, more = cut(line, r.separator); afterQuote > len(line) {
			return fmt.Errorf("cell %d, %s, has a quote but is not in quotes; "+
				"quote the cell and double the quote, or read with mr.NoQuotes", r.count+1, fields.Quote(cell))
		}
		r.push(r.trim(cell))
	}
	return nil
}

func lengthFromQuote(line string) int {
	if at := strings.IndexByte(line, '"'); at >= 0 {
		return len(line) - at
	}
	return 0
}

// addQuoted reads on in a quoted cell, and returns what follows its separator.
func (r *row) addQuoted(line string) (rest string, more bool, err error) {
	text, rest, closed := cut(line, '"')
	for closed && rest != "" && rest[0] == '"' {
		r.partial = append(append(r.partial, text...), '"')
		text, rest, closed = cut(rest[1:], '"')
	}
	if !closed {
		r.partial = append(r.partial, text...)
		return "", false, nil
	}
	if len(r.partial) > 0 {
		r.partial = append(r.partial, text...)
		text, r.partial = memory.String(r.arena.Copy(r.partial)), r.partial[:0]
	}
	r.open = false
	r.push(text)
	if rest = r.skipPadding(rest); rest == "" {
		return "", false, nil
	}
	if rest[0] != r.separator {
		return "", false, fmt.Errorf("cell %d goes on after its closing quote, with %s; "+
			"a quote in a cell must be doubled, and every quoted cell closed", r.count, fields.Quote(rest))
	}
	return rest[1:], true, nil
}

func (r *row) push(cell string) {
	if r.count++; r.count <= maxColumns {
		r.cells = append(r.cells, cell)
	}
}

// abandon forgets a row that is broken.
func (r *row) abandon() { r.open, r.partial = false, r.partial[:0] }

func (r *row) skipPadding(text string) string {
	for text != "" && text[0] <= ' ' && (text[0] == ' ' || text[0] == '\t' && r.separator != '\t') {
		text = text[1:]
	}
	return text
}

func (r *row) trim(cell string) string {
	// White space starts and ends with bytes outside the range of visible ASCII.
	if cell == "" || cell[0]-'!' <= '~'-'!' && cell[len(cell)-1]-'!' <= '~'-'!' || r.keepSpaces {
		return cell
	}
	return strings.TrimSpace(cell)
}

// isBlank reports whether a line has nothing but separators and spaces.
func (r *row) isBlank(line string) bool {
	for i := range len(line) {
		if c := line[i]; c != r.separator && c != ' ' && c != '\t' {
			return false
		}
	}
	return true
}

func cut(text string, c byte) (before, after string, found bool) {
	if at := strings.IndexByte(text, c); at >= 0 {
		return text[:at], text[at+1:], true
	}
	return text, "", false
}
