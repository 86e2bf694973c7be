package flow

import (
	"fmt"
	"io"

	"github.com/mrmesh/mrnode/internal/engine/lines"
	"github.com/mrmesh/mrnode/internal/plan"
)

// maxRecount is how much of a file is read again to give an error its line number.
const maxRecount = 128 << 20

// splits is a position in an attempt's input, whatever its format.
type splits struct {
	attempt   *Attempt
	reader    *lines.Reader
	delimiter string
	open      lines.OpenFunc

	index int
	split plan.Split
	// earlier is the number of lines before the split: negative if that cannot
	// be told, and valid only if recounted.
	earlier   int64
	recounted bool

	records, bytes int64
}

func (a *Attempt) newSplits(delimiter string) *splits {
	s := &splits{attempt: a, reader: lines.NewReader(delimiter), delimiter: delimiter}
	s.open = func(offset, length int64) (io.ReadCloser, error) {
		a.tick()
		return a.env.Open(s.index, offset, length)
	}
	a.place = func() string { return s.placeOfLine(s.reader.Count(), s.reader.Offset()) }
	return s
}

// visit calls read for each split, until the attempt fails.
func (s *splits) visit(read func()) {
	a := s.attempt
	defer s.reader.Close()
	for i, split := range a.task.Splits {
		if a.setOrder != nil && (i == 0 || split.Order != s.split.Order+1) && !a.check(a.setOrder(split.Order)) {
			return
		}
		s.index, s.split, a.File = i, split, split.Path
		s.earlier, s.recounted = 0, split.Offset == 0
		s.bytes += split.Length
		read()
		if err := s.reader.Err(); err != nil {
			a.check(fmt.Errorf("read %q at byte %d: %w", split.Path, s.reader.Offset(), err))
		}
		if a.Failed() {
			return
		}
	}
}

// each is visit for a source, whose read adds to s.records.
func (s *splits) each(read func()) {
	s.visit(read)
	s.attempt.count(plan.MapInputRecords, s.records)
	s.attempt.count(plan.MapInputBytes, s.bytes)
}

// survey answers with a number for each split.
func (s *splits) survey(count func() int64) {
	result := &s.attempt.result
	s.visit(func() { result.Counts = append(result.Counts, count()) })
}

// start turns the reader to the split's lines.
func (s *splits) start() { s.reader.Start(s.split, s.open, s.attempt.task.SampleBytes) }

func (s *splits) placeOfByte(offset int64) string {
	return fmt.Sprintf("%q, byte %d", s.split.Path, offset)
}

// placeOfLine describes a line, which is numbered from the start of the split.
func (s *splits) placeOfLine(line, offset int64) string {
	if !s.recounted {
		s.recounted, s.earlier = true, -1
		s.reread(func(r *lines.Reader, before plan.Split) {
			r.Start(before, s.open, 0)
			for more := true; more; {
				_, _, more = r.Next()
			}
			if r.Err() == nil {
				s.earlier = r.Count()
			}
		})
	}
	if s.earlier < 0 {
		return s.placeOfByte(offset)
	}
	return describeLine(s.split.Path, s.earlier+line, offset)
}

func describeLine(path string, line, offset int64) string {
	return fmt.Sprintf("%q, line %d (byte %d)", path, line, offset)
}

// reread lets read go over all that comes before the split, unless that is too much.
func (s *splits) reread(read func(r *lines.Reader, before plan.Split)) {
	if s.split.Offset <= maxRecount {
		s.reader.Close() // only one may be open
		r := lines.NewReader(s.delimiter)
		defer r.Close()
		read(r, plan.Split{Path: s.split.Path, FileSize: s.split.FileSize, Length: s.split.Offset})
	}
}

// halt fails the attempt in a way that --skip-bad cannot absorb.
func (a *Attempt) halt(step *Step, place string, err error) {
	context := step.Label
	if place != "" {
		context += " failed on " + place
	}
	a.check(&stepError{context: context, err: err})
}
