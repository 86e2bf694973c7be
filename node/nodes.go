package node

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/pause"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const (
	// A node fetches the leader's list of nodes listRest after a change to the
	// store or the nodes, and otherwise every listLife.
	listRest = time.Second
	listLife = 15 * time.Second

	forgetEvery = time.Second
)

// followList keeps the leader's list of nodes at hand, and has gossip forget the
// dead that the log has forgotten. Gossip never does so by the clock: a node that
// was cut off for long would be left with nobody to call.
func (n *Node) followList(ctx context.Context) {
	var fetched time.Time
	var version uint64
	for range ticks(ctx, listRest) {
		synced := n.synced.Load()
		if synced == nil || synced.version == version && time.Since(fetched) < listLife {
			continue
		}
		call, cancel := context.WithTimeout(ctx, statusPatience)
		nodes, err := api.ListNodes.Call(call, leaderCaller{n}, struct{}{})
		if cancel(); err == nil {
			fetched, version = time.Now(), synced.version
			n.list.Store(&nodes)
			n.members.Forget(func(id string) bool { return n.listed(id).ID != "" })
		}
	}
}

// ticks yields after each rest until ctx ends.
func ticks(ctx context.Context, rest time.Duration) func(func() bool) {
	return func(yield func() bool) {
		for pause.For(ctx, rest) == nil {
			if !yield() {
				return
			}
		}
	}
}

// listed returns a node as the leader last listed it, or the zero Node.
func (n *Node) listed(id string) catalog.Node {
	if list := n.list.Load(); list != nil {
		if i, found := slices.BinarySearchFunc(*list, id, func(node catalog.Node, id string) int { return cmp.Compare(node.ID, id) }); found {
			return (*list)[i]
		}
	}
	return catalog.Node{}
}

// gossipedNodes returns who is there, with what the leader has said of their disks.
func (n *Node) gossipedNodes() []catalog.Node {
	var nodes []catalog.Node
	for _, m := range n.members.Members() {
		listed := n.listed(m.ID)
		nodes = append(nodes, catalog.Node{
			ID: m.ID, Name: m.Name, Addr: m.Addr, Zone: m.Zone, Alive: m.Alive,
			Draining: listed.Draining, Free: listed.Free, Capacity: listed.Capacity,
		})
	}
	return nodes
}

// nodesOf returns the log's nodes, in order of ID, with the room that they have reported.
func (l *leadership) nodesOf(state *ledger.Ledger) []catalog.Node {
	nodes := state.Tracker.CatalogNodes()
	for i, node := range nodes {
		gauges := l.driver.Gauges(node.ID)
		nodes[i].Free, nodes[i].Capacity = gauges.DiskFree, gauges.DiskSize
		// A node that has just restarted at another address serves before the log has that.
		if member, _ := l.node.members.Lookup(node.ID); member.Boot > state.Tracker.Nodes[i].Boot {
			nodes[i].Addr = member.Addr
		}
	}
	return nodes
}

func (l *leadership) listNodes(ctx context.Context, _ struct{}) (nodes []catalog.Node, err error) {
	err = l.read(ctx, func(state *ledger.Ledger) error {
		nodes = l.nodesOf(state)
		return nil
	})
	return nodes, err
}

// forgetLongDead drops the nodes that have been dead for too long. A voter stays
// until it has been replaced, since the operator may need its name.
func (l *leadership) forgetLongDead(ctx context.Context) {
	for range ticks(ctx, forgetEvery) {
		for _, node := range l.nodes() {
			if node.Alive || time.Duration(l.driver.Now()-node.LostAt) < l.node.forgetAfter || slices.Contains(l.node.log.Voters(), node.ID) {
				continue
			}
			if l.driver.Command(ctx, tracker.Command{Forget: node.ID}) == nil {
				l.node.logger.Info("node is forgotten", "node", node.Name, "addr", node.Addr)
			}
		}
	}
}
