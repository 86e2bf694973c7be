package lines

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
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

// Decompress returns the content of src, which must not be plain.
func Decompress(encoding plan.Encoding, src io.Reader) (io.Reader, error) {
	return new(decoders).open(encoding, src)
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
	case plan.Deflate:
		members := &zlibMembers{src: d.buffered}
		members.member, err = zlib.NewReader(d.buffered)
		return members, err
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

// zlibMembers reads on after the first stream, as the other decoders do.
type zlibMembers struct {
	src    *bufio.Reader
	member io.Reader
}

func (z *zlibMembers) Read(p []byte) (int, error) {
	n, err := z.member.Read(p)
	if isEnd(err) {
		if _, err = z.src.Peek(1); err == nil {
			z.member, err = zlib.NewReader(z.src)
		}
	}
	return n, err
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
