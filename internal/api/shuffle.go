package api

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"

	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// ShufflePath takes a ShuffleRequest on the bulk lane. The reply is a series of
// pieces, each after its little-endian 64-bit size: a list of tracker.ShuffleFile,
// and then each of those. A size of ShuffleGone ends the reply early.
const ShufflePath = "/v1/shuffle"

// ShuffleGone stands for a shuffle file that is missing or damaged.
const ShuffleGone int64 = -1

// ShuffleRequest asks a node for some buckets of all that it holds for a reducer.
type ShuffleRequest struct {
	Job     string
	Holding tracker.Holding
	Buckets plan.Range
}

// ShuffleBuffer is how much is moved at a time. QUIC is several times slower with small writes.
const ShuffleBuffer = 256 << 10

// FetchSources copies an assignment's buckets of one of its holdings, which this
// peer has, to w, end to end. It returns where they lie in that file, whose name
// is path. What is gone is a *tracker.BadSource, and a peer that fails is wire.Unavailable.
func (p Peer) FetchSources(ctx context.Context, a *tracker.Assignment, holding tracker.Holding, path string, w io.Writer) ([]plan.Source, error) {
	request := ShuffleRequest{Job: a.Job, Holding: holding, Buckets: a.Task.Buckets}
	reply, err := openWatched(ctx, p, ShufflePath, bytes.NewReader(wire.Marshal(request)), stallLimit)
	if err != nil {
		return nil, unanswered(err)
	}
	defer reply.Close()
	files, err := readFileList(reply)
	if err != nil {
		return nil, unanswered(err)
	}
	if err := holding.Check(files); err != nil {
		return nil, err
	}
	buffer := readBuffers.Get().(*[ShuffleBuffer]byte)
	defer readBuffers.Put(buffer)
	sources, offset := make([]plan.Source, len(files)), int64(0)
	for i, file := range files {
		size, err := copySource(reply, w, buffer[:])
		if err != nil {
			return nil, err
		}
		if size <= 0 {
			return nil, &tracker.BadSource{Stage: file.Stage, Task: file.Task}
		}
		sources[i] = file.Source()
		sources[i].Path, sources[i].Offset, sources[i].Length, offset = path, offset, size, offset+size
	}
	return sources, nil
}

func readFileList(reply io.Reader) (files []tracker.ShuffleFile, err error) {
	var size int64
	if err := binary.Read(reply, binary.LittleEndian, &size); err != nil {
		return nil, err
	}
	list, err := readMessage(io.LimitReader(reply, size))
	if err == nil {
		err = wire.Unmarshal(list, &files)
	}
	return files, err
}

func copySource(reply io.Reader, w io.Writer, buffer []byte) (size int64, err error) {
	if err := binary.Read(reply, binary.LittleEndian, &size); err != nil {
		return 0, unanswered(err)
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
