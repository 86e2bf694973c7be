package api

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"

	"github.com/mrmesh/mrnode/internal/fault"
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

// ShuffleBuffer is how much is moved at a time. QUIC is several times slower with small writes.
const ShuffleBuffer = 256 << 10

// FetchSources copies those of an assignment's sources that this peer has to w,
// end to end, and notes where they lie in that file, whose name is path. It
// returns how many it copied. A next one that is gone is a wire.NotFound error,
// and a peer that fails is wire.Unavailable.
func (p Peer) FetchSources(ctx context.Context, a *tracker.Assignment, sources []int, path string, w io.Writer) (int, error) {
	request := ShuffleRequest{Job: a.Job, Buckets: a.Task.Buckets}
	for _, source := range sources {
		request.Attempts = append(request.Attempts, a.Producers[source].Attempt)
	}
	reply, err := openWatched(ctx, p, ShufflePath, bytes.NewReader(wire.Marshal(request)), stallLimit)
	if err != nil {
		return 0, unanswered(err)
	}
	defer reply.Close()
	buffer, offset := make([]byte, ShuffleBuffer), int64(0)
	for done, source := range sources {
		size, err := copySource(reply, w, buffer)
		if err != nil {
			return done, err
		}
		into := &a.Task.Sources[source]
		into.Path, into.Offset, into.Length, offset = path, offset, size, offset+size
	}
	return len(sources), nil
}

func copySource(reply io.Reader, w io.Writer, buffer []byte) (size int64, err error) {
	if err := binary.Read(reply, binary.LittleEndian, &size); err != nil {
		return 0, unanswered(err)
	}
	if size <= 0 {
		return 0, wire.Errorf(wire.NotFound, "a map's output is missing or damaged")
	}
	for left := size; left > 0; {
		chunk := buffer[:min(left, int64(len(buffer)))]
		if _, err := io.ReadFull(reply, chunk); err != nil {
			return 0, unanswered(err)
		}
		if err := fault.Point("shuffle.fetch"); err != nil {
			return 0, err
		}
		if _, err := w.Write(chunk); err != nil {
			return 0, err
		}
		left -= int64(len(chunk))
	}
	return size, nil
}

func unanswered(err error) error { return wire.Errorf(wire.Unavailable, "%v", err) }
