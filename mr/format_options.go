package mr

import (
	"github.com/mrmesh/mrnode/internal/engine/csvio"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Option adjusts how an input is read or an output saved. One that does not apply
// to its step fails the job before it starts.
type Option struct {
	name  string
	where uses
	apply func(*choices)
}

// uses is a set of the kinds of step that take options.
type uses uint8

const (
	forRead uses = 1 << iota
	forCSV
	forSave
	forSaveCSV
)

type choices struct {
	splittable, binary bool
	csv                csvio.Options
	output             *string
	encoding           plan.Encoding
}

func (j *Job) choose(s *step, use uses, options []Option) (chosen choices) {
	for _, option := range options {
		if option.where&use == 0 {
			j.failf("%s: it does not take the option %s", s.Label, option.name)
		}
		option.apply(&chosen)
	}
	return chosen
}

var (
	// Splittable lets a [Read] function share a large file among tasks. It must
	// find the first record that starts at or after File.Start, and stop before
	// the first that starts at or after File.End. It may read 64 MiB past End.
	Splittable = Option{"Splittable", forRead, func(c *choices) { c.splittable = true }}
	// Binary tells [Read] never to take a file for UTF-16 text.
	Binary = Option{"Binary", forRead, func(c *choices) { c.binary = true }}

	// KeepSpaces makes [CSV] keep the white space around cells that are not quoted.
	KeepSpaces = Option{"KeepSpaces", forCSV, func(c *choices) { c.csv.KeepSpaces = true }}
	// NoQuotes makes [CSV] read a quote like any other character, as in most
	// tab-separated files. Every line is then a row.
	NoQuotes = Option{"NoQuotes", forCSV, func(c *choices) { c.csv.NoQuotes = true }}
	// ForSpreadsheets makes [Collection.SaveCSV] put an apostrophe before text
	// that a spreadsheet would run as a formula. Numbers stay as they are.
	ForSpreadsheets = Option{"ForSpreadsheets", forSaveCSV, func(c *choices) { c.csv.Defuse = true }}

	// Gzip compresses the parts of an output, unless they are printed.
	Gzip = Option{"Gzip", forSave, func(c *choices) { c.encoding = plan.Gzip }}
	// Zstd compresses the parts of an output, unless they are printed.
	Zstd = Option{"Zstd", forSave, func(c *choices) { c.encoding = plan.Zstd }}
)

// Named saves an output in the subfolder of that name. A job may save several
// collections under different names, and they are published together.
func Named(name string) Option {
	return Option{"Named", forSave, func(c *choices) { c.output = &name }}
}

// Separator states the character between the cells of a CSV input or output.
func Separator(separator byte) Option {
	return Option{"Separator", forCSV | forSaveCSV, func(c *choices) { c.csv.Separator = separator }}
}

// DecimalMark states whether the numbers of a CSV input or output have a decimal
// '.' or ','. In an input, the other of the two may then group thousands.
func DecimalMark(mark byte) Option {
	return Option{"DecimalMark", forCSV | forSaveCSV, func(c *choices) { c.csv.Decimal = mark }}
}

// Columns names all the columns of a CSV input that has no header, or those of a
// CSV output in place of its fields' names.
func Columns(names ...string) Option {
	return Option{"Columns", forCSV | forSaveCSV, func(c *choices) { c.csv.Columns = names }}
}
