package sorter

import "github.com/mrmesh/mrnode/internal/engine/record"

// Tape keeps pieces of data in order, to be played any number of times. What
// does not fit in its area goes to disk. Its errors are *engine.DiskError.
type Tape struct {
	held   []byte // the first pieces, as records without keys
	buffer []byte // for reading the others back
	spills spills
}

// NewTape returns a tape that spills to a file in dir. It must be reset after use.
func NewTape(area []byte, dir string) *Tape {
	held := len(area) * 3 / 4
	return &Tape{held: area[:0:held], buffer: area[held:], spills: spills{dir: dir}}
}

// Add copies a piece. None may be added between Play and Reset.
func (t *Tape) Add(piece []byte) error {
	s, size := &t.spills, record.Size(0, len(piece))
	if used := len(t.held); s.writing == "" && size <= cap(t.held)-used {
		t.held = t.held[:used+size]
		record.Put(t.held[used:], nil, piece)
		return nil
	}
	if s.writing == "" {
		if err := s.create(); err != nil {
			return err
		}
	}
	return s.put(nil, piece)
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
	if s.writing != "" {
		run, err := s.finish()
		if err != nil {
			return err
		}
		s.runs = append(s.runs, run)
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
	if t.held = t.held[:0]; t.spills.writing != "" || len(t.spills.runs) > 0 {
		t.spills.removeAll()
	}
}

// Spilled returns how many bytes the tape has ever written to disk.
func (t *Tape) Spilled() int64 { return t.spills.written }
