package catalog

import (
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// Upkeep is the catalog's record of how blocks are looked after.
type Upkeep struct {
	// DeletionsHeld keeps every block on disk, even if no file uses it.
	DeletionsHeld bool `cbor:",omitempty"`
	// Unnamed has a record for each node that drains or withholds a copy.
	Unnamed map[string]Unnamed `cbor:",omitempty"`

	index blockIndex
}

// Unnamed counts a node's copies of blocks that no file uses, as of its last audit.
type Unnamed struct {
	// Draining says that the node was draining then. Only so is Pending counted.
	Draining bool
	// Pending copies belong to a put or a job that has not ended.
	Pending int
	// Withheld copies would be deleted, but that deletions are held.
	Withheld int
}

// Chore is a change to the Upkeep. Exactly one field is set.
type Chore struct {
	// Release lets deletions go ahead again after HoldDeletions.
	Release bool  `cbor:",omitempty"`
	Note    *Note `cbor:",omitempty"`
}

// Note records what an audit counted on a node.
type Note struct {
	Node    string
	Unnamed Unnamed
}

func (c *Catalog) doChore(chore Chore) error {
	switch {
	case chore.Release:
		c.Upkeep.DeletionsHeld = false
		c.Changes++
	case chore.Note != nil:
		c.note(*chore.Note)
	default:
		return wire.Errorf(wire.Invalid, "unknown block command; it may come from another version of mrnode")
	}
	return nil
}

func (c *Catalog) note(note Note) {
	if note.Unnamed == (Unnamed{}) {
		delete(c.Upkeep.Unnamed, note.Node)
		return
	}
	if c.Upkeep.Unnamed == nil {
		c.Upkeep.Unnamed = map[string]Unnamed{}
	}
	c.Upkeep.Unnamed[note.Node] = note.Unnamed
}

// leaseGap is more leases than a lost part of the log can have opened.
const leaseGap = 1 << 32

// HoldDeletions is for a catalog that may lack the end of its history. Nodes keep
// the blocks that it does not know until a Release. Lease numbers leap ahead, so
// that none from the lost history is given out again; the clock sets the leap
// apart from any earlier one from the same backup.
func (c *Catalog) HoldDeletions(now int64) {
	c.Upkeep.DeletionsHeld, c.Upkeep.Unnamed = true, nil
	c.LastLease = max(c.LastLease+leaseGap, Lease(max(now, 0)/int64(time.Microsecond)))
	c.Changes++
}

// HeldBack reports whether deletions are held, and how many copies the nodes
// have so far said that they would otherwise delete.
func (c *Catalog) HeldBack() (copies int, held bool) {
	if !c.Upkeep.DeletionsHeld {
		return 0, false
	}
	for _, unnamed := range c.Upkeep.Unnamed {
		copies += unnamed.Withheld
	}
	return copies, true
}

// ForgetNode unlists all of a node's copies. If it returns, it lists them again.
func (c *Catalog) ForgetNode(node string) {
	var ids []BlockID
	for g := range c.holding(node).groups {
		ids = append(ids, g.ids...)
	}
	slices.SortFunc(ids, BlockID.Compare)
	for _, id := range ids {
		c.setCopy(id, node, false)
	}
	delete(c.Upkeep.Unnamed, node)
}
