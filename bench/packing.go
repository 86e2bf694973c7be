package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// packings store generated lines at a path, by the suffix of the input's name.
var packings = map[string]func(ctx context.Context, path string, lines io.Reader) error{
	"":       encoded(func(w io.Writer) (io.WriteCloser, error) { return transform.NewWriter(w, transform.Nop), nil }),
	".gz":    encoded(func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil }),
	".zst":   encoded(func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) }),
	".utf16": encoded(func(w io.Writer) (io.WriteCloser, error) { return transform.NewWriter(w, utf16.NewEncoder()), nil }),
	".bz2":   packBzip2,
	".files": packFiles,
}

var utf16 = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)

func encoded(encoder func(io.Writer) (io.WriteCloser, error)) func(context.Context, string, io.Reader) error {
	return func(_ context.Context, path string, lines io.Reader) error {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		w, err := encoder(file)
		if err == nil {
			_, err = io.Copy(w, lines)
			err = errors.Join(err, w.Close())
		}
		return errors.Join(err, file.Close())
	}
}

// packBzip2 needs the command, since Go has only a decoder.
func packBzip2(ctx context.Context, path string, lines io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "bzip2")
	cmd.Stdin, cmd.Stdout = lines, file
	return errors.Join(execute(cmd), file.Close())
}

// packFiles makes a folder of files of about 10 kB: 100,000 for each GB.
func packFiles(_ context.Context, path string, lines io.Reader) error {
	if err := os.Mkdir(path, 0o777); err != nil {
		return err
	}
	r := bufio.NewReaderSize(lines, 1<<20)
	for n := 0; ; n++ {
		content, err := io.ReadAll(io.LimitReader(r, 9_999))
		if err != nil || len(content) == 0 {
			return err
		}
		rest, _ := r.ReadBytes('\n') // an error comes again in the next round
		if err := os.WriteFile(filepath.Join(path, fmt.Sprintf("%07d", n)), append(content, rest...), 0o666); err != nil {
			return err
		}
	}
}
