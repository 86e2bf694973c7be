package lines

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/mrmesh/mrnode/internal/plan"
)

// decoders keeps what is costly to make again for each of many small files.
type decoders struct {
	buffered *bufio.Reader
	gzip     gzip.Reader
	zstd     *zstd.Decoder
}

// open returns the content of src, with all its members.
func (d *decoders) open(encoding plan.Encoding, src io.Reader) (io.Reader, error) {
	if encoding == plan.UTF16 {
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Reader(src), nil
	}
	if d.buffered == nil {
		d.buffered = bufio.NewReaderSize(src, 64<<10)
	}
	d.buffered.Reset(src)
	content, err := d.decompress(encoding)
	if err != nil {
		return nil, explain(encoding, err)
	}
	return &decompressed{content, encoding}, nil
}

func (d *decoders) decompress(encoding plan.Encoding) (_ io.Reader, err error) {
	// Some decoders take an empty file for empty content.
	if _, err := d.buffered.Peek(1); err != nil {
		return nil, err
	}
	switch encoding {
	case plan.Gzip:
		return &d.gzip, d.gzip.Reset(d.buffered)
	case plan.Bzip2:
		return bzip2.NewReader(d.buffered), nil
	default:
		if d.zstd == nil {
			// With one decoder there are no goroutines, and so nothing to close.
			if d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1)); err != nil {
				return nil, err
			}
		}
		return d.zstd, d.zstd.Reset(d.buffered)
	}
}

// decompressed says in its errors what was being decoded.
type decompressed struct {
	content  io.Reader
	encoding plan.Encoding
}

func (d *decompressed) Read(p []byte) (int, error) {
	n, err := d.content.Read(p)
	if err != nil && !isEnd(err) {
		err = explain(d.encoding, err)
	}
	return n, err
}

// isEnd tells the end of a stream from a failure that wraps io.EOF.
func isEnd(err error) bool { return errors.Is(err, io.EOF) && errors.Unwrap(err) == nil }

func explain(encoding plan.Encoding, err error) error {
	if isEnd(err) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the %s data is cut short: %w", encoding, err)
	}
	return fmt.Errorf("decode as %s: %w", encoding, err)
}
