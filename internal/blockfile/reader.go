package blockfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync"
	"syscall"

	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/base/wire"
)

// Reader reads a block file and verifies every byte that it hands out. Damage
// is an error of kind wire.Corrupt. Several ranges may be read at once.
type Reader struct {
	file *os.File
	size int64
	sums []byte

	// The last chunk of which only a part was wanted. The next read usually
	// wants the rest.
	mu       sync.Mutex
	cache    []byte
	cachedAt int64
}

// Open opens a block file and checks its header and trailer.
func Open(path string) (*Reader, error) {
	file, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{file: file}
	if err := r.load(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return r, nil
}

func (r *Reader) load() error {
	info, err := r.file.Stat()
	if err != nil {
		return err
	}
	if info.Size() < headerSize+footerSize {
		return r.corrupt("it is cut short")
	}
	var header [headerSize]byte
	if err := r.readFile(header[:], 0); err != nil {
		return err
	}
	if string(header[:len(magic)]) != magic || header[len(magic)] != version {
		return r.corrupt("it does not start as a block of format %d does", version)
	}
	var footer [footerSize]byte
	if err := r.readFile(footer[:], info.Size()-footerSize); err != nil {
		return err
	}
	r.size = int64(binary.LittleEndian.Uint64(footer[:]))
	if r.size < 0 || r.size > info.Size() || headerSize+r.size+trailerSize(r.size) != info.Size() {
		return r.corrupt("its length is not the one that was written")
	}
	r.sums = make([]byte, trailerSize(r.size)-sumSize)
	if err := r.readFile(r.sums, headerSize+r.size); err != nil {
		return err
	}
	if !matches(r.sums, footer[footerSize-sumSize:]) {
		return r.corrupt("its trailer fails its checksum")
	}
	return nil
}

// Size returns the length of the block's data.
func (r *Reader) Size() int64 { return r.size }

// Close closes the file.
func (r *Reader) Close() error { return r.file.Close() }

// Range returns a reader of length bytes from offset. Reading a range that is
// not wholly inside the block fails.
func (r *Reader) Range(offset, length int64) io.Reader {
	s := &section{block: r, offset: offset, left: length}
	if offset < 0 || length < 0 {
		s.err = wire.Errorf(wire.Invalid, "cannot read %d bytes from byte %d of a block", length, offset)
	} else if length > r.size-offset {
		s.err = r.corrupt("it has %d bytes, but %d were expected from byte %d", r.size, length, offset)
	}
	return s
}

type section struct {
	block        *Reader
	offset, left int64
	err          error
}

func (s *section) Read(p []byte) (n int, err error) {
	if s.err == nil && s.left == 0 {
		return 0, io.EOF
	}
	for s.err == nil && s.left > 0 && n < len(p) {
		var read int
		read, s.err = s.block.readSome(p[n:][:min(int64(len(p)-n), s.left)], s.offset)
		n += read
		s.offset += int64(read)
		s.left -= int64(read)
	}
	return n, s.err
}

// readSome reads whole chunks straight into p, or a part of one by way of the cache.
func (r *Reader) readSome(p []byte, offset int64) (int, error) {
	within := offset % chunkSize
	if whole := len(p) - len(p)%chunkSize; within == 0 && whole > 0 {
		if err := r.readChunks(p[:whole], offset); err != nil {
			return 0, err
		}
		return whole, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if start := offset - within; len(r.cache) == 0 || r.cachedAt != start {
		if r.cache == nil {
			r.cache = make([]byte, min(chunkSize, r.size))
		}
		r.cache, r.cachedAt = r.cache[:min(chunkSize, r.size-start)], start
		if err := r.readChunks(r.cache, start); err != nil {
			r.cache = r.cache[:0]
			return 0, err
		}
	}
	return copy(p, r.cache[within:]), nil
}

// readChunks fills p with verified data. Both its ends lie on edges of chunks.
func (r *Reader) readChunks(p []byte, offset int64) error {
	if err := r.readFile(p, headerSize+offset); err != nil {
		return err
	}
	for len(p) > 0 {
		chunk := p[:min(chunkSize, len(p))]
		if !matches(chunk, r.sums[offset/chunkSize*sumSize:]) {
			return r.corrupt("bytes %d to %d fail their checksum", offset, offset+int64(len(chunk)))
		}
		p, offset = p[len(chunk):], offset+chunkSize
	}
	return nil
}

func (r *Reader) readFile(p []byte, position int64) error {
	_, err := r.file.ReadAt(p, position)
	switch {
	case errors.Is(err, io.EOF):
		return r.corrupt("it is cut short")
	case errors.Is(err, syscall.EIO):
		return r.corrupt("%v", syscall.EIO)
	}
	return err
}

func matches(data, sum []byte) bool {
	return crc32.Checksum(data, castagnoli) == binary.LittleEndian.Uint32(sum) || fault.Unguarded("block-checksum")
}

func (r *Reader) corrupt(format string, args ...any) error {
	return wire.Errorf(wire.Corrupt, "block %s is damaged: %s", r.file.Name(), fmt.Sprintf(format, args...))
}
