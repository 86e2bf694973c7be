package catalog

// Catalog is the replicated state of the file store. Its fields are exported
// only to be encoded: after decoding, call Reindex. Methods that do not change
// it may run side by side, and no later change alters what they returned.
type Catalog struct {
	// Names holds every file and folder under its parent's ID and its own name.
	Names      table
	LastFolder folderID
	// Trash holds removed items under their Removal and the path that they had.
	// Those up to Emptied only wait to be purged, as do the contents of Doomed.
	Trash                table
	LastRemoval, Emptied Removal
	Doomed               []folderID
	// Unfinished holds what puts have stored so far, by Keep.Key.
	Unfinished map[string]unfinished

	Blocks blockMap
	// Holds keeps unnamed files alive.
	Holds map[string][]File
	// Reserved gives the owner of each reserved output folder.
	Reserved  map[string]string
	Leases    map[Lease]*lease
	LastLease Lease
	// Turn is where the next upload starts to deal its blocks.
	Turn    uint64
	Changes uint64
	Upkeep  Upkeep

	// references counts the extents, wherever they are kept, that lie in each block.
	references map[BlockID]int
}

// New returns a catalog that holds only the root folder.
func New() *Catalog {
	return &Catalog{
		Unfinished: map[string]unfinished{},
		Blocks:     blockMap{},
		Holds:      map[string][]File{},
		Reserved:   map[string]string{},
		Leases:     map[Lease]*lease{},
		references: map[BlockID]int{},
	}
}

// Reindex rebuilds what the encoding leaves out.
func (c *Catalog) Reindex() {
	c.references = make(map[BlockID]int, len(c.Blocks))
	var file File // its extents are reused
	for _, value := range c.Names.from(nil) {
		file = item(value).entry("", file.Extents[:0]).File
		c.reference(file)
	}
	for _, value := range c.Trash.from(nil) {
		_, it := cutTrashValue(value)
		file = it.entry("", file.Extents[:0]).File
		c.reference(file)
	}
	for _, u := range c.Unfinished {
		c.reference(u.Content)
	}
	for _, files := range c.Holds {
		for _, file := range files {
			c.reference(file)
		}
	}
	c.indexBlocks()
}

// Version changes whenever an audit might find something new.
func (c *Catalog) Version() uint64 { return c.Changes }
