package client

import (
	"errors"
	"fmt"
	"maps"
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
