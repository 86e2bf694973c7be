package sorter

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"

	"github.com/mrmesh/mrnode/internal/engine/record"
	"github.com/mrmesh/mrnode/internal/engine/shuffle"
	"github.com/mrmesh/mrnode/internal/plan"
)

// maxFanIn bounds the files that a merge holds open.
const maxFanIn = 100

// spills is a list of sorted runs, oldest first. Each is a shuffle file with
// one bucket, and so has that format's checksums.
type spills struct {
	dir     string
	tick    func()
	runs    []plan.Source
	largest int // record
	written int64

	writer  shuffle.Writer
	writing string // the path of an unfinished run
	framed  []byte
	merge   merge
}

func (s *spills) add(sorted *Cursor) error {
	run, err := s.write(sorted)
	if err == nil {
		s.runs = append(s.runs, run)
	}
	return err
}

func (s *spills) write(sorted *Cursor) (plan.Source, error) {
	if err := s.create(); err != nil {
		return plan.Source{}, err
	}
	defer s.writer.Abandon()
	for sorted.Next() {
		if err := s.put(sorted.Key, sorted.Value); err != nil {
			return plan.Source{}, err
		}
		s.tick()
	}
	if err := sorted.Err(); err != nil {
		return plan.Source{}, err
	}
	return s.finish()
}

// create starts a run, in a file that does not exist yet: ext4 would hurry one
// that was truncated to the disk.
func (s *spills) create() error {
	s.writing = filepath.Join(s.dir, "spill-"+rand.Text())
	return s.writer.Create(s.writing, 1, false)
}

func (s *spills) put(key, value []byte) error {
	size := record.Size(len(key), len(value))
	s.largest, s.framed = max(s.largest, size), slices.Grow(s.framed[:0], size)[:size]
	record.Put(s.framed, key, value)
	return s.writer.Append(0, 0, s.framed, 1)
}

func (s *spills) finish() (plan.Source, error) {
	summary, err := s.writer.Finish()
	run := plan.Source{Path: s.writing, Digest: summary.Digest}
	s.written, s.writing = s.written+summary.FileSize, ""
	return run, err
}

// mergeAll returns a cursor over all runs. If there are more than area has
// buffers for, it first merges neighbours, and no more of them than it must.
func (s *spills) mergeAll(area []byte) (*Cursor, error) {
	fanIn := min(max(len(area)/max(s.largest, shuffle.SegmentBytes), 2), maxFanIn)
	for at := 0; len(s.runs) > fanIn; at++ {
		if at+2 > len(s.runs) {
			at = 0
		}
		end := min(at+min(fanIn, len(s.runs)-fanIn+1), len(s.runs))
		merged, err := s.write(s.merge.start(s.runs[at:end], area))
		if err != nil {
			return nil, err
		}
		s.remove(s.runs[at:end])
		s.runs = slices.Replace(s.runs, at, end, merged)
	}
	return s.merge.start(s.runs, area), nil
}

func (s *spills) remove(runs []plan.Source) {
	s.merge.close()
	for _, run := range runs {
		_ = os.Remove(run.Path) // the scratch folder's owner removes what is left
	}
}

func (s *spills) removeAll() {
	s.writer.Abandon()
	s.remove(s.runs)
	s.runs, s.largest, s.writing = nil, 0, ""
}
