package shuffle

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/engine/record"
	"github.com/mrmesh/mrnode/internal/plan"
)

const (
	maxOpenFiles = 64
	// windowSegments bounds the index entries held at once, unless a single
	// bucket has more.
	windowSegments = 16 << 10
)

// Reader reads a range of buckets from many sources, and verifies all that it
// reads. Its errors are *engine.SourceError.
type Reader struct {
	sources []plan.Source
	views   []view
	buckets plan.Range
	counts  []int // of segments, for each bucket

	window   plan.Range // the buckets whose segments are loaded
	segments []Segment
	starts   []int // in segments, for each bucket of the window and its end

	files  map[string]*os.File
	newest string
	packed []byte
}

// NewReader checks that every source is the file that the log names, and holds
// the buckets.
func NewReader(sources []plan.Source, buckets plan.Range) (*Reader, error) {
	r := &Reader{
		sources: sources,
		views:   make([]view, len(sources)),
		buckets: buckets,
		counts:  make([]int, buckets.To-buckets.From),
		files:   make(map[string]*os.File),
	}
	for i := range sources {
		if err := r.survey(i); err != nil {
			r.Close()
			return nil, r.blame(i, err)
		}
	}
	return r, nil
}

func (r *Reader) survey(i int) error {
	source := r.sources[i]
	file, err := r.file(i)
	if err != nil {
		return err
	}
	v, err := openView(file, source.Offset, source.Length, r.buckets)
	if err != nil {
		return err
	}
	if guarded() && v.digest != source.Digest {
		return fmt.Errorf("its digest is %016x, not %016x", v.digest, source.Digest)
	}
	r.views[i] = v
	directory, err := v.readDirectory(file, r.buckets)
	for b, entry := range directory {
		r.counts[b] += int(entry.count)
	}
	return err
}

func (r *Reader) blame(i int, err error) error {
	source := r.sources[i]
	return &engine.SourceError{Source: i, Err: fmt.Errorf("stage %d, task %d: %w", source.Stage, source.Task, err)}
}

// file returns a source's file, which stays open at least until the next call.
func (r *Reader) file(source int) (*os.File, error) {
	path := r.sources[source].Path
	if file := r.files[path]; file != nil {
		return file, nil
	}
	// Sources are visited in cycles, so the newest is needed again last.
	if len(r.files) == maxOpenFiles {
		_ = r.files[r.newest].Close() // only read
		delete(r.files, r.newest)
	}
	file, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	r.files[path], r.newest = file, path
	return file, nil
}

// Segments returns a bucket's segments in input order. They are valid until
// the next call, which is cheapest for the next bucket.
func (r *Reader) Segments(bucket int) ([]Segment, error) {
	if bucket < r.window.From || bucket >= r.window.To {
		if err := r.loadWindow(bucket); err != nil {
			return nil, err
		}
	}
	i := bucket - r.window.From
	return r.segments[r.starts[i]:r.starts[i+1]], nil
}

func (r *Reader) loadWindow(from int) error {
	r.window, r.starts = plan.Range{}, append(r.starts[:0], 0)
	window, total := plan.Range{From: from, To: from}, 0
	for _, count := range r.counts[from-r.buckets.From:] {
		if total > 0 && total+count > windowSegments {
			break
		}
		total += count
		window.To++
		r.starts = append(r.starts, total)
	}
	r.segments = slices.Grow(r.segments[:0], total)
	for i := range r.sources {
		if err := r.loadSegments(i, window); err != nil {
			return r.blame(i, err)
		}
	}
	slices.SortFunc(r.segments, r.byBucketAndInputOrder)
	r.window = window
	return nil
}

func (r *Reader) loadSegments(source int, window plan.Range) error {
	file, err := r.file(source)
	if err != nil {
		return err
	}
	start := len(r.segments)
	r.segments, err = r.views[source].appendSegments(r.segments, file, window)
	for i := start; i < len(r.segments); i++ {
		r.segments[i].source = uint32(source)
	}
	return err
}

// byBucketAndInputOrder does not depend on how the sources are listed.
func (r *Reader) byBucketAndInputOrder(a, b Segment) int {
	if a.bucket != b.bucket {
		return cmp.Compare(a.bucket, b.bucket)
	}
	x, y := &r.sources[a.source], &r.sources[b.source]
	return cmp.Or(cmp.Compare(x.Stage, y.Stage), cmp.Compare(a.order, b.order),
		cmp.Compare(x.Task, y.Task), cmp.Compare(a.offset, b.offset))
}

// Read fills dst, which must have the segment's size, with its records.
func (r *Reader) Read(dst []byte, s *Segment) error {
	if err := r.read(dst, s); err != nil {
		return r.blame(int(s.source), fmt.Errorf("bucket %d: %w", s.bucket, err))
	}
	return nil
}

func (r *Reader) read(dst []byte, s *Segment) error {
	file, err := r.file(int(s.source))
	if err != nil {
		return err
	}
	stored, compressed := dst, s.stored < s.size
	if compressed {
		r.packed = slices.Grow(r.packed[:0], int(s.stored))
		stored = r.packed[:s.stored]
	}
	if err := r.views[s.source].readAt(file, stored, s.offset); err != nil {
		return err
	}
	if !intact(stored, s.crc) {
		return fmt.Errorf("the segment at byte %d fails its checksum", s.offset)
	}
	if compressed {
		if err := unpack(dst, stored); err != nil {
			return err
		}
	}
	if guarded() && record.Count(dst) != s.Records() {
		return fmt.Errorf("the segment at byte %d does not hold %d records", s.offset, s.count)
	}
	return nil
}

// Close releases the files.
func (r *Reader) Close() {
	for _, file := range r.files {
		_ = file.Close() // only read
	}
	clear(r.files)
}
