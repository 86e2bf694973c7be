package sorter

import (
	"os"
	"slices"

	"github.com/mrmesh/mrnode/internal/engine"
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

	writer shuffle.Writer
	framed []byte
	merge  merge
}

func (s *spills) add(sorted *Cursor) error {
	run, err := s.write(sorted)
	if err == nil {
		s.runs = append(s.runs, run)
	}
	return err
}

func (s *spills) write(sorted *Cursor) (plan.Source, error) {
	path, err := s.newPath()
	if err != nil {
		return plan.Source{}, &engine.DiskError{Err: err}
	}
	if err := s.writer.Create(path, 1, false); err != nil {
		return plan.Source{}, err
	}
	defer s.writer.Abandon()
	for sorted.Next() {
		size := record.Size(len(sorted.Key), len(sorted.Value))
		s.largest, s.framed = max(s.largest, size), slices.Grow(s.framed[:0], size)[:size]
		record.Put(s.framed, sorted.Key, sorted.Value)
		if err := s.writer.Append(0, 0, s.framed, 1); err != nil {
			return plan.Source{}, err
		}
		s.tick()
	}
	if err := sorted.Err(); err != nil {
		return plan.Source{}, err
	}
	summary, err := s.writer.Finish()
	s.written += summary.FileSize
	return plan.Source{Path: path, Digest: summary.Digest}, err
}

func (s *spills) newPath() (string, error) {
	file, err := os.CreateTemp(s.dir, "spill-")
	if err != nil {
		return "", err
	}
	return file.Name(), file.Close()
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
	s.remove(s.runs)
	s.runs, s.largest = nil, 0
}
