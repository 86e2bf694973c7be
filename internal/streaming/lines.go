package streaming

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

// records are keys and values that no consumer keeps.
type records = flow.Source[string, string]

// join makes a line of each record.
func join(source records, joint string, keyOnly bool) flow.Text {
	return func(a *flow.Attempt, write func(string)) {
		batch := flow.TextBatch{Write: write}
		source(a, flow.Consumer[string, string]{Borrows: true, Emit: func(key, value string) {
			line := append(batch.Lines, key...) //nolint:gocritic // it goes back below
			if joint != "" && !keyOnly {
				line = append(line, joint...)
			}
			if value != "" && !keyOnly {
				line = append(line, value...)
			}
			batch.Lines = append(line, '\n') //nolint:gocritic // the same slice
			batch.Check()
		}})
		batch.Flush()
	}
}

// values makes a line of each record's value.
func values[K any](source flow.Source[K, string]) flow.Text {
	return func(a *flow.Attempt, write func(string)) {
		batch := flow.TextBatch{Write: write}
		source(a, flow.Consumer[K, string]{Borrows: true, Emit: func(_ K, value string) {
			batch.Lines = append(append(batch.Lines, value...), '\n')
			batch.Check()
		}})
		batch.Flush()
	}
}

// cut makes a record of each line that a step prints. Unless the job rejoins, the
// value starts with the separator, so that key and value add up to the line.
func cut(text flow.Text, step Step, rejoin bool) records {
	separator, fields, dropped := orTab(step.OutSeparator), max(step.KeyFields, 1), 0
	if rejoin {
		dropped = len(separator)
	}
	return func(a *flow.Attempt, next flow.Consumer[string, string]) {
		text(a, func(lines string) {
			for lines != "" {
				end := strings.IndexByte(lines, '\n')
				line := lines[:end]
				lines = lines[end+1:]
				if at := keyEnd(line, separator, fields); at < 0 || step.KeyOnlyOut {
					next.Emit(line, "")
				} else {
					next.Emit(line[:at], line[at+dropped:])
				}
			}
		})
	}
}

// keyEnd returns where the line's nth separator starts, or -1.
func keyEnd(line, separator string, n int) int {
	for from := 0; ; n-- {
		var at int
		if len(separator) == 1 {
			at = strings.IndexByte(line[from:], separator[0])
		} else {
			at = strings.Index(line[from:], separator)
		}
		if at < 0 {
			return -1
		} else if n == 1 {
			return from + at
		}
		from += at + len(separator)
	}
}

// lineBuffer turns what a command prints, in any pieces, into whole lines that
// end with LF.
type lineBuffer struct {
	data    []byte // the start of a line
	afterCR bool
	write   func(string)
}

var errLongLine = fmt.Errorf("printed a line that is longer than the limit of %d MiB", plan.MaxRecord>>20)

// room returns where to put the next piece.
func (b *lineBuffer) room() []byte {
	if cap(b.data)-len(b.data) < pipeSize/2 {
		b.data = slices.Grow(b.data, max(pipeSize, min(len(b.data), plan.MaxRecord-len(b.data))))
	}
	return b.data[len(b.data):min(cap(b.data), len(b.data)+pipeSize)]
}

// took says that n bytes of the room are filled.
func (b *lineBuffer) took(n int) error {
	had := len(b.data)
	piece := b.plainEnds(b.data[had : had+n])
	if b.data = b.data[:had+len(piece)]; had+lineLength(piece) > plan.MaxRecord {
		return errLongLine
	}
	if last := bytes.LastIndexByte(piece, '\n'); last >= 0 {
		b.write(memory.String(b.data[:had+last+1]))
		b.data = b.data[:copy(b.data, piece[last+1:])]
	}
	return nil
}

func lineLength(text []byte) int {
	line, _, _ := bytes.Cut(text, []byte{'\n'})
	return len(line)
}

// plainEnds turns CRLF and CR into LF, in place.
func (b *lineBuffer) plainEnds(piece []byte) []byte {
	if !b.afterCR && bytes.IndexByte(piece, '\r') < 0 {
		return piece
	}
	plain := piece[:0]
	for _, c := range piece {
		if c == '\r' {
			plain = append(plain, '\n')
		} else if c != '\n' || !b.afterCR {
			plain = append(plain, c)
		}
		b.afterCR = c == '\r'
	}
	return plain
}

// finish ends a last line that has no terminator.
func (b *lineBuffer) finish() {
	if len(b.data) > 0 {
		b.write(memory.String(append(b.data, '\n')))
	}
}
