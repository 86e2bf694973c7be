package flow

import (
	"strings"

	"github.com/mrmesh/mrnode/internal/engine/jsonl"
)

// Lines returns the source of the records that end with delimiter, by offset.
// An empty delimiter means any line end.
func Lines(delimiter string) Source[int64, string] {
	return func(a *Attempt, next Consumer[int64, string]) {
		s := a.newSplits(delimiter)
		s.each(func() {
			s.start()
			s.feed(next.Emit)
			s.records += s.reader.Count()
		})
	}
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
}

// KeyValues returns the source of lines that are cut at their first separator.
func KeyValues(delimiter, separator string) Source[string, string] {
	return func(a *Attempt, next Consumer[string, string]) {
		Lines(delimiter)(a, Consumer[int64, string]{Emit: func(_ int64, line string) {
			key, value, _ := strings.Cut(line, separator)
			next.Emit(key, value)
		}})
	}
}

// CountLines returns the survey that CountedLines needs.
func CountLines(delimiter string) Stage {
	return func(a *Attempt) {
		s := a.newSplits(delimiter)
		s.survey(func() int64 {
			s.start()
			s.feed(func(int64, string) {})
			return s.reader.Count()
		})
	}
}

// CountedLines is like Lines, for splits that say which of their lines to take.
func CountedLines(delimiter string) Source[int64, string] {
	return func(a *Attempt, next Consumer[int64, string]) {
		s := a.newSplits(delimiter)
		s.each(func() {
			s.reader.Start(s.split, s.open, 0)
			s.earlier, s.recounted = s.split.Before, true
			s.bytes -= s.split.Length // tasks may share a split, so each counts its own lines
			s.feedCounted(next.Emit)
		})
	}
}

func (s *splits) feedCounted(emit func(int64, string)) {
	a, start := s.attempt, s.bytes
	for (a.err == nil || a.Skip()) && s.reader.Count() < s.split.Skip+s.split.Take {
		offset, text, ok := s.reader.Next()
		if !ok || s.bytes-start > a.task.SampleBytes && a.task.SampleBytes > 0 {
			break
		}
		if a.tick(); s.reader.Count() > s.split.Skip {
			s.records, s.bytes = s.records+1, s.bytes+s.reader.Position()-offset
			emit(offset, text)
		}
	}
}

// JSONLines returns the source of the values on lines that are not blank.
//
//go:noinline
func JSONLines[T any](step *Step, decoder *jsonl.Decoder[T]) Source[int64, T] {
	return func(a *Attempt, next Consumer[int64, T]) {
		s, value := a.newSplits(""), new(T)
		var line string
		var err error
		decode := func() { err = decoder.Decode(line, value) } // which may run the user's methods
		emit := func(offset int64, text string) {
			if line = text; line == "" || line[0] != '{' && strings.TrimSpace(line) == "" {
				return
			}
			s.records++
			if panicked := Catch(decode); a.parsed(step, panicked, err) {
				next.Emit(offset, *value)
			}
		}
		s.each(func() {
			s.start()
			s.feed(emit)
		})
	}
}

// parsed fails the record unless both errors are nil.
func (a *Attempt) parsed(step *Step, panicked, err error) bool {
	if panicked != nil {
		err = panicked
	}
	if err != nil {
		a.Fail(step, err)
	}
	return err == nil
}
