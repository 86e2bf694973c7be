package catalog

import "fmt"

// census holds nodes by ID. An unknown node reads as lost long ago.
type census map[string]Node

func newCensus(nodes []Node) census {
	known := make(census, len(nodes))
	for _, node := range nodes {
		known[node.ID] = node
	}
	return known
}

// stays reports whether copies on the node can be relied on.
func (n Node) stays() bool { return n.Alive && !n.Draining }

// fits is true if the node has not said how much room it has.
func (n Node) fits(size int64) bool { return n.Capacity == 0 || n.Free >= max(size, 1) }

// copies counts a group's live holders, and those of them that stay.
func (c census) copies(g *group) (live, staying int) {
	for _, id := range g.nodes {
		if node := c[id]; node.Alive {
			live++
			if !node.Draining {
				staying++
			}
		}
	}
	return live, staying
}

// Health counts all blocks, those with fewer live copies than they should have
// but at least one, and those with none.
func (c *Catalog) Health(nodes []Node) (total, under, missing int) {
	known := newCensus(nodes)
	for g := range c.troubled(known) {
		if live, _ := known.copies(g); live == 0 {
			missing += len(g.ids)
		} else if live < g.replicas {
			under += len(g.ids)
		}
	}
	return len(c.Blocks), under, missing
}

// Holding returns how many copies a node is listed for, and their size.
func (c *Catalog) Holding(node string) (blocks int, bytes int64) {
	h := c.holding(node)
	return h.blocks, h.bytes
}

// Tolerance returns how many more nodes may fail, whichever they are, with no
// block lost that can be read now. It reports false if there is no such block.
func (c *Catalog) Tolerance(nodes []Node) (more int, stored bool) {
	known := newCensus(nodes)
	for _, g := range c.Upkeep.index.groups {
		if live, _ := known.copies(g); live > 0 && (!stored || live-1 < more) {
			more, stored = live-1, true
		}
	}
	return more, stored
}

// DrainState says how far the copies on a draining node have moved.
type DrainState struct {
	// Blocks counts those that still depend on the node, and Bytes is the size
	// of the ones that files use.
	Blocks int
	Bytes  int64
	// Stuck of them cannot move as the mesh is now, and Sole have no live copy elsewhere.
	Stuck, Sole int
	// Pending of them belong to a put or a job that has not ended.
	Pending int
	// Audited says that the node has been looked at since it began to drain, or
	// is dead. Until then Pending is not known.
	Audited bool
	// Why gives the reason for Stuck, or else for Pending.
	Why string
}

// Drain returns what depends on a draining node. A live node is rid of a block
// only when the copies elsewhere have been verified.
func (c *Catalog) Drain(node string, nodes []Node) DrainState {
	known := newCensus(nodes)
	alive, unnamed := known[node].Alive, c.Upkeep.Unnamed[node]
	state := DrainState{Audited: unnamed.Draining || !alive}
	for g := range c.holding(node).groups {
		live, staying := known.copies(g)
		if !alive && staying >= g.replicas {
			continue
		}
		state.Blocks += len(g.ids)
		state.Bytes += g.bytes
		if live == 0 || alive && live == 1 {
			state.Sole += len(g.ids)
		}
		if why := known.whyStuck(g); why != "" {
			state.Stuck += len(g.ids)
			state.Why = max(state.Why, why) // the same one each time
		}
	}
	if alive && unnamed.Pending > 0 {
		state.Pending = unnamed.Pending
		if state.Blocks += state.Pending; state.Why == "" {
			state.Why = "they belong to a put or a job that has not ended"
		}
	}
	return state
}

// whyStuck says why a group cannot have all its copies on nodes that stay, or returns "".
func (c census) whyStuck(g *group) string {
	var others, roomy int
	for _, node := range c {
		if node.stays() {
			if others++; g.has(node.ID) || node.fits(g.largest) {
				roomy++
			}
		}
	}
	switch live, _ := c.copies(g); {
	case live == 0:
		return "no live node has a copy of them"
	case others < g.replicas:
		return fmt.Sprintf("they need a node for each copy, and the mesh would have %d for %d; add a node", others, g.replicas)
	case roomy < g.replicas:
		return "the other nodes have no room for them; free some space or add a node"
	}
	return ""
}
