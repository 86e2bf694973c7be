package catalog

// Upkeep is the catalog's record of how blocks are looked after.
type Upkeep struct {
	// DeletionsHeld keeps every block on disk, even if no file uses it.
	DeletionsHeld bool `cbor:",omitempty"`
}

// Chore is a change to the Upkeep. Exactly one field is set.
type Chore struct{}

func (c *Catalog) doChore(Chore, int64) error { return nil }

func (c *Catalog) indexBlocks() {}

// Garbage returns those of ids that nothing uses or can ever use again.
func (c *Catalog) Garbage(ids []BlockID) []BlockID {
	return c.Audit(Inventory{Blocks: ids}, nil, 0, 0).Delete
}
