package flow

import (
	"fmt"
	"io"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Text is a source of lines that end with LF, many at a time. write must not keep
// them.
type Text func(a *Attempt, write func(lines string))

// TextBatch gathers short pieces of a Text.
type TextBatch struct {
	// Lines is for the caller to append whole lines to.
	Lines []byte
	Write func(string)
}

// textBatchSize is what a pipe takes in one go, and a core's cache holds.
const textBatchSize = 128 << 10

// Check writes the batch if it is full.
func (b *TextBatch) Check() {
	if len(b.Lines) >= textBatchSize {
		b.Flush()
	}
}

// Flush writes the batch.
func (b *TextBatch) Flush() {
	if len(b.Lines) > 0 {
		b.Write(memory.String(b.Lines))
		b.Lines = b.Lines[:0]
	}
}

// LineText is like Lines, but passes on whole chunks of input where it can.
func LineText(delimiter string) Text {
	return func(a *Attempt, write func(string)) {
		s, batch := a.newSplits(delimiter), TextBatch{Write: write}
		s.each(func() {
			s.start()
			s.feed(func(_ int64, line string) {
				batch.Lines = append(append(batch.Lines, line...), '\n')
				if delimiter != "" {
					batch.Check()
				} else if block := s.reader.Block(); len(block) < textBatchSize/8 {
					batch.Lines = append(batch.Lines, block...)
					batch.Check()
				} else {
					batch.Flush()
					write(block)
				}
			})
			s.records += s.reader.Count()
		})
		batch.Flush()
	}
}

// FileBytes returns the content of whole files as a Text, although it need not
// consist of lines.
func FileBytes(step *Step) Text {
	return func(a *Attempt, write func(string)) {
		buffer := make([]byte, textBatchSize)
		OwnFormat(step, true, func(file *File, count func(struct{}, struct{})) error {
			count(struct{}{}, struct{}{})
			for {
				n, err := file.Read(buffer)
				if write(memory.String(buffer[:n])); err == io.EOF { //nolint:errorlint // the end is never wrapped
					return nil
				} else if err != nil {
					return err
				}
			}
		})(a, Consumer[struct{}, struct{}]{Emit: func(struct{}, struct{}) {}})
	}
}

// Between returns the source of the records that run from begin through end, by
// offset. What lies between them is passed over.
func Between(step *Step, begin, end string) Source[int64, string] {
	return func(a *Attempt, next Consumer[int64, string]) {
		s := a.newSplits(end)
		a.place = func() string { return s.placeOfByte(s.reader.Offset()) }
		emit := func(offset int64, text string) {
			at := strings.Index(text, begin)
			if at < 0 {
				return
			}
			if s.records++; s.reader.Terminated() {
				next.Emit(offset+int64(at), text[at:]+end)
			} else {
				a.Fail(step, fmt.Errorf("the file ends inside a record, before its %q", end))
			}
		}
		s.each(func() {
			s.start()
			s.feed(emit)
		})
	}
}

// Narrow runs a source of files on the task's splits from number from up to to,
// as if there were no others. What run emits keeps the place of the first of them
// in input order, whenever it comes.
func (a *Attempt) Narrow(from, to int, run func()) {
	task, open, setOrder := a.task, a.env.Open, a.setOrder
	if setOrder != nil && (from == 0 || task.Splits[from].Order != task.Splits[from-1].Order+1) && !a.check(setOrder(task.Splits[from].Order)) {
		return
	}
	defer func() { a.task, a.env.Open, a.setOrder = task, open, setOrder }()
	narrowed := *task
	narrowed.Splits = task.Splits[from:to]
	a.task, a.setOrder = &narrowed, nil
	a.env.Open = func(split int, offset, length int64) (io.ReadCloser, error) { return open(from+split, offset, length) }
	run()
}

// SaveText returns the stage that writes a Text as it is. compress may be nil. If
// lazy is set, a part without lines has no bytes at all.
func SaveText(text Text, compress Compressor, lazy bool) Stage {
	return func(a *Attempt) {
		part := a.newPart(compress)
		a.count(plan.OutputBytes, 0)
		text(a, func(lines string) {
			if !a.Failed() {
				part.records += int64(strings.Count(lines, "\n"))
				part.keep(append(part.batch, lines...))
			}
		})
		if part.records > 0 || !lazy {
			part.close()
		}
	}
}
