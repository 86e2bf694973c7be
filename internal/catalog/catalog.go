package catalog

import "path"

// Catalog is the replicated state of the file store. Its fields are exported
// only to be encoded: after decoding, call Reindex. Methods that do not change
// it may run side by side, and no later change alters what they returned.
type Catalog struct {
	// Folders holds every folder by its path. It is flat so that the encoding
	// does not nest as deeply as the names do.
	Folders map[string]*folder
	Blocks  map[BlockID]Block
	// Holds keeps unnamed files alive.
	Holds map[string][]File
	// Reserved gives the owner of each reserved output folder.
	Reserved  map[string]string
	Leases    map[Lease]*lease
	LastLease Lease
	// Turn is where the next upload starts to deal its blocks.
	Turn    uint64
	Changes uint64

	// references counts the extents, named or held, that lie in each block.
	references map[BlockID]int
}

type folder struct {
	Modified int64
	// Files is keyed by base name, and leaves each Path empty.
	Files map[string]File

	subfolders map[string]struct{}
}

func newFolder(now int64) *folder {
	return &folder{Modified: now, Files: map[string]File{}, subfolders: map[string]struct{}{}}
}

// New returns a catalog that holds only the root folder.
func New() *Catalog {
	return &Catalog{
		Folders:    map[string]*folder{"/": newFolder(0)},
		Blocks:     map[BlockID]Block{},
		Holds:      map[string][]File{},
		Reserved:   map[string]string{},
		Leases:     map[Lease]*lease{},
		references: map[BlockID]int{},
	}
}

// Reindex rebuilds what the encoding leaves out.
func (c *Catalog) Reindex() {
	c.references = make(map[BlockID]int, len(c.Blocks))
	for _, f := range c.Folders {
		f.subfolders = map[string]struct{}{}
	}
	for dir, f := range c.Folders {
		if dir != "/" {
			c.Folders[path.Dir(dir)].subfolders[path.Base(dir)] = struct{}{}
		}
		for _, file := range f.Files {
			c.reference(file)
		}
	}
	for _, files := range c.Holds {
		for _, file := range files {
			c.reference(file)
		}
	}
}

// Version changes whenever an audit might find something new.
func (c *Catalog) Version() uint64 { return c.Changes }
