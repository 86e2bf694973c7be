package blockfile

import (
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/mrmesh/mrnode/internal/base/disk"
)

// Writer writes one block file. It does not buffer, so write in large pieces.
type Writer struct {
	file *disk.File
	out  io.WriteCloser // file, or what stands before it
	size int64
	sums []uint32 // the last one grows until its chunk is full
}

// Create starts a block file at path, which must not exist.
func Create(path string) (*Writer, error) {
	return create(path, func(file *disk.File) io.WriteCloser { return file })
}

// CreateUncached is Create for a block that nobody is about to read.
func CreateUncached(path string) (*Writer, error) {
	return create(path, func(file *disk.File) io.WriteCloser { return file.Uncached() })
}

func create(path string, through func(*disk.File) io.WriteCloser) (*Writer, error) {
	file, err := disk.Create(path)
	if err != nil {
		return nil, err
	}
	file.KeepReserve()
	out := through(file)
	if _, err := out.Write(append([]byte(magic), version)); err != nil {
		file.Abort()
		return nil, err
	}
	return &Writer{file: file, out: out}, nil
}

// Write appends p to the block's data.
func (w *Writer) Write(p []byte) (int, error) {
	n, err := w.out.Write(p)
	for rest := p[:n]; len(rest) > 0; {
		used := int(w.size % chunkSize)
		if used == 0 {
			w.sums = append(w.sums, 0)
		}
		take := min(len(rest), chunkSize-used)
		last := &w.sums[len(w.sums)-1]
		*last = crc32.Update(*last, castagnoli, rest[:take])
		w.size += int64(take)
		rest = rest[take:]
	}
	return n, err
}

// Close finishes the file and syncs it. Syncing its folder is left to the caller.
func (w *Writer) Close() error {
	trailer := make([]byte, 0, trailerSize(w.size))
	for _, sum := range w.sums {
		trailer = binary.LittleEndian.AppendUint32(trailer, sum)
	}
	trailer = binary.LittleEndian.AppendUint64(trailer, uint64(w.size))
	trailer = binary.LittleEndian.AppendUint32(trailer, crc32.Checksum(trailer, castagnoli))
	_, _ = w.out.Write(trailer) // Close reports it
	return w.out.Close()
}

// Abort closes the file if it is still open, and removes it.
func (w *Writer) Abort() { w.file.Abort() }
