package catalog

import (
	"cmp"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/base/fault"
)

const (
	// electionGrace is how long a new leader waits before it gives any order, so
	// that it knows who is there and what they hold.
	electionGrace = 3 * time.Second
	// lastCopyHaste divides the wait for a lost node when one live copy is left.
	lastCopyHaste = 5
	// These bound the orders of one audit, so that they stay fresh.
	maxOrders     = 256
	maxOrderBytes = 256 << 20
	// claimTerm is how long a node may go without an audit before its work goes to others.
	claimTerm = 2 * time.Minute
	// lookAgain is when a node asks about work that it has left to others.
	lookAgain = 2 * time.Second
)

// round works out the orders of one audit. Nodes take work as they become free,
// so a slow or broken one holds nothing up.
type round struct {
	census
	*Steward
	catalog        *Catalog
	self           Node
	visit          *visit
	inventory      Inventory
	skip           map[BlockID]bool
	scales         scales
	now            int64
	leading        time.Duration
	recheck        time.Duration
	bytes, arrives int64 // ordered so far: in all, and to this node's disk
}

func newRound(s *Steward, c *Catalog, inventory Inventory, known census, now int64, leading time.Duration) *round {
	return &round{
		census: known, Steward: s, catalog: c, self: known[inventory.Node], visit: s.visits[inventory.Node],
		inventory: inventory, skip: setOf(inventory.Skip), scales: newScales(c, known), now: now, leading: leading,
	}
}

func (r *round) order(findings *Findings) {
	if !r.waits(electionGrace - r.leading) {
		short, surplus := r.sortOut()
		findings.Fetch = append(r.salvage(), r.fetches(short)...)
		findings.Trim = append(r.trims(surplus), r.clearQuarantine()...)
		if r.recheck == 0 { // no repair or trim here is under way or awaited
			findings.Move = r.moves()
		}
	}
	findings.Recheck = r.recheck
}

// sortOut returns the groups that this node could add a copy to, the most
// endangered first, and those of its own that have a copy too many.
func (r *round) sortOut() (short, surplus []*group) {
	for g := range r.catalog.troubled(r.census) {
		switch live, staying := r.copies(g); {
		case g.has(r.self.ID):
			if live > g.replicas && staying >= g.replicas {
				surplus = append(surplus, g)
			}
		case live > 0 && staying < g.replicas && r.takes(r.self):
			short = append(short, g)
		}
	}
	byDanger := func(a, b *group) int {
		liveA, stayingA := r.copies(a)
		liveB, stayingB := r.copies(b)
		return cmp.Or(cmp.Compare(liveA, liveB), cmp.Compare(stayingA, stayingB), cmp.Compare(a.key, b.key))
	}
	slices.SortFunc(short, byDanger)
	slices.SortFunc(surplus, byDanger)
	return short, surplus
}

// takes reports whether a node can be expected to store what it is told to.
func (r *round) takes(node Node) bool {
	if !node.stays() || !node.fits(1) {
		return false
	}
	if v, seen := r.visits[node.ID]; seen {
		return !v.refusing && time.Duration(r.now-v.at) <= claimTerm
	}
	return r.leading <= claimTerm
}

func (r *round) fetches(short []*group) (blocks []Block) {
	for _, g := range short {
		if r.full() {
			break
		}
		counted := r.counted(g)
		if len(counted) >= g.replicas {
			continue
		}
		if r.waits(lookAgain); r.outranked(g, counted) {
			continue
		}
		for _, id := range g.ids {
			block := r.catalog.Blocks[id]
			if r.full() || !r.self.fits(r.arrives+block.Size) {
				break
			}
			if r.claim(block) {
				blocks, r.arrives = append(blocks, block), r.arrives+block.Size
			}
		}
	}
	return blocks
}

// counted returns the holders that stay, and those that may soon be back. A
// drain waits for nobody.
func (r *round) counted(g *group) (holders []Node) {
	live, staying := r.copies(g)
	for _, id := range g.nodes {
		if holder := r.census[id]; holder.stays() || live == staying && r.expects(holder, live) {
			holders = append(holders, holder)
		}
	}
	return holders
}

// expects reports whether a lost holder of a block with so many live copies is
// still waited for. Time without a leader does not count, so a restart of the
// whole mesh copies nothing.
func (r *round) expects(lost Node, live int) bool {
	patience := r.inventory.RepairAfter
	if live == 1 {
		patience /= lastCopyHaste
	}
	return !lost.Draining && !fault.Unguarded("patience") && r.waits(patience-min(time.Duration(r.now-lost.LostAt), r.leading))
}

// outranked reports whether another node would be a better place for a group's
// next copy: in a zone with fewer copies, or else not short of room.
func (r *round) outranked(g *group, holders []Node) bool {
	rank := func(n Node) int {
		if n.crowded() {
			return 2*inZone(holders, n.Zone) + 1
		}
		return 2 * inZone(holders, n.Zone)
	}
	own := rank(r.self)
	if own == 0 {
		return false
	}
	for _, other := range r.census {
		if rank(other) < own && !g.has(other.ID) && other.fits(g.largest) && r.takes(other) {
			return true
		}
	}
	return false
}

func inZone(nodes []Node, zone string) (count int) {
	for _, node := range nodes {
		if node.Zone == zone {
			count++
		}
	}
	return count
}

// salvage returns the blocks of which only damaged copies are known. Those may
// be damaged in different places, and add up to a sound one.
func (r *round) salvage() (blocks []Block) {
	for _, id := range r.inventory.Quarantined {
		if block, used := r.catalog.Blocks[id]; used && len(block.Nodes) == 0 && r.takes(r.self) && r.claim(block) {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func (r *round) full() bool { return len(r.visit.claimed) >= maxOrders || r.bytes >= maxOrderBytes }

// claim gives this node the one order for a block, if it can have it.
func (r *round) claim(block Block) bool {
	if _, taken := r.claims[block.ID]; taken || r.skip[block.ID] || r.full() {
		return false
	}
	r.claims[block.ID], r.visit.claimed = r.self.ID, append(r.visit.claimed, block.ID)
	r.bytes += block.Size
	return true
}

// waits reports whether any time is left, and notes the shortest such wait.
func (r *round) waits(left time.Duration) bool {
	if left > 0 && (r.recheck == 0 || left < r.recheck) {
		r.recheck = left
	}
	return left > 0
}
