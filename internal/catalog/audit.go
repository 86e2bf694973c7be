package catalog

import (
	"cmp"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/fault"
)

const (
	// electionGrace is how long a new leader waits before it orders any copy,
	// so that it knows who is there.
	electionGrace = 3 * time.Second
	// lastCopyHaste divides the wait for a lost node when one live copy is left.
	lastCopyHaste = 5
	// maxFetches bounds one round of repair, so that its orders stay fresh.
	maxFetches = 32
)

// Inventory is what a node has on its disk.
type Inventory struct {
	Node string
	// Blocks holds the copies that are believed to be sound.
	Blocks []BlockID
	// Quarantined holds the damaged ones.
	Quarantined []BlockID
	// RepairAfter is how long a lost node's copies still count.
	RepairAfter time.Duration
}

// Findings is how an inventory differs from the catalog.
type Findings struct {
	// Delete holds blocks that nothing uses or can ever use again.
	Delete []BlockID
	// Lacking holds blocks that the node is listed for but did not report. They
	// may have arrived since, so the node must look again.
	Lacking []BlockID
	// Unlisted holds blocks that the node has but is not listed for.
	Unlisted []BlockID
	// Fetch holds blocks that the node should copy, the most endangered first.
	Fetch []Block
	// Recheck is when the passing of time alone may change the findings, or zero.
	Recheck time.Duration
}

// Audit compares a node's inventory with the catalog at the time now, under a
// leader that was elected so long ago. It never orders a used block deleted.
func (c *Catalog) Audit(inventory Inventory, nodes []Node, now int64, leading time.Duration) Findings {
	var findings Findings
	for _, id := range slices.Concat(inventory.Blocks, inventory.Quarantined) {
		if _, used := c.Blocks[id]; !used && (c.closed(id.Lease) || fault.Unguarded("lease")) {
			findings.Delete = append(findings.Delete, id)
		}
	}
	held := make(map[BlockID]bool, len(inventory.Blocks))
	for _, id := range inventory.Blocks {
		held[id] = true
	}
	r := repair{
		census: newCensus(nodes), ring: liveRing(nodes),
		now: now, leading: leading, after: inventory.RepairAfter,
	}
	for id, block := range c.Blocks {
		switch listed := slices.Contains(block.Nodes, inventory.Node); {
		case listed && !held[id]:
			findings.Lacking = append(findings.Lacking, id)
		case !listed && held[id]:
			findings.Unlisted = append(findings.Unlisted, id)
		case !listed && r.assigns(block, inventory.Node):
			findings.Fetch = append(findings.Fetch, block)
		}
	}
	slices.SortFunc(findings.Lacking, compareIDs)
	slices.SortFunc(findings.Unlisted, compareIDs)
	slices.SortFunc(findings.Fetch, func(a, b Block) int {
		return cmp.Or(cmp.Compare(r.liveCopies(a), r.liveCopies(b)), compareIDs(a.ID, b.ID))
	})
	findings.Fetch = findings.Fetch[:min(len(findings.Fetch), maxFetches)]
	findings.Recheck = r.recheck
	return findings
}

func compareIDs(a, b BlockID) int {
	return cmp.Or(cmp.Compare(a.Lease, b.Lease), cmp.Compare(a.Nonce, b.Nonce))
}

// Health counts all blocks, those with fewer live copies than they should have
// but at least one, and those with none.
func (c *Catalog) Health(nodes []Node) (total, under, missing int) {
	known := newCensus(nodes)
	for _, block := range c.Blocks {
		if live := known.liveCopies(block); live == 0 {
			missing++
		} else if live < block.Replicas {
			under++
		}
	}
	return len(c.Blocks), under, missing
}

// census holds nodes by ID. An unknown node reads as lost long ago.
type census map[string]Node

func newCensus(nodes []Node) census {
	known := make(census, len(nodes))
	for _, node := range nodes {
		known[node.ID] = node
	}
	return known
}

func (c census) liveCopies(block Block) int {
	live := 0
	for _, id := range block.Nodes {
		if c[id].Alive {
			live++
		}
	}
	return live
}

// repair decides who makes a block's missing copies. Every node's audit comes
// to the same choice, so no order needs to be remembered.
type repair struct {
	census
	ring           []Node
	now            int64
	leading, after time.Duration
	recheck        time.Duration
}

func (r *repair) assigns(block Block, node string) bool {
	live := r.liveCopies(block)
	if live == 0 || live >= block.Replicas || r.waits(electionGrace-r.leading) {
		return false
	}
	patience := r.after
	if live == 1 {
		patience /= lastCopyHaste
	}
	wanted := block.Replicas
	for _, id := range block.Nodes {
		// Time without a leader does not count, so a restart of the whole mesh copies nothing.
		holder := r.census[id]
		if !holder.Alive && r.waits(patience-min(time.Duration(r.now-holder.LostAt), r.leading)) {
			wanted--
		}
	}
	order := spread(r.ring, block.ID.Nonce, func(n Node) bool { return slices.Contains(block.Nodes, n.ID) })
	at := slices.IndexFunc(order, func(n Node) bool { return n.ID == node })
	return at >= 0 && at < wanted
}

// waits reports whether any time is left, and notes the shortest such wait.
func (r *repair) waits(left time.Duration) bool {
	if left > 0 && (r.recheck == 0 || left < r.recheck) {
		r.recheck = left
	}
	return left > 0
}
