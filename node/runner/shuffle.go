package runner

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/disk"
	"github.com/mrmesh/mrnode/internal/engine/shuffle"
	"github.com/mrmesh/mrnode/internal/executor"
	"github.com/mrmesh/mrnode/internal/fault"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/internal/wire"
	"github.com/mrmesh/mrnode/internal/worker"
)

const parallelFetches = 4

func (r *Runner) serveShuffle(w http.ResponseWriter, req *http.Request) {
	var request api.ShuffleRequest
	if err := errors.Join(api.ReadRequest(req, &request), fault.Point("shuffle.serve")); err != nil {
		api.WriteError(w, err)
		return
	}
	// A reply that ends early tells the reducer's node all that it can use.
	out := bufio.NewWriterSize(w, api.ShuffleBuffer)
	defer func() { _ = out.Flush() }()
	for _, attempt := range request.Attempts {
		slice, err := shuffle.OpenSlice(r.files.Output(request.Job, attempt), request.Buckets)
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
// each node. They are not left in streams, where unread ones would block the rest.
func (r *Runner) fetchShuffle(ctx context.Context, a *tracker.Assignment, order *worker.Order) (fetched int64, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFetches)
	for node, sources := range a.SourcesByNode() {
		if node != r.config.Node.ID {
			group.Go(func() error { return r.fetchFrom(ctx, node, a, sources, order.ScratchDir) })
		}
	}
	err = group.Wait()
	order.Task.Sources = a.Task.Sources
	for _, source := range a.Task.Sources {
		fetched += source.Length // which is zero for one that is read in place
	}
	return fetched, err
}

func (r *Runner) fetchFrom(ctx context.Context, node string, a *tracker.Assignment, sources []int, dir string) error {
	file, err := os.CreateTemp(dir, "fetched")
	if err != nil {
		return err
	}
	done, err := r.config.Dial(node).FetchSources(ctx, a, sources, file.Name(), disk.Guarded(file))
	switch wire.KindOf(err) {
	case wire.NotFound:
		err = &executor.Failure{Cause: tracker.SourceGone, Source: a.Producers[sources[done]], Err: fmt.Errorf("on node %s, %w", r.config.Name(node), err)}
	case wire.Unavailable:
		err = &executor.Failure{
			Cause: tracker.SourceUnreachable, Source: tracker.Producer{Node: node},
			Err: fmt.Errorf("cannot fetch map output from node %s: %w", r.config.Name(node), err),
		}
	}
	return errors.Join(err, file.Close())
}
