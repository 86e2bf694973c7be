package lines

import (
	"bytes"
	"io"
	"math"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/plan"
)

// NextBeyond is like Next, but goes on past the end of the split, for a record
// that spans lines.
func (r *Reader) NextBeyond() (offset int64, text string, ok bool) {
	end := r.end
	r.end = math.MaxInt64
	offset, text, ok = r.Next()
	r.end = end
	return offset, text, ok
}

// Buffered consumes those of the split's lines that are at hand, and returns
// them with their terminators. It does not count them.
func (r *Reader) Buffered() string {
	rest := r.chunk[r.pos:]
	rest = rest[:max(0, min(int64(len(rest)), r.end-r.base-int64(r.pos)))]
	rest = rest[:bytes.LastIndexByte(rest, '\n')+1]
	r.pos += len(rest)
	return memory.String(rest)
}

// Block is like Buffered, but stops before any line that does not end with a
// plain LF, and counts the lines. The reader must have no delimiter.
func (r *Reader) Block() string {
	end := min(int64(r.cr), r.end-r.base)
	if r.err != nil || r.searched > 0 || end <= int64(r.pos) {
		return ""
	}
	block := r.chunk[r.pos:end]
	block = block[:bytes.LastIndexByte(block, '\n')+1]
	r.pos += len(block)
	r.count += int64(bytes.Count(block, []byte{'\n'}))
	return memory.String(block)
}

// StartBytes turns to the very first byte of a split, for Take and Read. If
// binary is set, bytes that look like a UTF-16 mark are taken for data.
func (r *Reader) StartBytes(split plan.Split, open OpenFunc, binary bool) {
	split.AtRecord, r.binary = true, binary
	r.Start(split, open, 0)
	r.binary = false
}

// End returns the offset at which the next split starts. A decoded file has none.
func (r *Reader) End() int64 { return r.end }

// Position returns the offset of the next byte, counted after decoding.
func (r *Reader) Position() int64 { return r.base + int64(r.pos) }

// Take returns the next size bytes as a record, or all that are left if those
// are fewer. After ok is false, see Err.
func (r *Reader) Take(size int) (record string, ok bool) {
	r.offset = r.Position()
	for more := true; more && len(r.chunk)-r.pos < size; {
		more = r.fill()
	}
	record = memory.String(r.chunk[r.pos:min(len(r.chunk), r.pos+size)])
	r.pos += len(record)
	return record, r.err == nil
}

// Read reads on from Position, to the end of the file.
func (r *Reader) Read(p []byte) (int, error) {
	if r.pos == len(r.chunk) && !r.fill() && r.err == nil {
		return 0, io.EOF
	}
	if r.err != nil {
		return 0, r.err
	}
	n := copy(p, r.chunk[r.pos:])
	r.pos += n
	return n, nil
}
