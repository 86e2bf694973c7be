package mr

import (
	"reflect"
	"unsafe"

	"github.com/mrmesh/mrnode/internal/engine/csvio"
	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

// CSV reads each row into a struct, keyed by the row's byte offset in its file.
//
//	type Order struct {
//		Customer string
//		Cents    int       `csv:"amount"`
//		Day      time.Time `layout:"02/01/2006"`
//		Discount float64   `csv:",optional"`
//	}
//	orders := mr.CSV[Order](job)
//
// Each file's header says which column fills which field: by the csv tag or else
// the field's name, whatever the case, spacing and punctuation. Other columns
// are ignored. A missing column is an error, and so is an empty cell for a
// number, bool or time, unless the field is optional. A pointer is nil for an
// empty cell. Commas, semicolons, tabs and pipes are told apart by the header.
//
// The options are [Separator], [DecimalMark], [Columns], [KeepSpaces] and [NoQuotes].
func CSV[T any](in Input, options ...Option) Collection[int64, T] {
	job, name := in.files()
	s := job.newStep("CSV", typesOf[int64, T]())
	chosen := job.choose(s, forCSV, options).csv
	format, err := csvio.NewFormat(reflect.TypeFor[T](), chosen)
	if err != nil {
		job.failf("%s: %w", s.Label, err)
	}
	var survey flow.Stage
	if !chosen.NoQuotes {
		survey = flow.SurveyCSV(&s.Step, format)
	}
	return fromFiles(job, s, plan.Input{Name: name, SpansLines: true, Header: true}, survey, flow.CSV[T](&s.Step, format))
}

// SaveCSV is like [Collection.Save], but writes CSV with a header in each part.
// The columns are the key's fields and then the value's, named as for [CSV]. A
// key or value that is not a struct is the column "key" or "value".
//
// Text is written as it is, even if a spreadsheet would run it as a formula. The
// further options are [ForSpreadsheets], [Columns], [Separator] and [DecimalMark].
func (c Collection[K, V]) SaveCSV(options ...Option) {
	s := c.job.newStep("save", "")
	chosen := c.job.choose(s, forSave|forSaveCSV, options)
	writer, err := csvio.NewWriter(reflect.TypeFor[K](), reflect.TypeFor[V](), chosen.csv)
	if err != nil {
		c.job.failf("%s: %w", s.Label, err)
	}
	c.saveFormat(s, ".csv", chosen, flow.Format[K, V]{
		Borrows: true,
		Begin: func(part *flow.Part) (err error) {
			if part.First() || !c.job.config.Printed {
				_, err = part.Write(writer.AppendHeader(nil))
			}
			return err
		},
		Write: func(part *flow.Part, key *K, value *V) error {
			return part.Append(func(dst []byte) ([]byte, error) {
				return writer.Append(dst, unsafe.Pointer(key), unsafe.Pointer(value))
			})
		},
	})
}
