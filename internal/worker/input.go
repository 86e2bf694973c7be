package worker

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/blockfile"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/plan"
)

type openRemote func(Range) (io.ReadCloser, error)

// inputFiles opens ranges of an attempt's input files.
type inputFiles struct {
	order  *Order
	remote openRemote
	// The last block stays open, because many small files share one.
	blockID catalog.BlockID
	block   *blockfile.Reader
}

func (in *inputFiles) open(split int, offset, length int64) (io.ReadCloser, error) {
	window := in.order.Windows[split]
	if window.ETag != "" {
		return in.openObject(split, offset, length), nil
	}
	if len(window.Extents) == 0 {
		return openLocal(in.order.Task.Splits[split], window.Modified, offset, length)
	}
	var pieces []catalog.Extent
	at, extents := window.Offset, window.Extents
	if offset < at {
		at, extents = 0, window.Head
	}
	for _, extent := range extents {
		if skip := offset - at; length > 0 && skip >= 0 && skip < extent.Length {
			take := min(length, extent.Length-skip)
			pieces = append(pieces, catalog.Extent{Block: extent.Block, Offset: extent.Offset + skip, Length: take})
			offset, length = offset+take, length-take
		}
		at += extent.Length
	}
	return &storedRange{in: in, pieces: pieces, beyond: length}, nil
}

func (in *inputFiles) close() {
	if in.block != nil {
		_ = in.block.Close()
		in.block = nil
	}
}

// openBlock returns nil if the block cannot be read on this machine.
func (in *inputFiles) openBlock(id catalog.BlockID) *blockfile.Reader {
	path, local := in.order.LocalBlocks[id]
	if !local {
		return nil
	}
	if in.block == nil || in.blockID != id {
		in.close()
		in.blockID = id
		in.block, _ = blockfile.Open(path) // the node will find the damage too, and mend it
	}
	return in.block
}

// storedRange reads pieces of blocks one after another.
type storedRange struct {
	in     *inputFiles
	pieces []catalog.Extent
	// beyond counts bytes asked for outside the window. A reader may ask for
	// more than it turns out to need, so that is an error only when reached.
	beyond  int64
	current io.ReadCloser
	isLocal bool
}

func (r *storedRange) Read(p []byte) (int, error) {
	for len(r.pieces) > 0 {
		piece := &r.pieces[0]
		if err := r.openPiece(*piece); err != nil {
			return 0, err
		}
		n, err := r.current.Read(p[:min(int64(len(p)), piece.Length)])
		piece.Offset, piece.Length = piece.Offset+int64(n), piece.Length-int64(n)
		switch {
		case piece.Length == 0:
			r.pieces = r.pieces[1:]
			return n, r.Close()
		case err == nil:
			return n, nil
		case errors.Is(err, io.EOF):
			return n, io.ErrUnexpectedEOF
		case !r.isLocal:
			return n, err
		}
		// This machine's copy is damaged. The node knows where the others are.
		delete(r.in.order.LocalBlocks, piece.Block)
		if r.current = nil; n > 0 {
			return n, nil
		}
	}
	if r.beyond > 0 {
		return 0, errors.New("a record reaches further than its split may")
	}
	return 0, io.EOF
}

func (r *storedRange) openPiece(piece catalog.Extent) (err error) {
	if r.current != nil {
		return nil
	}
	block := r.in.openBlock(piece.Block)
	if r.isLocal = block != nil; r.isLocal {
		r.current = io.NopCloser(block.Range(piece.Offset, piece.Length))
	} else {
		r.current, err = r.in.remote(Range{Block: piece.Block, Offset: piece.Offset, Length: piece.Length})
	}
	return err
}

func (r *storedRange) Close() (err error) {
	if r.current != nil {
		err, r.current = r.current.Close(), nil
	}
	return err
}

// localRange reads a file in place. The file is checked after it is read, so
// that a change at any moment until then fails the attempt.
type localRange struct {
	file           *os.File
	size, modified int64
	offset, left   int64
}

func openLocal(split plan.Split, modified, offset, length int64) (io.ReadCloser, error) {
	file, err := disk.Open(split.Path)
	if err != nil {
		return nil, err
	}
	return &localRange{file: file, size: split.FileSize, modified: modified, offset: offset, left: length}, nil
}

func (r *localRange) Read(p []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	n, err := r.file.ReadAt(p[:min(int64(len(p)), r.left)], r.offset)
	r.offset, r.left = r.offset+int64(n), r.left-int64(n)
	if r.left > 0 && err == nil {
		return n, nil
	}
	if info, statErr := r.file.Stat(); statErr != nil {
		return 0, statErr
	} else if info.Size() != r.size || info.ModTime().UnixNano() != r.modified || errors.Is(err, io.EOF) {
		return 0, fmt.Errorf("the file changed while the job was reading it")
	}
	return n, err
}

func (r *localRange) Close() error { return r.file.Close() }
