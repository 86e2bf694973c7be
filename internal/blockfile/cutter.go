package blockfile

import (
	"bytes"
	"io"
	"io/fs"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// maxWindow bounds the bytes that a Cutter holds back.
const maxWindow = 1 << 20

// Piece describes a block that a Cutter made.
type Piece struct {
	Size int64
	// EndsLine says that its last byte is a line feed.
	EndsLine bool
}

// Cutter cuts a stream into blocks. Each ends at the last line feed that fits,
// if that is within 1 MiB of the block size, and otherwise at the block size.
// A stream that fits one block is not cut, and an empty one makes no block.
type Cutter struct {
	blockSize int64
	window    int64
	next      func() (io.WriteCloser, error)

	block   io.WriteCloser // nil between blocks
	current Piece          // what block has been given
	held    []byte         // follows current, and may yet go to the next block
	pieces  []Piece
	err     error
}

// NewCutter returns a Cutter that calls next for each block, after it has
// closed the one before. After an error it leaves the last block open, for the
// caller to abort.
func NewCutter(blockSize int64, next func() (io.WriteCloser, error)) *Cutter {
	c := &Cutter{blockSize: blockSize, window: min(blockSize, maxWindow), next: next}
	if blockSize < 1 {
		c.err = wire.Errorf(wire.Invalid, "the block size must be at least 1 byte, not %d", blockSize)
	}
	return c
}

// Write passes p on, except for bytes that lie where a cut may fall.
func (c *Cutter) Write(p []byte) (n int, err error) {
	for c.err == nil && n < len(p) {
		rest := p[n:]
		used := c.current.Size + int64(len(c.held))
		switch beforeWindow := c.blockSize - c.window - used; {
		case used == c.blockSize:
			c.cut()
		case beforeWindow > 0:
			take := min(int64(len(rest)), beforeWindow)
			c.release(len(c.held))
			c.emit(rest[:take])
			n += int(take)
		default:
			take := min(int64(len(rest)), c.blockSize-used)
			c.held = append(c.held, rest[:take]...)
			n += int(take)
		}
	}
	return n, c.err
}

// Close finishes the last block.
func (c *Cutter) Close() error {
	c.release(len(c.held))
	c.finishBlock()
	if c.err != nil {
		return c.err
	}
	c.err = fs.ErrClosed
	return nil
}

// Pieces returns the finished blocks, in order.
func (c *Cutter) Pieces() []Piece { return c.pieces }

func (c *Cutter) cut() {
	end := bytes.LastIndexByte(c.held, '\n') + 1
	if end == 0 {
		end = len(c.held)
	}
	c.release(end)
	c.finishBlock()
}

// release gives the first n held bytes to the current block.
func (c *Cutter) release(n int) {
	c.emit(c.held[:n])
	c.held = c.held[:copy(c.held, c.held[n:])]
}

func (c *Cutter) emit(p []byte) {
	if c.err != nil || len(p) == 0 {
		return
	}
	if c.block == nil {
		if c.block, c.err = c.next(); c.err != nil {
			return
		}
	}
	_, c.err = c.block.Write(p)
	c.current = Piece{Size: c.current.Size + int64(len(p)), EndsLine: p[len(p)-1] == '\n'}
}

func (c *Cutter) finishBlock() {
	if c.err != nil || c.block == nil {
		return
	}
	if c.err = c.block.Close(); c.err == nil {
		c.pieces = append(c.pieces, c.current)
	}
	c.block, c.current = nil, Piece{}
}
