// Package shuffle owns the file in which a task leaves records for the next
// stage: its format, its writer, its verifying reader and its slices.
//
// A file holds, in order and little-endian:
//
//	header     magic and version
//	segments   whole records of one bucket each, perhaps compressed
//	index      one entry for each segment, bucket by bucket
//	directory  one entry for each bucket, pointing into the index
//	footer     the range of buckets, the index's place and the digest
//
// Every part has a CRC-32C of its own, so a reader touches only the entries
// and segments of the buckets that it wants.
package shuffle

import (
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/plan"
)

const (
	// header ends with the version, which also covers the encoding of records
	// and the hash that assigns keys to buckets.
	header = "mrshuf\x00\x02"

	segmentEntrySize = 28
	bucketEntrySize  = 16
	footerSize       = 32
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	errCutShort = errors.New("the file is cut short")
)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// guarded reports whether what is read must be verified.
func guarded() bool { return !fault.Unguarded("shuffle-checksum") }

func intact(data []byte, sum uint32) bool { return !guarded() || checksum(data) == sum }

// Segment is a checksummed sequence of whole records of one bucket.
type Segment struct {
	offset int64
	stored uint32 // less than size if the segment is compressed
	size   uint32
	count  uint32
	order  uint32
	crc    uint32
	bucket uint32
	source uint32
}

// Size returns how many bytes the records take.
func (s *Segment) Size() int { return int(s.size) }

// Records returns how many records there are.
func (s *Segment) Records() int { return int(s.count) }

// Source returns the index of the source that a Reader found the segment in.
func (s *Segment) Source() int { return int(s.source) }

func (s *Segment) appendEntry(dst []byte) []byte {
	dst = le.AppendUint64(dst, uint64(s.offset))
	for _, n := range [...]uint32{s.stored, s.size, s.count, s.order, s.crc} {
		dst = le.AppendUint32(dst, n)
	}
	return dst
}

func parseSegmentEntry(b []byte) Segment {
	return Segment{
		offset: int64(le.Uint64(b)),
		stored: le.Uint32(b[8:]),
		size:   le.Uint32(b[12:]),
		count:  le.Uint32(b[16:]),
		order:  le.Uint32(b[20:]),
		crc:    le.Uint32(b[24:]),
	}
}

// bucketEntry says which index entries belong to a bucket.
type bucketEntry struct{ first, count, crc uint32 }

// appendTo seeds the checksum with the bucket's number, so that an entry is
// valid only in its own place and zeroed bytes are not an empty bucket.
func (e bucketEntry) appendTo(dst []byte, bucket int) []byte {
	start := len(dst)
	dst = le.AppendUint32(le.AppendUint32(le.AppendUint32(dst, e.first), e.count), e.crc)
	return le.AppendUint32(dst, checksum(dst[start:])^uint32(bucket))
}

func parseBucketEntry(b []byte, bucket int) (e bucketEntry, ok bool) {
	e = bucketEntry{first: le.Uint32(b), count: le.Uint32(b[4:]), crc: le.Uint32(b[8:])}
	return e, intact(b[:12], le.Uint32(b[12:])^uint32(bucket))
}

type footer struct {
	buckets  plan.Range
	index    int64 // where the index starts
	segments int
	digest   uint64
}

func (f footer) directory() int64 { return f.index + int64(f.segments)*segmentEntrySize }

func (f footer) fileSize() int64 {
	return f.directory() + int64(f.buckets.To-f.buckets.From)*bucketEntrySize + footerSize
}

func (f footer) appendTo(dst []byte) []byte {
	start := len(dst)
	dst = le.AppendUint32(le.AppendUint32(dst, uint32(f.buckets.From)), uint32(f.buckets.To))
	dst = le.AppendUint32(le.AppendUint64(dst, uint64(f.index)), uint32(f.segments))
	dst = le.AppendUint64(dst, f.digest)
	return le.AppendUint32(dst, checksum(dst[start:]))
}

func parseFooter(b []byte) (f footer, ok bool) {
	f = footer{
		buckets:  plan.Range{From: int(le.Uint32(b)), To: int(le.Uint32(b[4:]))},
		index:    int64(le.Uint64(b[8:])),
		segments: int(le.Uint32(b[16:])),
		digest:   le.Uint64(b[20:]),
	}
	return f, intact(b[:28], le.Uint32(b[28:]))
}

// appendTrailer appends all that follows the segments, which must be in order
// of bucket.
func appendTrailer(dst []byte, f footer, segments []Segment) []byte {
	directory := make([]byte, 0, (f.buckets.To-f.buckets.From)*bucketEntrySize)
	next := 0
	for bucket := f.buckets.From; bucket < f.buckets.To; bucket++ {
		first, start := next, len(dst)
		for ; next < len(segments) && int(segments[next].bucket) == bucket; next++ {
			dst = segments[next].appendEntry(dst)
		}
		entry := bucketEntry{first: uint32(first), count: uint32(next - first), crc: checksum(dst[start:])}
		directory = entry.appendTo(directory, bucket)
	}
	return f.appendTo(append(dst, directory...))
}
