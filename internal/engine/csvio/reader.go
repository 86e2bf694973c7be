package csvio

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unsafe"

	"github.com/mrmesh/mrnode/internal/engine/fields"
	"github.com/mrmesh/mrnode/internal/engine/lines"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Format is a struct type with the options to read it by.
type Format struct {
	options Options
	columns []column
	objects bool
	stated  header // if the options name the columns
}

// NewFormat returns the format that fills a struct of type t.
func NewFormat(t reflect.Type, options Options) (*Format, error) {
	if fields.Whole("", t).Kind != fields.Struct {
		return nil, fmt.Errorf("CSV is read into a struct, which %s is not", t)
	}
	columns, err := columnsOf("", t)
	if err = cmp.Or(err, checkDistinct(columns), options.check()); err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		return nil, fmt.Errorf("%s has no field to read a column into", t)
	}
	f := &Format{options: options, columns: columns}
	if options.Columns != nil {
		f.stated, _, err = bind(columns, options.Columns)
		f.stated.last, f.stated.separator = -1, cmp.Or(options.Separator, ',')
	}
	return f, err
}

// NewObjectFormat returns the format that turns each row into a string with a
// JSON object of all its cells. The string is valid until the next row.
func NewObjectFormat(options Options) (_ *Format, err error) {
	f := &Format{options: options, objects: true}
	if options.Columns != nil {
		f.stated, err = nameAll(options.Columns)
		f.stated.last, f.stated.separator = -1, cmp.Or(options.Separator, ',')
	}
	return f, cmp.Or(err, options.check())
}

// Place is where a row starts.
type Place struct {
	Offset int64
	// Line counts from the start of the split, or of the file for a header.
	Line int64
}

// RowError is a fault that spoils one row, and leaves the next where it is.
type RowError struct{ error }

// Reader reads the rows of one split after another. A split owns the rows whose
// first line it owns.
type Reader struct {
	*Format
	lines  *lines.Reader
	header header
	row    row
	place  Place
	digits []byte // a number without its marks
	object []byte
	// idle says that an earlier split is sure to fail on a stray quote, so that
	// what this one would make of its rows could only hide the cause.
	idle bool
}

// NewReader returns a reader that takes its lines from a reader without a delimiter.
func (f *Format) NewReader(from *lines.Reader) *Reader { return &Reader{Format: f, lines: from} }

// Place returns the start of the latest row, or of the one at fault.
func (r *Reader) Place() Place { return r.place }

// Start turns to a split, whose Before must come from Survey. Its errors are
// about the start of the file. For limit, see [lines.Reader.Start].
func (r *Reader) Start(split plan.Split, open lines.OpenFunc, limit int64) (err error) {
	r.header, r.place, r.idle = r.stated, Place{}, false
	started := false
	if r.options.Columns == nil {
		// The least of splits, so that little is fetched beyond the header.
		head := plan.Split{Path: split.Path, FileSize: split.FileSize, Length: min(split.FileSize, plan.HeadSize)}
		if split.Offset == 0 {
			head = split
		}
		r.lines.Start(head, open, limit)
		if r.header, err = r.findHeader(); err != nil {
			return err
		}
		started = split.Offset == 0 && r.lines.Offset() == r.header.last
	}
	if !started {
		r.lines.Start(split, open, limit)
	}
	r.row.abandon()
	r.row.separator, r.row.keepSpaces, r.row.noQuotes = r.header.separator, r.options.KeepSpaces, r.options.NoQuotes
	r.idle = split.Before >= straySeen || split.Before%2 == 1 && !r.leaveQuotes()
	return nil
}

// leaveQuotes passes over the end of a row that an earlier split owns, and
// reports whether it was sound.
func (r *Reader) leaveQuotes() bool {
	for r.row.open = true; r.row.open; {
		_, line, ok := r.lines.Next()
		r.row.cells, r.row.partial, r.row.size = r.row.cells[:0], r.row.partial[:0], 0
		if !ok || r.row.add(line) != nil {
			return false
		}
	}
	return true
}

// Next fills a zeroed struct from the next row, and reports whether there was
// one. It can go on after a RowError. For failures to read, see the line reader.
func (r *Reader) Next(record unsafe.Pointer) (bool, error) {
	for !r.idle {
		offset, line, ok := r.lines.Next()
		if !ok {
			break
		}
		if offset <= r.header.last || r.row.isBlank(line) || r.repeatsHeader(line) {
			continue
		}
		r.place = Place{offset, r.lines.Count()}
		if !r.objects && (r.options.NoQuotes || strings.IndexByte(line, '"') < 0) {
			return true, r.fillFromPlain(record, line)
		}
		if err := r.readQuoted(line); err != nil {
			return true, err
		}
		return true, r.fillFromCells(record)
	}
	return false, nil
}

// repeatsHeader recognises the seam in files that were joined end to end.
func (r *Reader) repeatsHeader(line string) bool {
	return strings.TrimPrefix(line, "\ufeff") == r.header.line
}

// fillFromPlain cuts out only the cells that are wanted.
func (r *Reader) fillFromPlain(record unsafe.Pointer, line string) error {
	separator := r.header.separator
	if err := r.checkWidth(1 + strings.Count(line, unsafe.String(&r.header.separator, 1))); err != nil {
		return err
	}
	var cell string
	next := 0
	for i := range r.header.bindings {
		b := &r.header.bindings[i]
		for ; next <= b.cell; next++ {
			cell, line, _ = cut(line, separator)
		}
		if err := r.set(b, record, r.row.trim(cell)); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) fillFromCells(record unsafe.Pointer) error {
	if err := r.checkWidth(r.row.count); err != nil {
		return err
	}
	if r.objects {
		return r.fillObject((*string)(record))
	}
	for i := range r.header.bindings {
		b := &r.header.bindings[i]
		if err := r.set(b, record, r.row.cells[b.cell]); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) checkWidth(cells int) error {
	if cells >= r.header.least && cells <= r.header.width {
		return nil
	}
	return r.widthError(cells)
}

func (r *Reader) widthError(cells int) error {
	hint := ""
	if cells > r.header.width {
		hint = "; a cell that holds one must be in quotes"
	}
	return RowError{fmt.Errorf("the header has %d cells parted by %q, but the row has %d%s",
		r.header.width, r.header.separator, cells, hint)}
}

// readQuoted parts the row that starts with line.
func (r *Reader) readQuoted(line string) error {
	err := r.row.add(line)
	if err != nil && strings.Count(line, `"`)%2 == 0 {
		r.row.abandon()
		return RowError{err}
	}
	for err == nil && r.row.open {
		_, line, ok := r.lines.NextBeyond()
		if !ok {
			return cmp.Or(r.lines.Err(), errUnclosed)
		}
		err = r.row.add(line)
	}
	if later := r.lines.Count() - r.place.Line; err != nil && later > 0 && !errors.Is(err, errTooLong) {
		return fmt.Errorf("a quoted cell runs on over %d line ends, and then %w", later, err)
	}
	return err
}

// FirstBrokenQuote reads a split, and returns the first fault that is no RowError.
func (r *Reader) FirstBrokenQuote() error {
	for {
		offset, line, ok := r.lines.Next()
		if !ok || r.options.NoQuotes {
			return nil
		}
		if offset <= r.header.last || strings.Count(line, `"`)%2 == 0 {
			continue
		}
		r.place = Place{offset, r.lines.Count()}
		if err := r.readQuoted(line); err != nil {
			return err
		}
	}
}
