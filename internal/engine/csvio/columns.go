// Package csvio owns CSV: finding a file's header, reading its rows into structs
// from any split, and writing records as rows.
//
// Quoting is as strict as RFC 4180, because splits depend on it: a line starts
// inside a quoted cell exactly if an odd number of quotes come before it. The
// first quote that breaks this rule therefore fails the job; see Survey.
package csvio

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/mrmesh/mrnode/internal/engine/fields"
)

// Options are what a job states about its files. The zero value states nothing.
type Options struct {
	Separator byte
	// Decimal is the decimal mark. Stating it lets the other mark group thousands.
	Decimal byte
	// Columns stands for the header.
	Columns    []string
	KeepSpaces bool
	NoQuotes   bool
	// Defuse keeps a spreadsheet from running written text as a formula.
	Defuse bool
}

func (o Options) check() error {
	if o.Separator != 0 && !isSeparator(o.Separator) {
		return fmt.Errorf("%q cannot part the cells of a CSV file", o.Separator)
	}
	if o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',' {
		return fmt.Errorf("the decimal mark must be '.' or ',', not %q", o.Decimal)
	}
	return nil
}

func isSeparator(c byte) bool {
	return c > 0 && c < 0x7f && !isAlphanumeric(c) && !strings.ContainsRune("\" \r\n", rune(c))
}

func isAlphanumeric(c byte) bool { return c-'0' <= 9 || (c|0x20)-'a' < 26 }

// column is a field that one cell fills.
type column struct {
	fields.Field
	name     string
	optional bool   // the cell may be empty, and the column missing
	layout   string // of a time
	target   *column
}

// columnsOf lists the fields of a struct, with nested structs opened. Any other
// type is one column of the given name.
func columnsOf(name string, t reflect.Type) ([]column, error) {
	return appendColumns(nil, fields.Whole(name, t))
}

func appendColumns(columns []column, f fields.Field) (_ []column, err error) {
	name, flag, _ := strings.Cut(f.Tag.Get("csv"), ",")
	c := column{Field: f, name: cmp.Or(name, f.Name), optional: flag == "optional", layout: f.Tag.Get("layout")}
	switch {
	case name == "-":
		return columns, nil
	case flag != "" && !c.optional:
		return nil, fmt.Errorf(`field %s: a csv tag may have only "optional" after the name, not %q`, f.Name, flag)
	case f.Kind == fields.Struct:
		for _, member := range f.Members() {
			if columns, err = appendColumns(columns, member); err != nil {
				return nil, err
			}
		}
		return columns, nil
	case f.Kind == fields.Pointer:
		c.target = &column{Field: fields.Whole(f.Name, f.Type.Elem()), layout: c.layout}
		f = c.target.Field
	}
	if f.Kind == fields.Other || f.Kind == fields.Struct || f.Kind == fields.Pointer {
		return nil, fmt.Errorf("field %s: a CSV cell cannot hold a %s; `csv:\"-\"` leaves a field out", f.Name, c.Type)
	}
	return append(columns, c), nil
}

func checkDistinct(columns []column) error {
	for i, c := range columns {
		if slices.ContainsFunc(columns[:i], func(other column) bool { return other.name == c.name }) {
			return fmt.Errorf("two fields make the column %q; rename one with a csv tag, or Map to a struct made for the output", c.name)
		}
	}
	return nil
}

// simplify drops case, spaces and punctuation from the name of a column.
func simplify(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
