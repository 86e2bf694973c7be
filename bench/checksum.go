package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"

	records "github.com/mrmesh/mrnode/internal/engine/lines"
	"github.com/mrmesh/mrnode/internal/plan"
)

// notCompared is the checksum where there is no output, or an opaque one.
const notCompared = "none"

// checksum digests the lines that are written to it.
type checksum struct {
	ordered    bool
	lines, sum uint64
	partial    []byte
}

func (c *checksum) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if len(c.partial) > 0 || piece[len(piece)-1] != '\n' {
			c.partial = append(c.partial, piece...)
			piece = c.partial
		}
		if piece[len(piece)-1] != '\n' {
			break
		}
		if c.ordered {
			c.sum = xxh3.HashSeed(piece, c.sum)
		} else {
			c.sum += xxh3.Hash(piece)
		}
		c.lines++
		c.partial = c.partial[:0]
	}
	return len(p), nil
}

// checksumOf returns the number of lines that read writes, and their digest.
func checksumOf(ctx context.Context, w workload, read func(context.Context, io.Writer) error) (string, error) {
	if w.opaque || read == nil {
		return notCompared, nil
	}
	if w.saved != plan.Plain {
		read = decompressing(w.saved, read)
	}
	c := checksum{ordered: w.ordered}
	if err := read(ctx, &c); err != nil {
		return "", err
	}
	if c.lines == 0 || len(c.partial) > 0 {
		return "", errors.New("the output is empty, or ends inside a line")
	}
	return fmt.Sprintf("%d:%016x", c.lines, c.sum), nil
}

func decompressing(encoding plan.Encoding, read func(context.Context, io.Writer) error) func(context.Context, io.Writer) error {
	return func(ctx context.Context, to io.Writer) error {
		packed, pipe := io.Pipe()
		defer packed.Close()
		go func() { pipe.CloseWithError(read(ctx, pipe)) }()
		content, err := records.Decompress(encoding, packed)
		if err == nil {
			_, err = io.Copy(to, content)
		}
		return err
	}
}

// readOutput writes the local output's parts in order.
func (b *bench) readOutput(_ context.Context, to io.Writer) error {
	entries, err := os.ReadDir(b.output())
	for _, entry := range entries {
		if err == nil && strings.HasPrefix(entry.Name(), "part-") {
			err = copyFile(to, filepath.Join(b.output(), entry.Name()))
		}
	}
	return err
}
