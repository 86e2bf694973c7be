package csvio

import (
	"cmp"
	"encoding"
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

// Writer makes a row of the fields of a key, and then those of its value.
type Writer struct {
	options Options
	columns []column
	keys    int // how many of the columns are the key's
	special [256]bool
	text    []byte
}

// NewWriter returns the writer of such keys and values.
func NewWriter(key, value reflect.Type, options Options) (*Writer, error) {
	keys, keyErr := columnsOf("key", key)
	values, valueErr := columnsOf("value", value)
	if err := cmp.Or(keyErr, valueErr, options.check()); err != nil {
		return nil, err
	}
	options.Separator = cmp.Or(options.Separator, ',')
	w := &Writer{options: options, columns: slices.Concat(keys, values), keys: len(keys)}
	for _, c := range []byte{options.Separator, '"', '\r', '\n'} {
		w.special[c] = true
	}
	if len(w.columns) == 0 || options.Columns != nil && len(options.Columns) != len(w.columns) {
		return nil, fmt.Errorf("the records have %d fields, for %d named columns", len(w.columns), len(options.Columns))
	}
	for i, name := range options.Columns {
		w.columns[i].name = name
	}
	return w, checkDistinct(w.columns)
}

// AppendHeader appends the row of names.
func (w *Writer) AppendHeader(dst []byte) []byte {
	for _, c := range w.columns {
		dst = append(w.appendText(dst, c.name), w.options.Separator)
	}
	dst[len(dst)-1] = '\n'
	return dst
}

// Append appends the row of a record.
func (w *Writer) Append(dst []byte, key, value unsafe.Pointer) (_ []byte, err error) {
	start, record := len(dst), key
	for i := range w.columns {
		if i == w.keys {
			record = value
		}
		if dst, err = w.appendCell(dst, &w.columns[i], record); err != nil {
			return nil, fmt.Errorf("column %q: %w", w.columns[i].name, err)
		}
		dst = append(dst, w.options.Separator)
	}
	if len(dst)-start == len(w.columns) {
		dst = slices.Insert(dst, start, '"', '"') // or readers would pass over the row
	}
	dst[len(dst)-1] = '\n'
	return dst, nil
}

func (w *Writer) appendCell(dst []byte, c *column, record unsafe.Pointer) ([]byte, error) {
	p, text := c.In(record), w.text[:0]
	switch c.Kind {
	case fields.String, fields.Bytes: // whose headers start alike
		return w.appendText(dst, *(*string)(p)), nil
	case fields.Int, fields.Uint, fields.Float:
		text = c.AppendNumber(text, record)
		if point := slices.Index(text, '.'); point >= 0 {
			text[point] = cmp.Or(w.options.Decimal, '.')
		}
	case fields.Bool:
		text = strconv.AppendBool(text, *(*bool)(p))
	case fields.Time:
		text = (*time.Time)(p).UTC().AppendFormat(text, cmp.Or(c.layout, time.RFC3339Nano))
	case fields.Pointer:
		if target := *(*unsafe.Pointer)(p); target != nil {
			return w.appendCell(dst, c.target, target)
		}
	default:
		marshaler, ok := c.Addr(record).(encoding.TextMarshaler)
		if !ok {
			return nil, fmt.Errorf("%s has UnmarshalText, but no MarshalText", c.Type)
		}
		marshaled, err := marshaler.MarshalText()
		return w.appendText(dst, memory.String(marshaled)), err
	}
	w.text = text
	return w.appendQuoted(dst, memory.String(text)), nil
}

func (w *Writer) appendText(dst []byte, text string) []byte {
	if w.options.Defuse && isFormula(text) {
		text = "'" + text
	}
	return w.appendQuoted(dst, text)
}

func isFormula(text string) bool {
	if text == "" || strings.IndexByte("=+-@\t\r", text[0]) < 0 {
		return false
	}
	isNumber := (text[0] == '+' || text[0] == '-') && strings.Trim(text[1:], "0123456789.,") == ""
	return !isNumber
}

// appendQuoted adds quotes where a reader would part or trim the text without them.
func (w *Writer) appendQuoted(dst []byte, text string) []byte {
	special := len(strings.TrimSpace(text)) != len(text)
	for i := 0; i < len(text) && !special; i++ {
		special = w.special[text[i]]
	}
	if !special {
		return append(dst, text...)
	}
	for more := true; more; {
		var piece string
		piece, text, more = cut(text, '"')
		dst = append(append(append(dst, '"'), piece...), '"')
	}
	return dst
}
