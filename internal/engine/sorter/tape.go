package sorter

import (
	"slices"

	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/engine/record"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Tape keeps pieces of data in order, to be played any number of times. What
// does not fit in its area goes to disk. Its errors are *engine.DiskError.
type Tape struct {
	held    []byte // the first pieces, as records without keys
	buffer  []byte // for reading the others back
	spills  spills
	writing string // the path of an unfinished spill
}

// NewTape returns a tape that spills to a file in dir. It must be reset after use.
func NewTape(area []byte, dir string) *Tape {
	held := len(area) * 3 / 4
	return &Tape{held: area[:0:held], buffer: area[held:], spills: spills{dir: dir}}
}

// Add copies a piece. None may be added between Play and Reset.
func (t *Tape) Add(piece []byte) error {
	s, size := &t.spills, record.Size(0, len(piece))
	if used := len(t.held); t.writing == "" && size <= cap(t.held)-used {
		t.held = t.held[:used+size]
		record.Put(t.held[used:], nil, piece)
		return nil
	}
	if t.writing == "" {
		path, err := s.newPath()
		if err != nil {
			return &engine.DiskError{Err: err}
		}
		if err := s.writer.Create(path, 1, false); err != nil {
			return err
		}
		t.writing = path
	}
	s.framed = slices.Grow(s.framed[:0], size)[:size]
	record.Put(s.framed, nil, piece)
	return s.writer.Append(0, 0, s.framed, 1)
}

// Play passes each piece to yield, until that returns false.
func (t *Tape) Play(yield func(piece []byte) bool) error {
	for rest := t.held; len(rest) > 0; {
		var piece []byte
		if _, piece, rest = record.Next(rest); !yield(piece) {
			return nil
		}
	}
	s := &t.spills
	if t.writing != "" {
		summary, err := s.writer.Finish()
		if err != nil {
			return err
		}
		s.runs, t.writing = []plan.Source{{Path: t.writing, Digest: summary.Digest}}, ""
		s.written += summary.FileSize
	}
	if len(s.runs) == 0 {
		return nil
	}
	defer s.merge.close()
	cursor := s.merge.start(s.runs, t.buffer)
	for more := true; more; {
		more = cursor.Next() && yield(cursor.Value)
	}
	return cursor.Err()
}

// Reset forgets all pieces and removes the spill.
func (t *Tape) Reset() {
	if t.held = t.held[:0]; t.writing != "" || len(t.spills.runs) > 0 {
		t.spills.writer.Abandon()
		t.spills.removeAll()
		t.writing = ""
	}
}

// Spilled returns how many bytes the tape has ever written to disk.
func (t *Tape) Spilled() int64 { return t.spills.written }
