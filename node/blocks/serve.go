package blocks

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// stuckAfter is how long a put may get nowhere before this node stops vouching for it.
const stuckAfter = 30 * time.Second

// Register serves the routes that read and write blocks on mux.
func (s *Store) Register(mux *http.ServeMux) {
	mux.HandleFunc("POST "+api.GetBlockPath, s.serveGet)
	mux.HandleFunc("POST "+api.PutBlockPath, s.servePut)
	api.VerifyBlocks.Handle(mux, s.serveVerify)
}

// parseQuery returns the block that a request names, and two of its counts.
func parseQuery(query url.Values, names ...string) (id catalog.BlockID, counts [2]int64, err error) {
	for i, name := range names {
		if counts[i], err = strconv.ParseInt(query.Get(name), 10, 64); err != nil || counts[i] < 0 {
			return id, counts, wire.Errorf(wire.Invalid, "a request for a block has no valid %s", name)
		}
	}
	id, err = catalog.ParseBlockID(query.Get("id"))
	return id, counts, err
}

func (s *Store) serveGet(w http.ResponseWriter, req *http.Request) {
	sink := &countingWriter{w: w}
	id, counts, err := parseQuery(req.URL.Query(), "offset", "length")
	if err == nil {
		w.Header().Set("Content-Type", "application/octet-stream")
		err = s.readLocal(req.Context(), id, counts[0], counts[1], sink)
	}
	// After the first byte, the reader learns of a failure from the short reply.
	if err != nil && sink.written == 0 && sink.err == nil {
		api.WriteError(w, err)
	}
}

func (s *Store) servePut(w http.ResponseWriter, req *http.Request) {
	query := req.URL.Query()
	id, counts, err := parseQuery(query, "size", "more")
	if err != nil {
		api.WriteError(w, err)
		return
	}
	put := &incoming{store: s, id: id, size: counts[0], body: req.Body}
	put.progress()
	done := make(chan api.Receipt)
	go func() { done <- put.run(req.Context(), query["next"], int(counts[1])) }()

	// Failed writes need no handling: the sender has gone, which ends the put.
	pulse := time.NewTicker(api.PutPulse)
	defer pulse.Stop()
	for {
		select {
		case receipt := <-done:
			_, _ = w.Write(append([]byte{api.PutDone}, wire.Marshal(receipt)...))
			return
		case <-pulse.C:
			if !put.stuck() {
				_, _ = w.Write([]byte{api.PutWorking})
				_ = http.NewResponseController(w).Flush()
			}
		}
	}
}

// incoming is a block on its way to this node's disk, and on to the next node.
type incoming struct {
	store *Store
	id    catalog.BlockID
	size  int64
	body  io.Reader
	// movedAt is nil once the block is stored. The next node answers for the rest.
	movedAt atomic.Pointer[time.Time]
}

func (in *incoming) progress() { in.movedAt.Store(new(time.Now())) }

func (in *incoming) stuck() bool {
	at := in.movedAt.Load()
	return at != nil && time.Since(*at) > stuckAfter
}

func (in *incoming) run(ctx context.Context, next []string, more int) api.Receipt {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := in.store
	onward := newRelay(s.held.path(in.id), in.size, more > 0 && len(next) > 0)
	defer onward.close()

	var receipt api.Receipt
	var forwarding sync.WaitGroup
	forwarding.Go(func() {
		// The receipt holds whatever was achieved, and the sender makes up the rest.
		receipt, _ = s.copier.Write(ctx, in.id, in.size, onward.open, next, more)
	})
	err := s.store(in.id, in.size, func(w io.Writer) error { return in.receive(w, onward) })
	in.movedAt.Store(nil)
	onward.stored(err)
	if err != nil {
		cancel()
	}
	forwarding.Wait()
	if err != nil {
		s.config.Logger.Warn("cannot store a block", "block", in.id.String(), "error", err)
		receipt.Failed[s.config.Self] = err.Error()
		return receipt
	}
	receipt.Stored = append(receipt.Stored, s.config.Self)
	return receipt
}

func (in *incoming) receive(w io.Writer, onward *relay) error {
	for left := in.size; left > 0; {
		buffer := chunks.Get().(*chunk)
		n, err := io.ReadFull(in.body, buffer[:min(left, chunkSize)])
		if err != nil {
			return fmt.Errorf("the sender broke off: %w", err)
		}
		if _, err := w.Write(buffer[:n]); err != nil {
			return err
		}
		onward.offer(buffer, n)
		in.progress()
		left -= int64(n)
	}
	return nil
}
