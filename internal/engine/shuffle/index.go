package shuffle

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/mrmesh/mrnode/internal/plan"
)

// view is one shuffle file inside a file on disk.
type view struct {
	start int64
	footer
}

// openView checks the header and footer of the shuffle file at start, and that
// it holds the wanted buckets. A length of zero means the rest of the file.
func openView(file *os.File, start, length int64, want plan.Range) (view, error) {
	if length == 0 {
		info, err := file.Stat()
		if err != nil {
			return view{}, err
		}
		length = info.Size() - start
	}
	if length < int64(len(header))+footerSize {
		return view{}, errCutShort
	}
	v := view{start: start}
	var buf [footerSize]byte
	if err := v.readAt(file, buf[:len(header)], 0); err != nil {
		return view{}, err
	}
	if string(buf[:len(header)]) != header {
		return view{}, errors.New("not a shuffle file of this version")
	}
	if err := v.readAt(file, buf[:], length-footerSize); err != nil {
		return view{}, err
	}
	var ok bool
	if v.footer, ok = parseFooter(buf[:]); !ok || v.fileSize() != length {
		return view{}, errors.New("the file is cut short or its footer is corrupt")
	}
	if want.From < v.buckets.From || want.To > v.buckets.To || want.From > want.To {
		return view{}, fmt.Errorf("the file holds buckets [%d, %d), not [%d, %d)",
			v.buckets.From, v.buckets.To, want.From, want.To)
	}
	return v, nil
}

func (v view) readAt(file *os.File, dst []byte, offset int64) error {
	_, err := file.ReadAt(dst, v.start+offset)
	if errors.Is(err, io.EOF) {
		return errCutShort
	}
	return err
}

func (v view) readDirectory(file *os.File, buckets plan.Range) ([]bucketEntry, error) {
	entries := make([]bucketEntry, buckets.To-buckets.From)
	raw := make([]byte, len(entries)*bucketEntrySize)
	if err := v.readAt(file, raw, v.directory()+int64(buckets.From-v.buckets.From)*bucketEntrySize); err != nil {
		return nil, err
	}
	for i := range entries {
		e, ok := parseBucketEntry(raw[i*bucketEntrySize:], buckets.From+i)
		adjoins := i == 0 || e.first == entries[i-1].first+entries[i-1].count
		if !ok || !adjoins || int(e.first)+int(e.count) > v.segments {
			return nil, fmt.Errorf("the directory entry of bucket %d is corrupt", buckets.From+i)
		}
		entries[i] = e
	}
	return entries, nil
}

// appendSegments appends the segments of some buckets, in order of bucket.
func (v view) appendSegments(dst []Segment, file *os.File, buckets plan.Range) ([]Segment, error) {
	directory, err := v.readDirectory(file, buckets)
	if err != nil || len(directory) == 0 {
		return dst, err
	}
	first, last := directory[0], directory[len(directory)-1]
	raw := make([]byte, int(last.first+last.count-first.first)*segmentEntrySize)
	if err := v.readAt(file, raw, v.index+int64(first.first)*segmentEntrySize); err != nil {
		return dst, err
	}
	for i, bucket := range directory {
		entries := raw[:int(bucket.count)*segmentEntrySize]
		raw = raw[len(entries):]
		if !intact(entries, bucket.crc) {
			return dst, fmt.Errorf("the index of bucket %d is corrupt", buckets.From+i)
		}
		for ; len(entries) > 0; entries = entries[segmentEntrySize:] {
			segment := parseSegmentEntry(entries)
			segment.bucket = uint32(buckets.From + i)
			dst = append(dst, segment)
		}
	}
	return dst, nil
}
