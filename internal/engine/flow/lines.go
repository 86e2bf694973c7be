package flow

import (
	"fmt"
	"io"

	"github.com/mrmesh/mrnode/internal/engine/lines"
	"github.com/mrmesh/mrnode/internal/plan"
)

// maxRecount is how much of a file is read again to give an error its line number.
const maxRecount = 128 << 20

// Lines is the source of a map stage: each record of its splits, by offset.
func Lines(a *Attempt, next Consumer[int64, string]) {
	s := &splits{attempt: a, reader: lines.NewReader(a.task.Config.Delimiter)}
	defer s.reader.Close()
	a.place = s.place
	open := s.open
	var records, bytes int64
	for i, split := range a.task.Splits {
		if a.setOrder != nil && (i == 0 || split.Order != a.task.Splits[i-1].Order+1) && !a.check(a.setOrder(split.Order)) {
			return
		}
		s.index, a.File = i, split.Path
		s.reader.Start(split, open, a.task.SampleBytes)
		if s.feed(next.Emit); a.Failed() {
			return
		}
		records += s.reader.Count()
		bytes += split.Length
	}
	a.count(plan.MapInputRecords, records)
	a.count(plan.MapInputBytes, bytes)
}

// splits is a position in an attempt's input.
type splits struct {
	attempt *Attempt
	reader  *lines.Reader
	index   int
}

func (s *splits) open(offset, length int64) (io.ReadCloser, error) {
	s.attempt.tick()
	return s.attempt.env.Open(s.index, offset, length)
}

func (s *splits) feed(emit func(int64, string)) {
	a, reader := s.attempt, s.reader
	for a.err == nil || a.Skip() {
		offset, text, ok := reader.Next()
		if !ok {
			break
		}
		emit(offset, text)
		a.tick()
	}
	if err := reader.Err(); err != nil {
		a.check(fmt.Errorf("read %q at byte %d: %w", a.task.Splits[s.index].Path, reader.Offset(), err))
	}
}

func (s *splits) place() string {
	split := s.attempt.task.Splits[s.index]
	if before, ok := s.recordsBefore(split); ok {
		return fmt.Sprintf("%q, line %d (byte %d)", split.Path, before+s.reader.Count(), s.reader.Offset())
	}
	return fmt.Sprintf("%q, byte %d", split.Path, s.reader.Offset())
}

func (s *splits) recordsBefore(split plan.Split) (count int64, ok bool) {
	if split.Offset == 0 || split.Offset > maxRecount {
		return 0, split.Offset == 0
	}
	reader := lines.NewReader(s.attempt.task.Config.Delimiter)
	defer reader.Close()
	reader.Start(plan.Split{Path: split.Path, FileSize: split.FileSize, Length: split.Offset}, s.open, 0)
	for more := true; more; {
		_, _, more = reader.Next()
	}
	return reader.Count(), reader.Err() == nil
}
