package catalog

import (
	"cmp"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/base/fault"
)

// Inventory is what a node has on its disk.
type Inventory struct {
	Node string
	// Digest covers the copies that are believed to be sound.
	Digest Digest
	// Blocks lists those of them that lie in the Shown buckets.
	Shown  []int
	Blocks []BlockID
	// Quarantined holds the damaged copies.
	Quarantined []BlockID
	// Skip holds blocks for which the node has lately failed to follow an order.
	Skip []BlockID
	// Refusing says that the node has lately failed to store a block.
	Refusing bool
	// RepairAfter is how long a lost node's copies still count.
	RepairAfter time.Duration
}

// Findings is how an inventory differs from the catalog, and what the node is to do.
type Findings struct {
	// Show, if set, is the only finding: these buckets differ, so the node is to
	// ask again and list them.
	Show []int
	// Delete holds blocks that nothing uses or can ever use again.
	Delete []BlockID
	// Lacking holds blocks that the node is listed for but did not report. They
	// may have arrived since, so the node must look again.
	Lacking []BlockID
	// Unlisted holds blocks that the node has but is not listed for.
	Unlisted []BlockID
	// Fetch holds blocks that lack a copy, the most endangered first.
	Fetch []Block
	// Move holds blocks that would be better placed on this node. There is no hurry.
	Move []Block
	// Trim holds blocks that can do without this node's copy, if it finds as many
	// sound copies as their Replicas on their Nodes.
	Trim []Block
	// Draining says that the node is to take no new blocks.
	Draining bool
	// Recheck is when the passing of time alone may change the findings, or zero.
	Recheck time.Duration
}

// Steward answers audits for one leader. It remembers who is working on which
// block only to spare work: a new one, which knows nothing, is just as safe. Its
// zero value is ready, and it is not safe for concurrent use.
type Steward struct {
	visits map[string]*visit
	// claims gives the node that has the order for a block.
	claims map[BlockID]string
}

// visit is what is left of a node's last audit.
type visit struct {
	at       int64
	refusing bool
	claimed  []BlockID
	// shortSince is when the node was first seen far below its share, or zero.
	shortSince int64
	nextSurvey int64
}

// Audit compares a node's inventory with the catalog at the time now, under a
// leader that was elected so long ago. It never orders a used block deleted. If
// it returns a Note, the caller is to commit that as a Chore.
func (s *Steward) Audit(c *Catalog, inventory Inventory, nodes []Node, now int64, leading time.Duration) (Findings, *Note) {
	if len(inventory.Shown) == 0 {
		if show := differences(&inventory.Digest, &c.holding(inventory.Node).digest); len(show) > 0 {
			return Findings{Show: show}, nil
		}
	}
	known := newCensus(nodes)
	findings, unnamed := c.compare(inventory)
	if findings.Draining = known[inventory.Node].Draining; findings.Draining {
		unnamed.Draining = true
	} else {
		unnamed.Pending = 0
	}
	s.begin(inventory, known, now)
	if known[inventory.Node].Alive {
		newRound(s, c, inventory, known, now, leading).order(&findings)
	}
	if unnamed == c.Upkeep.Unnamed[inventory.Node] {
		return findings, nil
	}
	return findings, &Note{Node: inventory.Node, Unnamed: unnamed}
}

// begin ends the claims of a node that asks again, is lost or has been silent too long.
func (s *Steward) begin(inventory Inventory, known census, now int64) {
	if s.visits == nil {
		s.visits, s.claims = map[string]*visit{}, map[BlockID]string{}
	}
	for node, v := range s.visits {
		if node == inventory.Node || !known[node].Alive || time.Duration(now-v.at) > claimTerm {
			for _, id := range v.claimed {
				delete(s.claims, id)
			}
			v.claimed = nil
		}
		if !known[node].Alive {
			delete(s.visits, node)
		}
	}
	v := cmp.Or(s.visits[inventory.Node], &visit{})
	v.at, v.refusing = now, inventory.Refusing
	s.visits[inventory.Node] = v
}

func differences(a, b *Digest) []int {
	var buckets []int
	for i := range a {
		if a[i] != b[i] {
			buckets = append(buckets, i)
		}
	}
	return buckets
}

// compare looks at the blocks that an inventory names.
func (c *Catalog) compare(inventory Inventory) (findings Findings, unnamed Unnamed) {
	var confirmed Digest
	for _, id := range inventory.Blocks {
		block, used := c.Blocks[id]
		_, open := c.Leases[id.Lease]
		switch {
		case used && slices.Contains(block.Nodes, inventory.Node):
			confirmed.Toggle(id)
		case used:
			findings.Unlisted = append(findings.Unlisted, id)
		case open:
			unnamed.Pending++
		}
	}
	findings.Lacking = c.lacking(inventory, &confirmed)
	if garbage := c.Garbage(slices.Concat(inventory.Blocks, inventory.Quarantined)); c.Upkeep.DeletionsHeld {
		unnamed.Withheld = len(garbage)
	} else {
		findings.Delete = garbage
	}
	return findings, unnamed
}

// lacking goes through a node's blocks only if the digests show that one is absent.
func (c *Catalog) lacking(inventory Inventory, confirmed *Digest) []BlockID {
	listed := c.holding(inventory.Node)
	var short [Buckets]bool
	for _, bucket := range differences(confirmed, &listed.digest) {
		short[bucket] = slices.Contains(inventory.Shown, bucket)
	}
	if !slices.Contains(short[:], true) {
		return nil
	}
	var lacking []BlockID
	held := setOf(inventory.Blocks)
	for g := range listed.groups {
		for _, id := range g.ids {
			if short[id.Bucket()] && !held[id] {
				lacking = append(lacking, id)
			}
		}
	}
	slices.SortFunc(lacking, BlockID.Compare)
	return lacking
}

// Garbage returns those of ids that nothing uses or can ever use again.
func (c *Catalog) Garbage(ids []BlockID) []BlockID {
	var garbage []BlockID
	for _, id := range ids {
		if _, used := c.Blocks[id]; !used && (c.closed(id.Lease) || fault.Unguarded("lease")) {
			garbage = append(garbage, id)
		}
	}
	return garbage
}

func setOf(ids []BlockID) map[BlockID]bool {
	set := make(map[BlockID]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}
