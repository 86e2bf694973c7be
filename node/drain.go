package node

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/tracker"
)

func (l *leadership) drainNode(ctx context.Context, order api.DrainOrder) (drain api.Drain, err error) {
	err = l.read(ctx, func(state *ledger.Ledger) error {
		nodes := state.Tracker.CatalogNodes()
		node, err := findNode(nodes, order.Node)
		if drain.ID, drain.Name = node.ID, node.Name; err == nil && !order.Cancel && !anyStays(nodes, node.ID) {
			return wire.Errorf(wire.Failed, "cannot drain node %s: %s", node.Name, nobodyStays)
		}
		return err
	})
	if err != nil {
		return drain, err
	}
	command := tracker.Command{Drain: &tracker.Drain{Node: drain.ID, On: !order.Cancel}}
	if _, err := l.driver.Commit(ctx, ledger.Entry{Request: order.RequestID, Jobs: []tracker.Command{command}}); err != nil {
		return drain, err
	}
	l.node.logger.Info("an operator changed a drain", "node", drain.Name, "draining", !order.Cancel)
	l.node.replica.View(func(state *ledger.Ledger) { drain.LastLease = state.Catalog.LastLease })
	return drain, nil
}

const nobodyStays = "no other live node is left to take over from it"

func anyStays(nodes []catalog.Node, but string) bool {
	return slices.ContainsFunc(nodes, func(n catalog.Node) bool { return n.Alive && !n.Draining && n.ID != but })
}

// findNode takes a name, for which a live node goes before dead ones, or a prefix of an ID.
func findNode(nodes []catalog.Node, name string) (catalog.Node, error) {
	for _, matches := range []func(catalog.Node) bool{
		func(n catalog.Node) bool { return n.Name == name && n.Alive },
		func(n catalog.Node) bool { return n.Name == name },
		func(n catalog.Node) bool { return len(name) >= minIDPrefix && strings.HasPrefix(n.ID, name) },
	} {
		found := slices.DeleteFunc(slices.Clone(nodes), func(n catalog.Node) bool { return !matches(n) })
		if len(found) == 1 {
			return found[0], nil
		}
		if len(found) > 1 {
			return catalog.Node{}, wire.Errorf(wire.Invalid, "%q names more than one node; give the ID: %s is at %s, and %s at %s",
				name, found[0].ID, found[0].Addr, found[1].ID, found[1].Addr)
		}
	}
	return catalog.Node{}, wire.Errorf(wire.NotFound, "no node has the name %q; `mrnode status` lists them", name)
}

// minIDPrefix keeps a mistyped short name from matching some node's ID.
const minIDPrefix = 4

func (l *leadership) watchDrain(ctx context.Context, drain api.Drain) (progress api.DrainProgress, err error) {
	if err := l.dropSilentUploads(ctx, drain); err != nil {
		return progress, err
	}
	// The voters pass through two on their way from three to one.
	voters, settled := l.node.log.Voters(), l.term.Settled()
	err = l.read(ctx, func(state *ledger.Ledger) error {
		if node := state.Tracker.Node(drain.ID); node == nil {
			return wire.Errorf(wire.NotFound, "node %s has been dead for so long that the mesh has forgotten it", drain.Name)
		} else if !node.Draining {
			return wire.Errorf(wire.Failed, "the drain of node %s was cancelled", drain.Name)
		}
		progress = judgeDrain(state, l.nodesOf(state), drain, slices.Contains(voters, drain.ID))
		return nil
	})
	progress.Safe = progress.Safe && settled
	return progress, err
}

// dropSilentUploads ends the uploads that hold a drain up and seem to have been
// killed. Passing them over would not do: one that woke could name a block that
// only the node has.
func (l *leadership) dropSilentUploads(ctx context.Context, drain api.Drain) error {
	var silent []catalog.Lease
	now, leading := l.driver.Now(), l.Leading()
	l.node.replica.View(func(state *ledger.Ledger) {
		if node := state.Tracker.Node(drain.ID); node != nil && node.Draining {
			silent = silentUploads(state.Catalog, drain, now, leading)
		}
	})
	for _, lease := range silent {
		if _, err := l.Commit(ctx, rand.Text(), catalog.Command{CloseLease: &lease}); err != nil {
			return err
		}
	}
	return nil
}

func silentUploads(files *catalog.Catalog, drain api.Drain, now int64, leading time.Duration) []catalog.Lease {
	// Nobody could renew while there was no leader, and the last one had another clock.
	if leading <= catalog.DrainLeaseTerm {
		return nil
	}
	return slices.DeleteFunc(files.SilentUploads(now, catalog.DrainLeaseTerm), func(id catalog.Lease) bool { return id > drain.LastLease })
}

func judgeDrain(state *ledger.Ledger, nodes []catalog.Node, drain api.Drain, voter bool) api.DrainProgress {
	blocks := state.Catalog.Drain(drain.ID, nodes)
	progress := api.DrainProgress{Blocks: blocks.Blocks, Bytes: blocks.Bytes, Voter: voter, Jobs: state.Tracker.JobsNeeding(drain.ID)}
	for id, lease := range state.Catalog.Leases {
		if id <= drain.LastLease && !lease.Job {
			progress.Uploads++
		}
	}
	switch sole := soleCopies(state.Catalog, nodes, drain.ID); {
	case !anyStays(nodes, drain.ID):
		progress.Obstacle = nobodyStays
	case !blocks.Audited || blocks.Blocks > blocks.Stuck:
	case sole > 0:
		progress.Obstacle = fmt.Sprintf("no node that stays has a copy of %s (%s)", term.Count(sole, "block"), blocks.Why)
	default:
		progress.Safe = !voter && progress.Jobs == 0 && progress.Uploads == 0
		if blocks.Stuck > 0 {
			progress.Caveat = fmt.Sprintf("%s will be short of a copy: %s", term.Count(blocks.Stuck, "block"), blocks.Why)
		}
	}
	return progress
}

// soleCopies counts the blocks that would be lost if a node went, and the other
// draining ones too: each of those may be told that it is safe.
func soleCopies(files *catalog.Catalog, nodes []catalog.Node, id string) int {
	nodes = slices.Clone(nodes)
	for i, node := range nodes {
		nodes[i].Alive = node.Alive && (!node.Draining || node.ID == id)
	}
	return files.Drain(id, nodes).Sole
}
