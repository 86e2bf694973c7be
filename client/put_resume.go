package client

import (
	"context"
	"sync"
	"time"

	"github.com/mrmesh/mrnode/internal/catalog"
)

// keepEvery is how much of its work a put loses when it is killed, besides the
// blocks that are under way.
const keepEvery = time.Second

// resumer lets a put go on after an interruption. Every try cuts the same data
// into the same blocks, and sends only those whose checksums the mesh has not
// kept, so data that changed in between is never mixed up with the old.
type resumer struct {
	key string

	mu      sync.Mutex
	earlier map[blockContent][]catalog.Block
	unsaved []catalog.KeptBlock
}

type blockContent struct {
	sum      catalog.Sum
	size     int64
	replicas int
}

func newResumer(key string, kept []catalog.KeptBlock) *resumer {
	r := &resumer{key: key, earlier: map[blockContent][]catalog.Block{}}
	for _, k := range kept {
		content := blockContent{k.Sum, k.Block.Size, k.Block.Replicas}
		r.earlier[content] = append(r.earlier[content], k.Block)
	}
	return r
}

// store sends a block, unless an earlier one can take its place.
func (r *resumer) store(b *outgoing) error {
	sum, _, _ := sumOf(b.data.reader()) // memory cannot fail
	if b.replacement = r.takeEarlier(blockContent{sum, b.Size, b.Replicas}); b.replacement != nil {
		return nil
	}
	err := b.store()
	if err == nil {
		r.note(catalog.KeptBlock{Block: b.Block, Sum: sum})
	}
	return err
}

func (r *resumer) takeEarlier(content blockContent) *catalog.Block {
	r.mu.Lock()
	defer r.mu.Unlock()
	blocks := r.earlier[content]
	if len(blocks) == 0 {
		return nil
	}
	r.earlier[content] = blocks[1:]
	return &blocks[0]
}

func (r *resumer) note(blocks ...catalog.KeptBlock) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unsaved = append(r.unsaved, blocks...)
}

// claim stops the earlier tries' blocks from expiring while the lease is open.
func (r *resumer) claim(ctx context.Context, c *Client, lease catalog.Lease) (err error) {
	if len(r.earlier) > 0 {
		_, err = change(ctx, c, catalog.Command{Keep: &catalog.Keep{Lease: lease, Key: r.key}})
	}
	return err
}

// save has the mesh keep the blocks that were stored since the last time.
func (r *resumer) save(ctx context.Context, c *Client, lease catalog.Lease) {
	r.mu.Lock()
	blocks := r.unsaved
	r.unsaved = nil
	r.mu.Unlock()
	err := changeInParts(ctx, c, blocks, func(part []catalog.KeptBlock) catalog.Command {
		return catalog.Command{Keep: &catalog.Keep{Lease: lease, Key: r.key, Blocks: part}}
	})
	if err != nil {
		r.note(blocks...) // the put itself does not depend on it
	}
}
