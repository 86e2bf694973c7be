package shuffle

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Slice is a shuffle file made of some of another's buckets. It keeps that
// file's digest and the checksums of its segments, which it does not verify.
type Slice struct {
	file    *os.File
	extents []extent
	trailer []byte
	size    int64
}

type extent struct{ offset, length int64 }

// OpenSlice prepares to copy some buckets of the shuffle file at path.
func OpenSlice(path string, buckets plan.Range) (*Slice, error) {
	file, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	s := &Slice{file: file}
	if err := s.locate(buckets); err != nil {
		_ = file.Close() // only read
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// locate finds the extents to copy and indexes them at their new places.
func (s *Slice) locate(buckets plan.Range) error {
	v, err := openView(s.file, 0, 0, buckets)
	if err != nil {
		return err
	}
	segments, err := v.appendSegments(nil, s.file, buckets)
	if err != nil {
		return err
	}
	slices.SortFunc(segments, func(a, b Segment) int { return cmp.Compare(a.offset, b.offset) })
	end := int64(len(header))
	for i := range segments {
		segment := &segments[i]
		s.include(extent{segment.offset, int64(segment.stored)})
		segment.offset = end
		end += int64(segment.stored)
	}
	slices.SortFunc(segments, byBucketAndOffset)
	f := footer{buckets: buckets, index: end, segments: len(segments), digest: v.digest}
	s.trailer, s.size = appendTrailer(nil, f, segments), f.fileSize()
	return nil
}

func (s *Slice) include(e extent) {
	if n := len(s.extents); n > 0 && s.extents[n-1].offset+s.extents[n-1].length == e.offset {
		s.extents[n-1].length += e.length
		return
	}
	s.extents = append(s.extents, e)
}

// Size returns how many bytes WriteTo writes.
func (s *Slice) Size() int64 { return s.size }

// WriteTo writes the slice. All writes but the last are large. If w is a large
// bufio.Writer, the file is read straight into it, and it is not flushed.
func (s *Slice) WriteTo(w io.Writer) (written int64, err error) {
	out := bufio.NewWriterSize(w, int(min(s.size, writeSize)))
	n, _ := out.WriteString(header) // the error sticks
	written = int64(n)
	for _, e := range s.extents {
		n, err := out.ReadFrom(io.NewSectionReader(s.file, e.offset, e.length))
		if written += n; err != nil {
			return written, err
		}
		if n < e.length {
			return written, fmt.Errorf("%s: %w", s.file.Name(), errCutShort)
		}
	}
	if n, err = out.Write(s.trailer); err == nil && out != w {
		err = out.Flush()
	}
	return written + int64(n), err
}

// Close releases the file.
func (s *Slice) Close() error { return s.file.Close() }
