package worker

import (
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/blockfile"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// minUncachedMemory is the least with which a task can spare the buffers of a disk.Uncached.
const minUncachedMemory = 96 << 20

// BlockPath returns where the nth block of the order's part is written.
func (o *Order) BlockPath(n int) string { return filepath.Join(o.BlockDir, strconv.Itoa(n)) }

// createPart opens the task's output. The parent removes what a failure leaves.
func createPart(order *Order) (io.WriteCloser, error) {
	uncached := !order.ReadBack && order.Task.Memory >= minUncachedMemory
	switch {
	case order.BlockDir != "":
		blocks, create := 0, blockfile.Create
		if uncached {
			create = blockfile.CreateUncached
		}
		return blockfile.NewCutter(catalog.DefaultBlockSize, func() (io.WriteCloser, error) {
			blocks++
			return create(order.BlockPath(blocks - 1))
		}), nil
	case order.PartPath == "":
		return noPart{io.Discard}, nil
	case order.Transient:
		return os.Create(order.PartPath)
	}
	file, err := disk.Create(order.PartPath)
	if err != nil {
		return nil, err
	}
	if file.LeaveSync(); !uncached {
		return file, nil
	}
	return file.Uncached(), nil
}

type noPart struct{ io.Writer }

func (noPart) Close() error { return nil }

func piecesOf(part io.WriteCloser) []blockfile.Piece {
	if cutter, is := part.(*blockfile.Cutter); is {
		return cutter.Pieces()
	}
	return nil
}
