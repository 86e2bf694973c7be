package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/pause"
	"github.com/mrmesh/mrnode/internal/catalog"
)

var errNoTaker = errors.New("no node could store a block")

// store sends the block, and sets its Nodes.
func (b *outgoing) store() error {
	u := b.upload
	err := b.send()
	if errors.Is(err, errNoTaker) && pause.For(u.ctx, time.Second) == nil && u.renew() == nil {
		err = b.send() // the nodes may have restarted or been replaced
	}
	return err
}

func (b *outgoing) send() error {
	u := b.upload
	nodes := *u.nodes.Load()
	order := catalog.NodeIDs(catalog.Place(nodes, b.turn, ""))
	receipt, err := u.client.copier.Write(u.ctx, b.ID, b.Size, b.open, order, b.Replicas)
	if b.Nodes = receipt.Stored; err != nil || len(b.Nodes) > 0 {
		return err
	}
	err = errNoTaker
	for _, id := range slices.Sorted(maps.Keys(receipt.Failed)) {
		err = fmt.Errorf("%w; node %s: %s", err, api.NodeName(nodes, id), receipt.Failed[id])
	}
	return err
}

// outgoing is a block that is filled by Write, and sent in the background by Close.
type outgoing struct {
	catalog.Block
	upload *upload
	turn   uint64
	data   blockBuffer
	// replacement is a stored block with the same content, if this one was not sent.
	replacement *catalog.Block
	// counted is how much of the block the meter knows of.
	counted int64
}

func (u *upload) newBlock(turn uint64) (*outgoing, error) {
	if len(u.blocks) == maxUploadItems {
		return nil, errTooManyBlocks
	}
	block := &outgoing{upload: u, turn: turn, data: blockBuffer{ctx: u.ctx, budget: u.budget}}
	block.ID, block.Replicas = catalog.BlockID{Lease: u.lease, Nonce: rand.Uint64()}, u.options.Replicas
	u.blocks = append(u.blocks, block)
	return block, nil
}

func (b *outgoing) Write(p []byte) (int, error) { return b.data.Write(p) }

func (b *outgoing) Close() error {
	u := b.upload
	b.Size = b.data.size
	u.sends.Go(func() error {
		defer b.data.release()
		store := (*outgoing).store
		if u.resumer != nil {
			store = u.resumer.store
		}
		err := store(b)
		if err != nil {
			u.fail(err)
		} else {
			b.count(b.Size)
		}
		return err
	})
	return context.Cause(u.ctx)
}

// open reads the block for one try at sending it. A second try adds no progress until it is further.
func (b *outgoing) open() io.Reader {
	var read int64
	return io.TeeReader(b.data.reader(), counter(func(n int64) {
		read += n
		b.count(read)
	}))
}

func (b *outgoing) count(sent int64) {
	if sent > b.counted {
		b.upload.meter.add(sent - b.counted)
		b.counted = sent
	}
}
