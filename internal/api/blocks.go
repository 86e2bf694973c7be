package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// Every node serves these on the bulk lane. Their arguments are in the query.
const (
	// GetBlockPath answers with "length" verified bytes from "offset" of the
	// block "id". A reply that ends early has failed.
	GetBlockPath = "/v1/blocks/get"
	// PutBlockPath stores the "size" bytes of its body as the block "id", and has
	// "more" copies made on the first nodes of "next" that will take one. The
	// reply is a PutWorking for every PutPulse that passes, then PutDone and a Receipt.
	PutBlockPath = "/v1/blocks/put"
)

// The signs of life in the reply to a put. They tell a node that waits for its
// disk, or for the next node, from one that is frozen.
const (
	PutWorking byte = 0
	PutDone    byte = 1
	PutPulse        = 500 * time.Millisecond
)

const (
	// stallLimit is how long a node may be silent before the next is tried.
	stallLimit = 3 * time.Second
	// lastStallLimit applies to a read once no other node is left to try.
	lastStallLimit = 8 * time.Second
	// shunFor is how long a node that failed is the last choice.
	shunFor = 10 * time.Second
	// spareNodes is how many stand-ins a put passes down its chain.
	spareNodes = 4
)

// Receipt says where a block is synced to disk, and who failed to take it.
type Receipt struct {
	Stored []string
	Failed map[string]string // the reason, by node
}

// Copier reads and writes blocks on other nodes, and passes over those that
// fail or stall. It is safe for concurrent use.
type Copier struct {
	// Dial reaches the node with an ID on the bulk lane.
	Dial func(node string) Peer

	failedAt sync.Map // node ID to time.Time
}

func (c *Copier) shun(node string) { c.failedAt.Store(node, time.Now()) }

func (c *Copier) shunned(node string) bool {
	at, ok := c.failedAt.Load(node)
	return ok && time.Since(at.(time.Time)) < shunFor
}

// Write stores a block of size bytes on the first nodes of candidates that take
// it, up to the given number of copies. It sends the data once, to a node that
// passes it on, and calls open again only if that node fails. Too few copies are
// not an error: that is left to the caller.
func (c *Copier) Write(ctx context.Context, id catalog.BlockID, size int64, open func() io.Reader, candidates []string, copies int) (Receipt, error) {
	receipt := Receipt{Failed: map[string]string{}}
	for len(receipt.Stored) < copies {
		untried := slices.DeleteFunc(slices.Clone(candidates), func(node string) bool {
			_, failed := receipt.Failed[node]
			return failed || slices.Contains(receipt.Stored, node)
		})
		chain := slices.DeleteFunc(slices.Clone(untried), c.shunned)
		if len(chain) == 0 && len(receipt.Stored) == 0 {
			chain = untried
		}
		if len(chain) == 0 {
			break
		}
		more := copies - len(receipt.Stored) - 1
		body := &loan{source: open()}
		got, err := c.put(ctx, id, size, body, chain[:min(len(chain), 1+more+spareNodes)], more)
		if own := cmp.Or(body.end(), ctx.Err()); own != nil {
			return receipt, own
		}
		if err != nil {
			got = Receipt{Failed: map[string]string{chain[0]: err.Error()}}
		}
		receipt.Stored = append(receipt.Stored, got.Stored...)
		for node, reason := range got.Failed {
			receipt.Failed[node] = reason
			c.shun(node)
		}
	}
	return receipt, nil
}

func (c *Copier) put(ctx context.Context, id catalog.BlockID, size int64, body io.Reader, chain []string, more int) (Receipt, error) {
	query := url.Values{"id": {id.String()}, "size": {strconv.FormatInt(size, 10)}, "more": {strconv.Itoa(more)}, "next": chain[1:]}
	reply, err := openWatched(ctx, c.Dial(chain[0]), PutBlockPath+"?"+query.Encode(), body, stallLimit)
	if err != nil {
		return Receipt{}, err
	}
	defer reply.Close()
	for sign := []byte{PutWorking}; sign[0] == PutWorking; {
		if _, err := io.ReadFull(reply, sign); err != nil {
			return Receipt{}, err
		}
	}
	var receipt Receipt
	if err := wire.NewDecoder(reply).Decode(&receipt); err != nil {
		return Receipt{}, err
	}
	if _, failed := receipt.Failed[chain[0]]; !failed && !slices.Contains(receipt.Stored, chain[0]) {
		return Receipt{}, errors.New("its receipt does not mention it")
	}
	return receipt, nil
}

// loan lends a reader to a transport, which may go on reading a request's body
// after the request has failed and the bytes have been put to other use.
type loan struct {
	mu     sync.Mutex
	source io.Reader // nil once the loan has ended
	err    error
}

func (l *loan) Read(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.source == nil {
		return 0, io.ErrClosedPipe
	}
	n, err := l.source.Read(p)
	if !errors.Is(err, io.EOF) {
		l.err = err
	}
	return n, err
}

// end takes the reader back, and returns its failure if it had one.
func (l *loan) end() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.source = nil
	return l.err
}

// Read writes a range of block to w, going on at another of nodes where one
// fails. An error from w is returned as it is. Any other is wire.Unavailable if
// a holder could not be reached, and otherwise wire.Corrupt.
func (c *Copier) Read(ctx context.Context, block catalog.Block, nodes []catalog.Node, offset, length int64, w io.Writer) error {
	want := &wanted{id: block.ID, offset: offset, left: length, w: w}
	failures := map[string]error{}
	sources, limit := c.sources(block, nodes), stallLimit
	for want.left > 0 && len(sources) > 0 {
		before := want.left
		for _, node := range sources {
			err := want.get(ctx, c.Dial(node.ID), limit)
			if own := cmp.Or(want.writeErr, ctx.Err()); own != nil || err == nil {
				return own
			}
			if failures[node.ID] = err; wire.KindOf(err) == wire.Unavailable {
				c.shun(node.ID)
			}
		}
		if want.left < before {
			continue // copies that are damaged in different places still add up
		}
		sources = slices.DeleteFunc(sources, func(n catalog.Node) bool {
			return limit == lastStallLimit || !n.Alive || !slices.Contains(block.Nodes, n.ID) || wire.KindOf(failures[n.ID]) != wire.Unavailable
		})
		limit = lastStallLimit
	}
	if want.left == 0 {
		return nil
	}
	return unreadable(block, nodes, failures)
}

// sources returns the nodes to ask, best first. Nodes that are not listed come
// into it because the list may be old, and leaves out copies that are partly damaged.
func (c *Copier) sources(block catalog.Block, nodes []catalog.Node) []catalog.Node {
	var sound, shunned, unlisted, lost []catalog.Node
	for _, node := range nodes {
		switch listed := slices.Contains(block.Nodes, node.ID); {
		case listed && !node.Alive:
			lost = append(lost, node)
		case listed && c.shunned(node.ID):
			shunned = append(shunned, node)
		case listed:
			sound = append(sound, node)
		case node.Alive && !c.shunned(node.ID):
			unlisted = append(unlisted, node)
		}
	}
	first := block.ID.Nonce % uint64(max(len(sound), 1)) // spreads the load
	return slices.Concat(sound[first:], sound[:first], shunned, unlisted, lost)
}

func unreadable(block catalog.Block, nodes []catalog.Node, failures map[string]error) error {
	kind := wire.Corrupt
	var reasons []string
	for _, id := range block.Nodes {
		err := cmp.Or(failures[id], wire.Errorf(wire.Unavailable, "it is not in the mesh"))
		if wire.KindOf(err) == wire.Unavailable {
			kind = wire.Unavailable
		}
		reasons = append(reasons, fmt.Sprintf("node %s: %v", NodeName(nodes, id), err))
	}
	if reasons == nil {
		reasons = []string{"every copy is damaged or gone"}
	}
	return wire.Errorf(kind, "cannot read block %v: %s", block.ID, strings.Join(reasons, "; "))
}

// NodeName returns the name of the node with an ID, or the ID if there is none.
func NodeName(nodes []catalog.Node, id string) string {
	if at := slices.IndexFunc(nodes, func(n catalog.Node) bool { return n.ID == id }); at >= 0 {
		return nodes[at].Name
	}
	return id
}

// wanted is what is left of a read.
type wanted struct {
	id           catalog.BlockID
	offset, left int64
	w            io.Writer
	writeErr     error
}

var readBuffers = sync.Pool{New: func() any { return new([ShuffleBuffer]byte) }}

func (r *wanted) get(ctx context.Context, peer Peer, limit time.Duration) error {
	path := fmt.Sprintf("%s?id=%v&offset=%d&length=%d", GetBlockPath, r.id, r.offset, r.left)
	reply, err := openWatched(ctx, peer, path, nil, limit)
	if err != nil {
		return err
	}
	defer reply.Close()
	buffer := readBuffers.Get().(*[ShuffleBuffer]byte)
	defer readBuffers.Put(buffer)
	for r.left > 0 && err == nil {
		var n int
		n, err = io.ReadFull(reply, buffer[:min(r.left, int64(len(buffer)))])
		if _, r.writeErr = r.w.Write(buffer[:n]); r.writeErr != nil {
			return r.writeErr
		}
		r.offset, r.left = r.offset+int64(n), r.left-int64(n)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return wire.Errorf(wire.Corrupt, "its reply ended early")
	}
	return err
}

// watched is a reply that fails when its sender is silent for too long. The
// time between reads does not count.
type watched struct {
	body   io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	limit  time.Duration
}

func openWatched(ctx context.Context, peer Peer, path string, body io.Reader, limit time.Duration) (io.ReadCloser, error) {
	w := &watched{limit: limit}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(limit, func() { w.cancel(fmt.Errorf("no answer for %v", limit)) })
	defer w.timer.Stop()
	var err error
	if w.body, err = peer.Stream(w.ctx, path, body); err != nil {
		if cause := context.Cause(w.ctx); cause != nil {
			err = unreachable{cause}
		}
		w.cancel(nil)
		return nil, err
	}
	return w, nil
}

func (w *watched) Read(p []byte) (int, error) {
	w.timer.Reset(w.limit)
	n, err := w.body.Read(p)
	w.timer.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = unreachable{cmp.Or(context.Cause(w.ctx), err)}
	}
	return n, err
}

func (w *watched) Close() error {
	defer w.cancel(nil)
	return w.body.Close()
}
