package runner

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/engine/shuffle"
	"github.com/mrmesh/mrnode/internal/executor"
	"github.com/mrmesh/mrnode/internal/fault"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/internal/worker"
)

const (
	parallelFetches = 4
	// QUIC is several times slower with small writes.
	transferBuffer = 256 << 10
)

func (r *Runner) serveShuffle(w http.ResponseWriter, req *http.Request) {
	var request api.ShuffleRequest
	if err := errors.Join(api.ReadRequest(req, &request), fault.Point("shuffle.serve")); err != nil {
		api.WriteError(w, err)
		return
	}
	// A reply that ends early tells the reducer's node all that it can use.
	out := bufio.NewWriterSize(w, transferBuffer)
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
func (r *Runner) fetchShuffle(ctx context.Context, a *tracker.Assignment, order *worker.Order) (int64, error) {
	sources := map[string][]int{}
	for i, producer := range a.Producers {
		if producer.Node != r.config.Node.ID {
			sources[producer.Node] = append(sources[producer.Node], i)
		}
	}
	var fetched atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFetches)
	for node, indexes := range sources {
		group.Go(func() error {
			file, err := os.CreateTemp(order.ScratchDir, "fetched")
			if err != nil {
				return err
			}
			f := &fetch{assignment: a, order: order, node: node, nodeName: r.config.Name(node), file: file}
			err = f.run(ctx, r.config.Dial(node), indexes)
			fetched.Add(f.size)
			return errors.Join(err, file.Close())
		})
	}
	err := group.Wait()
	return fetched.Load(), err
}

// fetch copies one node's sources into one file, end to end.
type fetch struct {
	assignment     *tracker.Assignment
	order          *worker.Order
	node, nodeName string
	file           *os.File
	size           int64
}

func (f *fetch) run(ctx context.Context, peer api.Peer, sources []int) error {
	request := api.ShuffleRequest{Job: f.assignment.Job, Buckets: f.order.Task.Buckets}
	for _, source := range sources {
		request.Attempts = append(request.Attempts, f.assignment.Producers[source].Attempt)
	}
	reply, err := peer.OpenShuffle(ctx, request)
	if err != nil {
		return f.unreachable(err)
	}
	defer reply.Close()
	buffer := make([]byte, transferBuffer)
	for _, source := range sources {
		if err := f.receive(reply, source, buffer); err != nil {
			return err
		}
	}
	return nil
}

func (f *fetch) receive(reply io.Reader, source int, buffer []byte) error {
	var size int64
	if err := binary.Read(reply, binary.LittleEndian, &size); err != nil {
		return f.unreachable(err)
	}
	if size <= 0 {
		return &executor.Failure{
			Cause: tracker.SourceGone, Source: f.assignment.Producers[source],
			Err: fmt.Errorf("a map's output on node %s is missing or damaged", f.nodeName),
		}
	}
	into := &f.order.Task.Sources[source]
	into.Path, into.Offset, into.Length = f.file.Name(), f.size, size
	for end := f.size + size; f.size < end; {
		chunk := buffer[:min(end-f.size, int64(len(buffer)))]
		if _, err := io.ReadFull(reply, chunk); err != nil {
			return f.unreachable(err)
		}
		if err := fault.Point("shuffle.fetch"); err != nil {
			return err
		}
		if _, err := f.file.Write(chunk); err != nil {
			return err
		}
		f.size += int64(len(chunk))
	}
	return nil
}

func (f *fetch) unreachable(err error) error {
	return &executor.Failure{
		Cause: tracker.SourceUnreachable, Source: tracker.Producer{Node: f.node},
		Err: fmt.Errorf("cannot fetch map output from node %s: %w", f.nodeName, err),
	}
}
