package api

import (
	"bytes"
	"context"
	"io"

	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/internal/wire"
)

// ShufflePath takes a ShuffleRequest on the bulk lane. For each attempt in
// turn the reply has a little-endian 64-bit size and a shuffle file of that
// size. A size of ShuffleGone ends the reply early.
const ShufflePath = "/v1/shuffle"

// ShuffleGone stands for a shuffle file that is missing or damaged.
const ShuffleGone int64 = -1

// ShuffleRequest asks a node for some buckets of all that it holds for a reducer.
type ShuffleRequest struct {
	Job      string
	Attempts []tracker.AttemptID
	Buckets  plan.Range
}

// OpenShuffle returns the reply, which fails if the node falls silent.
func (p Peer) OpenShuffle(ctx context.Context, request ShuffleRequest) (io.ReadCloser, error) {
	return openWatched(ctx, p, ShufflePath, bytes.NewReader(wire.Marshal(request)), stallLimit)
}
