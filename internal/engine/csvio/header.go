package csvio

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/engine/fields"
	"github.com/mrmesh/mrnode/internal/plan"
)

const (
	usualSeparators = ",;\t|"
	// A header must start within this many lines that are not blank.
	maxTitleLines = 50
	// A row that names only one column may be a title. This many more lines are
	// searched for a wider header.
	lookAhead = 10
)

// header says how the rows of one file fill a struct.
type header struct {
	// last is the offset of its last line, or -1 if the file has no header.
	last      int64
	line      string // its text, if a row like it can only be the header again
	separator byte
	width     int
	named     int // how many of its cells are not empty
	least     int // its width without empty cells at the end
	bindings  []binding
	members   []string // for objects, each cell's name as JSON
}

// binding ties a field to a cell.
type binding struct {
	column
	cell int
}

// bind matches the fields to a row of names. If it cannot, it says how many it
// did match.
func bind(columns []column, names []string) (h header, matched int, err error) {
	h.width = len(names)
	simple := make([]string, len(names))
	for i, name := range names {
		if simple[i] = simplify(name); name != "" {
			h.named, h.least = h.named+1, i+1
		}
	}
	for _, c := range columns {
		among, name := names, c.name
		if !slices.Contains(names, name) && simplify(name) != "" {
			among, name = simple, simplify(name)
		}
		switch at := slices.Index(among, name); {
		case at < 0 && !c.optional:
			err = cmp.Or(err, fmt.Errorf("no column is named %q; the header has %s", c.name, list(names)))
		case at < 0:
		case slices.Contains(among[at+1:], name):
			matched++
			err = cmp.Or(err, fmt.Errorf("more than one column is named %q; the header has %s", c.name, list(names)))
		default:
			matched++
			h.bindings = append(h.bindings, binding{c, at})
		}
	}
	if matched == 0 && err == nil {
		err = fmt.Errorf("no column is named %q, or after any other field; the header has %s", columns[0].name, list(names))
	}
	slices.SortStableFunc(h.bindings, func(a, b binding) int { return a.cell - b.cell })
	return h, matched, err
}

func list(names []string) string {
	const most = 30
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fields.Quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, "...")
	}
	return strings.Join(quoted, ", ")
}

// guess reads the start of a file as if it had one separator.
type guess struct {
	row
	start  Place // of the row
	widest int   // the most cells with text in any row so far
}

// headerSearch looks for the first row that names all the columns.
type headerSearch struct {
	*Reader
	guesses []guess
	found   header

	// The row that came nearest, for the message if none does.
	miss      error
	missPlace Place
	missScore int
	// doubt says why the first row cannot be taken for the header of objects.
	doubt error
}

// findHeader reads from the start of a file to its header, and perhaps further.
// A file with only blank lines has a header without bindings.
func (r *Reader) findHeader() (header, error) {
	s := headerSearch{Reader: r, found: header{last: -1}}
	s.tryOnly(usualSeparators)
	if r.options.Separator != 0 {
		s.tryOnly(string(r.options.Separator))
	}
	for left := maxTitleLines; left > 0 && s.doubt == nil && s.found.named < 2 && r.lines.Position() < plan.MaxHeader/2; {
		offset, line, ok := r.lines.NextBeyond()
		if !ok {
			break
		}
		if r.place = (Place{offset, r.lines.Count()}); s.takeHint(line) {
			continue
		}
		if s.add(line); strings.Trim(line, usualSeparators+" ") != "" {
			left--
		}
		if s.found.named > 0 {
			left = min(left, lookAhead)
		}
	}
	return s.result()
}

func (s *headerSearch) result() (header, error) {
	switch {
	case s.doubt != nil:
		s.place = s.missPlace
		return s.found, s.doubt
	case s.found.named > 0 || s.lines.Err() != nil:
		return s.found, s.lines.Err()
	case s.miss != nil:
		s.place = s.missPlace
		return s.found, s.miss
	case s.guesses[0].open:
		s.place = s.guesses[0].start
		return s.found, errUnclosed
	case s.lines.Position() >= plan.MaxHeader/2:
		return s.found, fmt.Errorf("the first %d KiB have no header", plan.MaxHeader>>11)
	}
	s.found.separator = s.guesses[0].separator
	return s.found, nil
}

func (s *headerSearch) tryOnly(separators string) {
	s.guesses = make([]guess, len(separators))
	for i := range s.guesses {
		s.guesses[i].row = row{separator: separators[i], noQuotes: s.options.NoQuotes}
	}
}

// takeHint obeys a first line such as "sep=;", as spreadsheets do.
func (s *headerSearch) takeHint(line string) bool {
	hint, found := strings.CutPrefix(strings.Trim(line, `"`), "sep=")
	if found = found && s.place.Line == 1 && len(hint) == 1 && isSeparator(hint[0]); found && s.options.Separator == 0 {
		s.tryOnly(hint)
	}
	return found
}

func (s *headerSearch) add(line string) {
	for i := range s.guesses {
		g := &s.guesses[i]
		if !g.open {
			if g.isBlank(line) {
				continue
			}
			g.start = s.place
		}
		if err := g.add(line); err != nil {
			g.abandon()
			s.missed(g, 0, err)
		} else if !g.open && s.objects {
			s.considerFirst(g, line)
		} else if !g.open {
			s.consider(g, line)
		}
	}
}

func (s *headerSearch) consider(g *guess, line string) {
	h, matched, err := bind(s.columns, g.cells)
	switch {
	case err != nil:
	case g.count > maxColumns:
		err = fmt.Errorf("the header has %d columns, and the limit is %d", g.count, maxColumns)
	case g.widest >= max(h.named, 2):
		err = fmt.Errorf("this is the header, but a row above it has %d cells, and so may be data; remove that row", g.widest)
	case h.named > s.found.named, h.named == s.found.named && s.found.last == s.place.Offset && h.width > s.found.width:
		h.last, h.separator = s.place.Offset, g.separator
		if g.start == s.place && h.named > 1 {
			h.line = strings.Clone(line)
		}
		s.found = h
	}
	if g.widest = max(g.widest, h.named); err != nil {
		s.missed(g, matched*(maxColumns+1)+h.named, err)
	}
}

func (s *headerSearch) missed(g *guess, score int, err error) {
	if s.miss == nil || score > s.missScore {
		s.miss, s.missPlace, s.missScore = err, g.start, score
	}
}
