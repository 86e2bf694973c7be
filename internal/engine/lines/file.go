package lines

import (
	"fmt"
	"io"
)

// The bytes after a split may be costly, and few are usually needed.
const (
	firstPiece = 1 << 10
	maxPiece   = 4 << 20
)

// file reads a split's bytes and then, only if asked, those after it.
type file struct {
	open   OpenFunc
	piece  io.ReadCloser
	offset int64 // of the next byte
	end    int64 // of the current piece
	size   int64
	next   int64 // the length of the next piece
}

func (f *file) reset(open OpenFunc, start, end, size int64) {
	f.close()
	*f = file{open: open, offset: start, end: end, size: size, next: firstPiece}
}

func (f *file) Read(p []byte) (int, error) {
	if f.offset >= f.size {
		return 0, io.EOF
	}
	if f.offset == f.end {
		f.close()
		f.end, f.next = min(f.end+f.next, f.size), min(4*f.next, maxPiece)
	}
	if f.piece == nil {
		piece, err := f.open(f.offset, f.end-f.offset)
		if err != nil {
			return 0, err
		}
		f.piece = piece
	}
	n, err := f.piece.Read(p[:min(int64(len(p)), f.end-f.offset)])
	f.offset += int64(n)
	if !isEnd(err) {
		return n, err
	}
	if f.offset < f.end {
		return n, fmt.Errorf("the file ends at byte %d, but had %d bytes when the job started", f.offset, f.size)
	}
	return n, nil
}

func (f *file) close() {
	if f.piece != nil {
		_ = f.piece.Close() // only read
		f.piece = nil
	}
}
