package catalog

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	// A node starts to fill when it lacks a tenth of its share and minShortfall,
	// and has done so for a tenth of the wait for a lost node.
	minShortfall = DefaultBlockSize
	fillDelay    = 10
	maxMoveBytes = DefaultBlockSize
	// surveyEvery is the rest after a search for misplaced blocks that found none.
	surveyEvery = 30 * time.Second
)

// crowded reports whether the node has under a tenth of its disk to spare.
func (n Node) crowded() bool { return n.Free < n.Capacity/10 }

// scales weighs what the nodes that stay hold against what they could hold.
type scales map[string]*scale

type scale struct{ stored, room float64 }

// newScales takes all nodes for equal unless each has said how much room it has.
func newScales(c *Catalog, known census) scales {
	s, measured := scales{}, true
	for id, node := range known {
		if node.stays() {
			stored := c.holding(id).bytes
			s[id] = &scale{stored: float64(stored), room: float64(max(stored+node.Free, 1))}
			measured = measured && node.Capacity > 0
		}
	}
	if !measured {
		for _, one := range s {
			one.room = 1
		}
	}
	return s
}

// load is how full a node would be with so many more bytes.
func (s scales) load(node string, more int64) float64 {
	return (s[node].stored + float64(more)) / s[node].room
}

// share is what a node would hold if all were equally full.
func (s scales) share(node string) float64 {
	var all scale
	for _, one := range s {
		all.stored, all.room = all.stored+one.stored, all.room+one.room
	}
	return all.stored * s[node].room / all.room
}

// leaver returns the holder whose copy is best done without: the fullest one in
// the zones that have the most copies.
func (s scales) leaver(holders []Node) Node {
	return slices.MaxFunc(holders, func(a, b Node) int {
		return cmp.Or(cmp.Compare(inZone(holders, a.Zone), inZone(holders, b.Zone)), cmp.Compare(s.load(a.ID, 0), s.load(b.ID, 0)))
	})
}

func (r *round) staying(ids []string) (holders []Node) {
	for _, id := range ids {
		if node := r.census[id]; node.stays() {
			holders = append(holders, node)
		}
	}
	return holders
}

func (r *round) trims(surplus []*group) (blocks []Block) {
	for _, g := range surplus {
		r.waits(lookAgain) // as the loads change, it may become this node's turn
		holders := r.staying(g.nodes)
		keepers := slices.DeleteFunc(NodeIDs(holders), func(id string) bool { return id == r.self.ID })
		for _, id := range g.ids {
			if r.full() || len(keepers) < g.replicas || r.self.stays() && r.scales.leaver(holders).ID != r.self.ID {
				break
			}
			if block := r.catalog.Blocks[id]; r.claim(block) {
				block.Nodes = keepers
				if blocks = append(blocks, block); r.self.stays() {
					r.scales[r.self.ID].stored -= float64(block.Size)
				}
			}
		}
	}
	return blocks
}

// clearQuarantine returns the damaged copies whose blocks are whole again elsewhere.
func (r *round) clearQuarantine() (blocks []Block) {
	for _, id := range r.inventory.Quarantined {
		block, used := r.catalog.Blocks[id]
		if !used || slices.Contains(block.Nodes, r.self.ID) {
			continue
		}
		if block.Nodes = NodeIDs(r.staying(block.Nodes)); len(block.Nodes) >= block.Replicas && r.claim(block) {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// moves returns blocks to copy here so that another node can trim its own: to
// bring this node up to its share, or to reach a zone that they are not in.
func (r *round) moves() []Block {
	if !r.takes(r.self) || r.self.crowded() || !r.calm() {
		return nil
	}
	shortfall := r.shortfall()
	if shortfall == 0 && !r.zoned() || r.now < r.visit.nextSurvey {
		return nil
	}
	var blocks []Block
	groups := r.catalog.Upkeep.index.groups
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		blocks = append(blocks, r.movesFrom(groups[key], shortfall)...)
	}
	if len(blocks) == 0 {
		r.visit.nextSurvey = r.now + int64(surveyEvery)
		if shortfall > 0 {
			r.visit.shortSince = 0
		}
	}
	return blocks
}

// calm reports whether the set of nodes is settled enough to even them out.
func (r *round) calm() bool {
	for _, node := range r.census {
		if !node.Alive && r.expects(node, 0) {
			return false
		}
	}
	return !r.waits(r.inventory.RepairAfter/fillDelay - r.leading)
}

func (r *round) zoned() bool {
	for _, node := range r.census {
		if node.stays() && node.Zone != r.self.Zone {
			return true
		}
	}
	return false
}

// shortfall returns how many bytes this node is to be filled by, if any. Once
// it has begun, it goes on to its full share.
func (r *round) shortfall() int64 {
	share := r.scales.share(r.self.ID)
	lack, v := int64(share-r.scales[r.self.ID].stored), r.visit
	far := lack > max(minShortfall, int64(share/10))
	if v.shortSince == 0 && far {
		v.shortSince = r.now
	}
	left := r.inventory.RepairAfter/fillDelay - time.Duration(r.now-v.shortSince)
	if lack <= 0 || !far && left > 0 {
		v.shortSince = 0
	}
	if v.shortSince == 0 || r.waits(left) {
		return 0
	}
	return lack
}

func (r *round) movesFrom(g *group, shortfall int64) (blocks []Block) {
	if r.full() || r.arrives >= maxMoveBytes || g.has(r.self.ID) {
		return nil
	}
	if live, staying := r.copies(g); live != g.replicas || staying != live {
		return nil
	}
	holders := r.staying(g.nodes)
	spreads := inZone(holders, r.self.Zone)+1 < inZone(holders, r.scales.leaver(holders).Zone)
	holders = append(holders, r.self)
	for _, id := range g.ids[:min(len(g.ids), maxOrders)] {
		block, from := r.catalog.Blocks[id], r.scales.leaver(holders).ID
		// A move never makes the giver emptier than the taker, so none is ever undone.
		evens := r.arrives < shortfall && block.Size > 0 && r.scales.load(r.self.ID, block.Size) <= r.scales.load(from, -block.Size)
		if (spreads || evens) && r.arrives < maxMoveBytes && r.self.fits(r.arrives+block.Size) && r.claim(block) {
			blocks, r.arrives = append(blocks, block), r.arrives+block.Size
			r.scales[r.self.ID].stored += float64(block.Size)
			r.scales[from].stored -= float64(block.Size)
		}
	}
	return blocks
}
