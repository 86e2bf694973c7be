package streaming

import (
	"io"

	"github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/zlib"

	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

var compressors = map[Codec]flow.Compressor{
	Gzip:    flow.CompressorFor(plan.Gzip),
	Zstd:    flow.CompressorFor(plan.Zstd),
	Bzip2:   func(w io.Writer) (io.WriteCloser, error) { return bzip2.NewWriter(w, nil) },
	Deflate: func(w io.Writer) (io.WriteCloser, error) { return zlib.NewWriter(w), nil },
}
