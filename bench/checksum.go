package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"
)

// checksum digests the lines that are written to it.
type checksum struct {
	ordered    bool
	lines, sum uint64
	partial    []byte
}

func (c *checksum) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		c.partial = append(c.partial, piece...)
		if piece[len(piece)-1] != '\n' {
			break
		}
		if c.ordered {
			c.sum = xxh3.HashSeed(c.partial, c.sum)
		} else {
			c.sum += xxh3.Hash(c.partial)
		}
		c.lines++
		c.partial = c.partial[:0]
	}
	return len(p), nil
}

// checksumOf returns the number of lines that read writes, and their digest.
func checksumOf(w workload, read func(*checksum) error) (string, error) {
	if w.opaque {
		return "not compared", nil
	}
	c := checksum{ordered: w.ordered}
	if err := read(&c); err != nil {
		return "", err
	}
	if c.lines == 0 || len(c.partial) > 0 {
		return "", errors.New("the output is empty, or ends inside a line")
	}
	return fmt.Sprintf("%d:%016x", c.lines, c.sum), nil
}

// readOutput writes the local output's parts in order.
func (b *bench) readOutput(sum *checksum) error {
	entries, err := os.ReadDir(b.output())
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "part-") {
			continue
		}
		part, err := os.Open(filepath.Join(b.output(), entry.Name()))
		if err != nil {
			return err
		}
		_, err = io.Copy(sum, part)
		if err := errors.Join(err, part.Close()); err != nil {
			return err
		}
	}
	return nil
}

func compareChecksums(results []result) error {
	var errs []error
	first := map[string]result{}
	for _, r := range results {
		want, seen := first[r.workload]
		if !seen {
			first[r.workload] = r
		} else if r.checksum != want.checksum {
			errs = append(errs, fmt.Errorf("%s: %s gives checksum %s, but %s gives %s", r.workload, want.engine, want.checksum, r.engine, r.checksum))
		}
	}
	return errors.Join(errs...)
}
