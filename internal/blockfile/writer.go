package blockfile

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/mrmesh/mrnode/internal/base/disk"
)

// Writer writes one block file. It does not buffer, so write in large pieces.
type Writer struct {
	file *disk.File
	size int64
	sums []uint32 // the last one grows until its chunk is full
}

// Create starts a block file at path, which must not exist.
func Create(path string) (*Writer, error) {
	file, err := disk.Create(path)
	if err != nil {
		return nil, err
	}
	file.KeepReserve()
	if _, err := file.Write(append([]byte(magic), version)); err != nil {
		file.Abort()
		return nil, err
	}
	return &Writer{file: file}, nil
}

// Write appends p to the block's data.
func (w *Writer) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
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
	_, _ = w.file.Write(trailer) // Close reports it
	return w.file.Close()
}

// Abort closes the file if it is still open, and removes it.
func (w *Writer) Abort() { w.file.Abort() }
