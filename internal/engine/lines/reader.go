// Package lines owns the reading of text records from splits: terminators,
// ownership at a split's edges, and compressed and UTF-16 files.
package lines

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/plan"
)

const (
	// chunkSize is small enough for a chunk to stay in cache while it is parsed.
	chunkSize = 256 << 10
	// minRead is the least room worth reading into.
	minRead = 4 << 10

	utf8BOM = "\xef\xbb\xbf"
)

// OpenFunc returns exactly length bytes of a file, from offset.
type OpenFunc func(offset, length int64) (io.ReadCloser, error)

// Reader reads the records of one split after another. Records point into
// chunks that are written once, so they stay valid for ever.
type Reader struct {
	delimiter []byte
	file      file
	decoders  decoders
	ahead     ahead
	source    io.Reader // file, or a decoder of it
	binary    bool      // a UTF-16 mark is data

	chunk    []byte // its length is what has been read
	base     int64  // the offset of chunk[0]
	pos      int    // where the next record starts
	searched int    // bytes after pos that start no terminator
	// No LF lies between pos and lf, and no CR between pos and cr.
	lf, cr  int
	afterCR bool // an LF at pos belongs to the previous record
	atEOF   bool
	unended bool // the latest record has no terminator

	end    int64 // records that start here or later are another split's
	offset int64
	count  int64
	err    error
}

// NewReader returns a reader of records that end with delimiter or, if that is
// empty, with LF, CRLF or CR.
func NewReader(delimiter string) *Reader { return &Reader{delimiter: []byte(delimiter)} }

// Start turns to a split. If limit is positive, only the records that start
// within limit bytes of its first one are read, counted after decoding.
func (r *Reader) Start(split plan.Split, open OpenFunc, limit int64) {
	start, end := split.Offset, split.Offset+split.Length
	seek := start > 0 && !split.AtRecord
	if seek {
		// The first record is the one after a terminator that ends here or later.
		start = max(0, start-int64(max(1, len(r.delimiter))))
	}
	r.ahead.stop()
	if seek && limit > 0 {
		r.file.reset(open, start, min(end, split.Offset+limit), split.FileSize)
	} else {
		r.file.reset(open, start, end, split.FileSize)
	}
	r.source, r.end = &r.file, end
	r.chunk, r.base = r.chunk[len(r.chunk):], start
	r.pos, r.searched, r.lf, r.cr = 0, 0, 0, 0
	r.afterCR, r.atEOF, r.unended = false, false, false
	r.offset, r.count, r.err = split.Offset, 0, nil

	if split.Offset == 0 {
		r.err = r.detectEncoding(split)
	}
	if decoded := r.end == math.MaxInt64; decoded && r.err == nil && limit == 0 && split.FileSize >= minAhead {
		r.ahead.start(r.source)
		r.source = &r.ahead
	}
	if seek && split.Length > 0 {
		r.skipToRecord()
	} else if seek {
		r.end = start
	}
	if limit > 0 {
		r.end = min(r.end, r.base+int64(r.pos)+limit)
	}
}

// Next returns the next record and its offset. After ok is false, see Err.
func (r *Reader) Next() (offset int64, text string, ok bool) {
	// Most records end with an LF in a chunk that has no CR.
	if pos := r.pos; r.cr > pos && r.searched == 0 {
		rest := r.chunk[pos:r.cr]
		n := bytes.IndexByte(rest, '\n')
		offset = r.base + int64(pos)
		if n >= 0 && n <= plan.MaxRecord && offset < r.end {
			r.pos, r.offset = pos+n+1, offset
			r.count++
			return offset, memory.String(rest[:n]), true
		}
	}
	return r.next()
}

func (r *Reader) next() (offset int64, text string, ok bool) {
	if !r.atRecord() {
		return 0, "", false
	}
	r.offset = r.base + int64(r.pos)
	r.count++
	text, terminated := r.readRecord()
	if r.unended = !terminated; r.offset == 0 {
		text = strings.TrimPrefix(text, utf8BOM)
	}
	if len(text) > plan.MaxRecord {
		r.err = errTooLong
	}
	if r.err != nil {
		r.cr = 0 // keeps Next off its short cut
		return 0, "", false
	}
	if text == "" && !terminated {
		r.count--
		return 0, "", false
	}
	return r.offset, text, true
}

var errTooLong = fmt.Errorf("the record is longer than the limit of %d MiB; does the file use another delimiter?",
	plan.MaxRecord>>20)

// atRecord reports whether a record of this split may start at pos. It reads
// nothing outside the split.
func (r *Reader) atRecord() bool {
	if r.afterCR && r.base+int64(r.pos) < r.end {
		r.afterCR = false
		if (r.pos < len(r.chunk) || r.fill()) && r.chunk[r.pos] == '\n' {
			r.pos++
		}
	}
	return r.err == nil && r.base+int64(r.pos) < r.end
}

// readRecord consumes the record at pos. If that is far too long, it returns
// only as much as shows it.
func (r *Reader) readRecord() (text string, terminated bool) {
	for {
		if at, size := r.findTerminator(); at >= 0 {
			text = memory.String(r.chunk[r.pos:at])
			r.consume(at, size)
			return text, true
		}
		if r.searched > plan.MaxRecord+len(utf8BOM) || !r.fill() {
			text = memory.String(r.chunk[r.pos:])
			r.pos, r.searched = len(r.chunk), 0
			return text, false
		}
	}
}

// skipToRecord passes over the end of a record that another split owns.
func (r *Reader) skipToRecord() {
	for {
		if at, size := r.findTerminator(); at >= 0 {
			r.consume(at, size)
			return
		}
		r.pos, r.searched = r.pos+r.searched, 0
		if r.base+int64(len(r.chunk)) >= r.end || !r.fill() {
			r.end = r.base
			return
		}
	}
}

func (r *Reader) consume(terminator, size int) {
	r.pos, r.searched = terminator+size, 0
	if len(r.delimiter) > 0 || r.chunk[terminator] != '\r' {
		return
	}
	if r.pos == len(r.chunk) {
		r.afterCR = true
	} else if r.chunk[r.pos] == '\n' {
		r.pos++
	}
}

// findTerminator returns the place and size of the first terminator after pos,
// or -1 if the chunk has none.
func (r *Reader) findTerminator() (at, size int) {
	from := r.pos + r.searched
	if size = len(r.delimiter); size > 0 {
		if at = bytes.Index(r.chunk[from:], r.delimiter); at >= 0 {
			return from + at, size
		}
		r.searched = max(0, len(r.chunk)-r.pos-size+1)
		return -1, 0
	}
	r.lf, r.cr = r.find('\n', max(from, r.lf)), r.find('\r', max(from, r.cr))
	if at = min(r.lf, r.cr); at < len(r.chunk) {
		return at, 1
	}
	r.searched = len(r.chunk) - r.pos
	return -1, 0
}

// find returns the first place of c at or after from, or the chunk's length.
func (r *Reader) find(c byte, from int) int {
	if i := bytes.IndexByte(r.chunk[from:], c); i >= 0 {
		return from + i
	}
	return len(r.chunk)
}

// fill reads more, and reports whether there was any.
func (r *Reader) fill() bool {
	for !r.atEOF && r.err == nil {
		if cap(r.chunk)-len(r.chunk) < minRead {
			r.renewChunk()
		}
		have := len(r.chunk)
		n, err := r.source.Read(r.chunk[have:min(cap(r.chunk), have+chunkSize)])
		r.chunk = r.chunk[:have+n]
		if isEnd(err) {
			r.atEOF = true
		} else if err != nil {
			r.err, r.offset = err, r.base+int64(len(r.chunk))
			return false
		}
		if n > 0 {
			return true
		}
	}
	return false
}

// renewChunk moves the unfinished record to a new chunk.
func (r *Reader) renewChunk() {
	tail := r.chunk[r.pos:]
	size := max(chunkSize, min(2*len(tail), plan.MaxRecord+len(r.delimiter))+2*minRead)
	r.chunk = append(memory.Uncleared(max(size, len(tail)+minRead)), tail...)
	r.base += int64(r.pos)
	r.pos, r.lf, r.cr = 0, 0, 0
}

// detectEncoding puts decoders between the file and the reader, as its name and
// its first bytes demand.
func (r *Reader) detectEncoding(split plan.Split) error {
	if named := plan.EncodingOfName(split.Path); named != plan.Plain {
		if err := r.decode(named, split); err != nil {
			return err
		}
	}
	for more := true; more && int64(len(r.chunk)) < min(plan.HeadSize, r.end); {
		more = r.fill()
	}
	if r.err != nil {
		return r.err
	}
	switch found := plan.EncodingOfHead(r.chunk); found {
	case plan.Plain:
		return nil
	case plan.UTF16:
		if r.binary {
			return nil
		}
		r.source = io.MultiReader(bytes.NewReader(r.chunk), r.source)
		r.chunk, r.atEOF = r.chunk[len(r.chunk):], false
		return r.decode(found, split)
	default:
		return fmt.Errorf("it holds %s data, which its name does not promise; rename it, decompress it or leave it out with --exclude", found)
	}
}

func (r *Reader) decode(encoding plan.Encoding, split plan.Split) (err error) {
	if split.Length != split.FileSize {
		return fmt.Errorf("a %s file cannot be read in splits", encoding)
	}
	r.end = math.MaxInt64
	r.source, err = r.decoders.open(encoding, r.source)
	return err
}

// Err returns what stopped Next before the end of the split, if anything.
func (r *Reader) Err() error { return r.err }

// Offset returns where the latest record starts, or where reading failed,
// counted after decoding.
func (r *Reader) Offset() int64 { return r.offset }

// Terminated reports whether the latest record had a terminator.
func (r *Reader) Terminated() bool { return !r.unended }

// Count returns how many records of the split have been reached.
func (r *Reader) Count() int64 { return r.count }

// Close releases the split's file. Starting another, or reading on in one that is
// not decoded, opens it again.
func (r *Reader) Close() {
	r.ahead.stop()
	r.file.close()
}
