package flow

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/mrmesh/mrnode/internal/engine/csvio"
	"github.com/mrmesh/mrnode/internal/engine/lines"
	"github.com/mrmesh/mrnode/internal/plan"
)

// csvSplits is a position in CSV files.
type csvSplits struct {
	*splits
	step *Step
	rows *csvio.Reader
}

func (a *Attempt) newCSVSplits(step *Step, format *csvio.Format) csvSplits {
	s := a.newSplits("")
	c := csvSplits{s, step, format.NewReader(s.reader)}
	a.place = func() string { return c.placeOfLine(c.rows.Place().Line, c.rows.Place().Offset) }
	return c
}

// SurveyCSV returns the survey that tells CSV where quoted cells are.
func SurveyCSV(step *Step, format *csvio.Format) Stage {
	return func(a *Attempt) {
		c := a.newCSVSplits(step, format)
		c.survey(func() int64 {
			if c.split.Offset+c.split.Length == c.split.FileSize || !c.start() {
				return 0
			}
			return c.rows.Survey(a.task.Config.SkipBad == 0, a.tick)
		})
	}
}

// CSV returns the source of rows, by offset. The format must be that of T.
//
//go:noinline
func CSV[T any](step *Step, format *csvio.Format) Source[int64, T] {
	return func(a *Attempt, next Consumer[int64, T]) {
		c, row := a.newCSVSplits(step, format), new(T)
		var more bool
		var err error
		read := func() { more, err = c.rows.Next(unsafe.Pointer(row)) } // which may run the user's methods
		c.each(func() {
			for more = c.start(); more && (a.err == nil || a.Skip()); a.tick() {
				var zero T
				*row = zero
				if panicked := Catch(read); panicked != nil {
					a.Fail(step, panicked)
				} else if err != nil {
					c.reject(err)
				} else if more {
					next.Emit(c.rows.Place().Offset, *row)
				}
				if more {
					c.records++
				}
			}
		})
	}
}

func (c csvSplits) start() bool {
	err := c.rows.Start(c.split, c.open, c.attempt.task.SampleBytes)
	if err != nil && c.reader.Err() == nil {
		c.haltAt(c.rows.Place(), err)
	}
	return err == nil
}

// haltAt takes a place that was counted from the start of the file.
func (c csvSplits) haltAt(place csvio.Place, err error) {
	c.attempt.halt(c.step, describeLine(c.split.Path, place.Line, place.Offset), err)
}

// reject fails a row, unless it only seems wrong for a stray quote in an earlier split.
func (c csvSplits) reject(err error) {
	a := c.attempt
	if c.reader.Err() != nil {
		return
	}
	if !c.recounted {
		c.reread(c.checkQuotes)
	}
	place := a.place()
	if _, spoilsOneRow := errors.AsType[csvio.RowError](err); spoilsOneRow {
		a.Fail(c.step, err)
		return
	}
	if c.earlier < 0 {
		err = fmt.Errorf("%w; if this row is sound, an earlier one has a stray quote", err)
	}
	if a.task.Config.SkipBad > 0 {
		err = fmt.Errorf("%w; the row cannot be skipped, since its end is in doubt", err)
	}
	a.halt(c.step, place, err)
}

func (c csvSplits) checkQuotes(r *lines.Reader, before plan.Split) {
	rows := c.rows.NewReader(r)
	if rows.Start(before, c.open, 0) != nil {
		return
	}
	if err := rows.FirstBrokenQuote(); err != nil && r.Err() == nil {
		c.haltAt(rows.Place(), err)
	}
}
