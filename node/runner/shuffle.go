package runner

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/engine/shuffle"
	"github.com/mrmesh/mrnode/internal/executor"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/internal/worker"
)

const parallelFetches = 4

var replyWriters = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, api.ShuffleBuffer) }}

func (r *Runner) serveShuffle(w http.ResponseWriter, req *http.Request) {
	var request api.ShuffleRequest
	if err := errors.Join(api.ReadRequest(req, &request), fault.Point("shuffle.serve")); err != nil {
		api.WriteError(w, err)
		return
	}
	files, err := r.files.Pick(request.Job, request.Holding)
	if err != nil {
		api.WriteError(w, err)
		return
	}
	// A reply that ends early tells the reducer's node all that it can use.
	out := replyWriters.Get().(*bufio.Writer)
	out.Reset(w)
	defer func() {
		_ = out.Flush()
		out.Reset(nil)
		replyWriters.Put(out)
	}()
	list := wire.Marshal(files)
	_, _ = out.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(list))), list...)) // the error sticks
	for _, file := range files {
		slice, err := shuffle.OpenSlice(r.files.Output(request.Job, file), request.Buckets)
		if err != nil {
			_ = binary.Write(out, binary.LittleEndian, api.ShuffleGone)
			return
		}
		if err = binary.Write(out, binary.LittleEndian, slice.Size()); err == nil {
			_, err = slice.WriteTo(out)
		}
		if errors.Join(err, slice.Close()) != nil {
			return
		}
	}
}

// fetchShuffle brings the task's remote sources to disk, with one request for
// each holding. They are not left in streams, where unread ones would block the rest.
func (r *Runner) fetchShuffle(ctx context.Context, a *tracker.Assignment, order *worker.Order) (fetched int64, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFetches)
	sources := make([][]plan.Source, len(a.Holdings))
	// Reducers start at different nodes, so that they do not all ask the same one.
	for turn := range a.Holdings {
		if i := (turn + int(a.Attempt)) % len(a.Holdings); a.Holdings[i].Node != r.config.Node.ID {
			group.Go(func() (err error) {
				sources[i], err = r.fetchFrom(ctx, a, a.Holdings[i], order.ScratchDir)
				return err
			})
		}
	}
	err = group.Wait()
	for _, source := range slices.Concat(sources...) {
		order.Task.Sources, fetched = append(order.Task.Sources, source), fetched+source.Length
	}
	return fetched, err
}

func (r *Runner) fetchFrom(ctx context.Context, a *tracker.Assignment, holding tracker.Holding, dir string) ([]plan.Source, error) {
	file, err := os.CreateTemp(dir, "fetched")
	if err != nil {
		return nil, err
	}
	node := holding.Node
	sources, err := r.config.Dial(node).FetchSources(ctx, a, holding, file.Name(), disk.Guarded(file))
	if bad, is := errors.AsType[*tracker.BadSource](err); is {
		err = &executor.Failure{Cause: tracker.SourceGone, Source: bad, Err: fmt.Errorf("on node %s, %w", r.config.Name(node), err)}
	} else if wire.KindOf(err) == wire.Unavailable {
		err = &executor.Failure{
			Cause: tracker.SourceUnreachable, Source: &tracker.BadSource{Node: node},
			Err: fmt.Errorf("cannot fetch map output from node %s: %w", r.config.Name(node), err),
		}
	}
	return sources, errors.Join(err, file.Close())
}
