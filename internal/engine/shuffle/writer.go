package shuffle

import (
	"cmp"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/plan"
)

const (
	writeSize = 256 << 10

	// SegmentBytes and segmentRecords bound a segment, unless it comes from one
	// Append, so that a reader with little memory can take it whole.
	SegmentBytes   = 128 << 10
	segmentRecords = 8 << 10
)

// Writer writes one shuffle file. Its errors are *engine.DiskError. The zero
// value is ready for Create, and keeps its buffers from one file to the next.
type Writer struct {
	file     *os.File
	room     disk.Guard
	written  int64
	pending  []byte // what follows the written bytes; it ends with the open segment
	open     Segment
	segments []Segment
	summary  Summary
	packer   packer
}

// Summary describes a finished file.
type Summary struct {
	Records int64
	// Bytes is the size of the records before compression, and BucketBytes
	// divides it among the buckets.
	Bytes       int64
	BucketBytes []int64
	FileSize    int64
	// Digest covers the records, their buckets and their order.
	Digest uint64
}

// Create starts a file of so many buckets. With compress, segments are
// compressed while that pays.
func (w *Writer) Create(path string, buckets int, compress bool) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return &engine.DiskError{Err: err}
	}
	if cap(w.pending) != 2*writeSize {
		w.pending = make([]byte, 0, 2*writeSize)
	}
	*w = Writer{
		file:     file,
		pending:  append(w.pending[:0], header...),
		segments: w.segments[:0],
		summary:  Summary{BucketBytes: make([]int64, buckets)},
		packer:   packer{enabled: compress, scratch: w.packer.scratch},
	}
	return nil
}

// Append adds count whole records to a bucket. Readers get a bucket's records
// by ascending order, and those of equal order as they were appended.
func (w *Writer) Append(bucket, order int, records []byte, count int) error {
	open := &w.open
	if int(open.bucket) != bucket || int(open.order) != order ||
		open.Size()+len(records) > SegmentBytes || open.Records()+count > segmentRecords {
		w.seal()
		if len(w.pending) >= writeSize {
			if err := w.flush(len(w.pending) &^ (writeSize - 1)); err != nil {
				return err
			}
		}
		open.bucket, open.order = uint32(bucket), uint32(order)
	}
	w.pending = append(w.pending, records...)
	open.size += uint32(len(records))
	open.count += uint32(count)
	return nil
}

// seal ends the open segment.
func (w *Writer) seal() {
	s := w.open
	if s.count == 0 {
		return
	}
	start := len(w.pending) - s.Size()
	w.summarize(s, w.pending[start:])
	if packed := w.packer.pack(w.pending[start:]); packed != nil {
		w.pending = append(w.pending[:start], packed...)
	}
	stored := w.pending[start:]
	s.offset, s.stored, s.crc = w.written+int64(start), uint32(len(stored)), checksum(stored)
	w.segments = append(w.segments, s)
	w.open = Segment{}
}

func (w *Writer) summarize(s Segment, records []byte) {
	sum := &w.summary
	sum.Records += int64(s.count)
	sum.Bytes += int64(s.size)
	sum.BucketBytes[s.bucket] += int64(s.size)

	var link [24]byte
	le.PutUint64(link[0:], sum.Digest)
	le.PutUint32(link[8:], s.bucket)
	le.PutUint32(link[12:], s.order)
	le.PutUint64(link[16:], xxh3.Hash(records))
	sum.Digest = xxh3.Hash(link[:])
}

// flush writes size pending bytes. Aligned writes let the page cache use large pages.
func (w *Writer) flush(size int) error {
	err := fault.Point("shuffle.write")
	if err == nil {
		err = w.room.Admit(w.file, size)
	}
	if err == nil {
		_, err = w.file.Write(w.pending[:size])
	}
	if err != nil {
		return &engine.DiskError{Err: err}
	}
	w.written += int64(size)
	w.pending = append(w.pending[:0], w.pending[size:]...)
	return nil
}

// Finish writes the index and closes the file, without syncing it.
func (w *Writer) Finish() (Summary, error) {
	w.seal()
	slices.SortFunc(w.segments, byBucketAndOffset)
	f := footer{
		buckets:  plan.Range{To: len(w.summary.BucketBytes)},
		index:    w.written + int64(len(w.pending)),
		segments: len(w.segments),
		digest:   w.summary.Digest,
	}
	w.pending = appendTrailer(w.pending, f, w.segments)
	if err := w.flush(len(w.pending)); err != nil {
		return Summary{}, err
	}
	if err := w.file.Close(); err != nil {
		return Summary{}, &engine.DiskError{Err: err}
	}
	w.file = nil
	w.summary.FileSize = w.written
	return w.summary, nil
}

// Abandon removes the file, unless it was finished.
func (w *Writer) Abandon() {
	if w.file != nil {
		// The failure that led here is the one worth reporting.
		_ = w.file.Close()
		_ = os.Remove(w.file.Name())
		w.file = nil
	}
}

func byBucketAndOffset(a, b Segment) int {
	return cmp.Or(cmp.Compare(a.bucket, b.bucket), cmp.Compare(a.offset, b.offset))
}
