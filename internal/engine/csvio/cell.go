package csvio

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/engine/fields"
)

var errEmpty = errors.New("is empty; make the field a pointer or tag it `csv:\",optional\"` to allow that")

func (r *Reader) set(b *binding, record unsafe.Pointer, cell string) error {
	if b.Kind == fields.String {
		*(*string)(b.In(record)) = cell
		return nil
	}
	if b.SetDigits(record, cell) {
		return nil
	}
	if err := r.parse(&b.column, record, cell); err != nil {
		return RowError{fmt.Errorf("column %q: %s %w", b.name, fields.Quote(cell), err)}
	}
	return nil
}

func (r *Reader) parse(c *column, record unsafe.Pointer, cell string) (err error) {
	p := c.In(record)
	switch {
	case cell == "" && (c.optional || c.Kind == fields.Pointer || c.Kind == fields.Bytes):
		return nil
	case cell == "" && c.Kind != fields.Text:
		return errEmpty
	}
	switch c.Kind {
	case fields.Int, fields.Uint, fields.Float:
		return r.parseNumber(c, record, cell)
	case fields.String:
		*(*string)(p) = cell
	case fields.Bytes:
		*(*[]byte)(p) = r.row.arena.Copy(memory.Bytes(cell))
	case fields.Bool:
		*(*bool)(p), err = parseBool(strings.TrimSpace(cell))
	case fields.Time:
		*(*time.Time)(p), err = parseTime(strings.TrimSpace(cell), c.layout)
	case fields.Pointer:
		target := reflect.New(c.target.Type).UnsafePointer()
		*(*unsafe.Pointer)(p) = target
		return r.parse(c.target, target, cell)
	default:
		if err := c.Addr(record).(encoding.TextUnmarshaler).UnmarshalText(r.row.arena.Copy(memory.Bytes(cell))); err != nil {
			return fmt.Errorf("is not a %s: %w", c.Type, err)
		}
	}
	return err
}

func (r *Reader) parseNumber(c *column, record unsafe.Pointer, cell string) error {
	if r.options.Decimal != 0 {
		return r.parseMarked(c, record, cell)
	}
	// Semicolons are what spreadsheets save where a point groups thousands.
	if c.Kind == fields.Float && r.header.separator == ';' && isGrouped(cell, '.') {
		return errors.New("may have a decimal point or a thousands mark; say which with mr.DecimalMark('.') or (',')")
	}
	err := setNumber(c, record, cell)
	if err != nil && strings.ContainsAny(cell, ",.") && strings.Trim(cell, "+-0123456789,.") == "" {
		return fmt.Errorf("%w; if it has a decimal comma or marks for thousands, state mr.DecimalMark(',') or ('.')", err)
	}
	return err
}

// parseMarked reads a number whose decimal mark is known.
func (r *Reader) parseMarked(c *column, record unsafe.Pointer, cell string) error {
	whole, fraction, found := cut(strings.TrimSpace(cell), r.options.Decimal)
	group := '.' + ',' - r.options.Decimal
	if strings.IndexByte(fraction, group) >= 0 || strings.IndexByte(whole, group) >= 0 && !isGrouped(whole, group) {
		return fmt.Errorf("is not a number with the decimal mark %q", r.options.Decimal)
	}
	plain := r.digits[:0]
	for i := range len(whole) {
		if whole[i] != group {
			plain = append(plain, whole[i])
		}
	}
	if found {
		plain = append(append(plain, '.'), fraction...)
	}
	r.digits = plain
	return setNumber(c, record, memory.String(plain))
}

// isGrouped reports whether text is like 1,234,567 with that mark.
func isGrouped(text string, mark byte) bool {
	group, rest, more := cut(strings.TrimLeft(text, "+- "), mark)
	grouped := more && len(group) >= 1 && len(group) <= 3 && group[0] != '0'
	for grouped && more {
		group, rest, more = cut(rest, mark)
		grouped = len(group) == 3
	}
	return grouped
}

func setNumber(c *column, record unsafe.Pointer, text string) error {
	if text = strings.TrimSpace(text); c.Kind != fields.Float {
		// Tools that hold every number as a float write whole ones so.
		if whole, found := strings.CutSuffix(text, ".0"); found {
			text = whole
		} else {
			text = strings.TrimSuffix(text, ".00")
		}
	}
	switch err := c.SetNumber(record, text); {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("is out of range for %s", c.Type)
	case c.Kind == fields.Float:
		return errors.New("is not a number")
	case c.Kind == fields.Uint:
		return errors.New("is not a whole number of zero or more")
	}
	return errors.New("is not a whole number")
}

func parseBool(text string) (bool, error) {
	for i, word := range [...]string{"false", "true", "0", "1", "no", "yes", "f", "t", "n", "y"} {
		if strings.EqualFold(text, word) {
			return i%2 == 1, nil
		}
	}
	return false, errors.New("is not true, false, yes, no, 1 or 0")
}

func parseTime(text, layout string) (time.Time, error) {
	if layout != "" {
		t, err := time.Parse(layout, text)
		if err != nil {
			return t, fmt.Errorf("is not a time with the layout %q", layout)
		}
		return t, nil
	}
	t, err := time.Parse(isoLayout(text), text)
	if err != nil {
		return t, errors.New("is not a time such as 2024-01-31 or 2024-01-31T15:04:05Z; " +
			"state any other form with a tag such as `layout:\"02/01/2006\"`")
	}
	return t, nil
}

// isoLayout picks by shape among the forms that start with the year, and so
// cannot be mistaken.
func isoLayout(text string) string {
	const date, minutes = len("2006-01-02"), len("2006-01-02T15:04")
	slashes := len(text) > 4 && text[4] == '/'
	switch {
	case len(text) <= date && slashes:
		return "2006/1/2"
	case len(text) <= date:
		return time.DateOnly
	}
	clock := 0
	if len(text) > minutes && text[minutes] == ':' {
		clock = 1
	}
	zone := 0
	if at := strings.IndexAny(text[date:], "Z+-"); at >= 0 {
		zone = max(1, slices.Index([]int{0, len("+07:00"), len("+0700"), len("+07")}, len(text)-date-at))
	}
	switch {
	case slashes:
		return isoLayouts[0][clock][zone]
	case text[date] == ' ':
		return isoLayouts[1][clock][zone]
	}
	return isoLayouts[2][clock][zone]
}

var isoLayouts = func() (layouts [3][2][4]string) {
	for d, date := range []string{"2006/01/02 ", "2006-01-02 ", "2006-01-02T"} {
		for c, clock := range []string{"15:04", "15:04:05"} {
			for z, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
				layouts[d][c][z] = date + clock + zone
			}
		}
	}
	return layouts
}()
