package flow

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/mrmesh/mrnode/internal/plan"
)

// FixedLength returns the source of records of one size, by offset.
func FixedLength(step *Step, size int) Source[int64, string] {
	return func(a *Attempt, next Consumer[int64, string]) {
		s := a.newSplits("")
		a.place = func() string { return s.placeOfByte(s.reader.Offset()) }
		s.each(func() { s.feedFixed(step, int64(size), next.Emit) })
	}
}

func (s *splits) feedFixed(step *Step, size int64, emit func(int64, string)) {
	a, split := s.attempt, s.split
	foreign := (size - split.Offset%size) % size
	if split.Offset, split.Length = split.Offset+foreign, split.Length-foreign; split.Offset > 0 && split.Length <= 0 {
		return
	}
	// The mark would leave UTF-16 text two bytes over a whole number of records.
	s.reader.StartBytes(split, s.open, split.FileSize%size == 0 || plan.EncodingOfName(split.Path) != plan.Plain)
	end := s.reader.End()
	if a.task.SampleBytes > 0 {
		end = min(end, split.Offset+a.task.SampleBytes)
	}
	for ; (a.err == nil || a.Skip()) && s.reader.Position() < end; a.tick() {
		record, ok := s.reader.Take(int(size))
		if !ok || record == "" {
			return
		}
		if s.records++; len(record) < int(size) {
			a.Fail(step, fmt.Errorf("the last record has only %d of its %d bytes", len(record), size))
		} else {
			emit(s.reader.Offset(), record)
		}
	}
}

// WholeFiles returns the source of each file's content, by path.
func WholeFiles(step *Step) Source[string, string] {
	return func(a *Attempt, next Consumer[string, string]) {
		s := a.newSplits("")
		a.place = func() string { return strconv.Quote(s.split.Path) }
		s.each(func() {
			s.reader.StartBytes(s.split, s.open, false)
			content, ok := s.reader.Take(plan.MaxRecord + 1)
			if s.records++; len(content) > plan.MaxRecord {
				a.Fail(step, fmt.Errorf("the file is longer than the limit of %d MiB for one record", plan.MaxRecord>>20))
			} else if ok {
				next.Emit(s.split.Path, content)
			}
			a.Skip()
		})
	}
}

// File is a split as the user's own format sees it.
type File struct {
	splits *splits
	step   *Step
	// sampled says that a sampling run has had enough.
	sampled bool
}

var errStopped = errors.New("the task reads no further")

// Split returns what is being read.
func (f *File) Split() plan.Split { return f.splits.split }

// End returns the offset at which the next split starts.
func (f *File) End() int64 { return f.splits.reader.End() }

func (f *File) Read(p []byte) (int, error) {
	a, reader := f.splits.attempt, f.splits.reader
	enough := a.task.SampleBytes > 0 && reader.Position()-f.splits.split.Offset > a.task.SampleBytes
	if f.sampled = f.sampled || enough; f.stopped() {
		return 0, errStopped
	}
	a.tick()
	return reader.Read(p)
}

// stopped also holds after a failure to read, which may have cut a record short.
func (f *File) stopped() bool {
	return f.sampled || f.splits.attempt.Failed() || f.splits.reader.Err() != nil
}

// Reject fails one record.
func (f *File) Reject(err error) {
	if !f.stopped() {
		f.splits.records++
		f.splits.attempt.Fail(f.step, err)
		f.splits.attempt.Skip()
	}
}

// OwnFormat returns the source of what read emits for each split.
//
//go:noinline
func OwnFormat[K, V any](step *Step, binary bool, read func(*File, func(K, V)) error) Source[K, V] {
	return func(a *Attempt, next Consumer[K, V]) {
		s := a.newSplits("")
		a.place = func() string { return fmt.Sprintf("%q, at or before byte %d", s.split.Path, s.reader.Position()) }
		s.each(func() {
			s.reader.StartBytes(s.split, s.open, binary)
			file := &File{splits: s, step: step}
			emit := func(key K, value V) {
				if !file.stopped() {
					s.records++
					next.Emit(key, value)
					a.Skip()
					a.tick()
				}
			}
			var err error
			if panicked := Catch(func() { err = read(file, emit) }); panicked != nil {
				err = panicked
			}
			if err != nil && a.Step != nil {
				a.Fail(a.Step, err) // a later step has panicked
			} else if err != nil && !file.stopped() {
				a.halt(step, a.place(), err)
			}
		})
	}
}
