package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// How files are stored unless their writer says otherwise, and the limits of
// what it may say.
const (
	DefaultBlockSize = 64 << 20
	DefaultReplicas  = 3
	MaxBlockSize     = 1 << 30
	MaxReplicas      = 64
)

// String returns a form that is safe as a file name and in a URL.
func (id BlockID) String() string { return fmt.Sprintf("%d-%016x", id.Lease, id.Nonce) }

// Compare orders IDs by lease, and then by nonce.
func (id BlockID) Compare(other BlockID) int {
	return cmp.Or(cmp.Compare(id.Lease, other.Lease), cmp.Compare(id.Nonce, other.Nonce))
}

// ParseBlockID accepts exactly what BlockID.String returns.
func ParseBlockID(text string) (BlockID, error) {
	before, after, _ := strings.Cut(text, "-")
	lease, leaseErr := strconv.ParseUint(before, 10, 64)
	nonce, nonceErr := strconv.ParseUint(after, 16, 64)
	id := BlockID{Lease: Lease(lease), Nonce: nonce}
	if leaseErr != nil || nonceErr != nil || id.String() != text {
		return BlockID{}, wire.Errorf(wire.Invalid, "%.60q is not a block ID", text)
	}
	return id, nil
}

// Block returns a block that some named or held file uses.
func (c *Catalog) Block(id BlockID) (Block, bool) {
	block, ok := c.Blocks[id]
	return block, ok
}

// BlocksOf returns the listed blocks that files use, each once.
func (c *Catalog) BlocksOf(files []File) []Block {
	var blocks []Block
	seen := map[BlockID]bool{}
	for _, file := range files {
		for _, extent := range file.Extents {
			if block, ok := c.Blocks[extent.Block]; ok && !seen[block.ID] {
				seen[block.ID] = true
				blocks = append(blocks, block)
			}
		}
	}
	return blocks
}

// checkContent makes sure that every extent of files lies in a listed block or
// in one of blocks, and returns those of blocks that are new.
func (c *Catalog) checkContent(blocks []Block, files []File) (map[BlockID]Block, error) {
	fresh := make(map[BlockID]Block, len(blocks))
	for _, block := range blocks {
		if _, listed := c.Blocks[block.ID]; listed {
			continue
		}
		if _, err := c.lease(block.ID.Lease); err != nil {
			return nil, err
		}
		if block.Size < 0 || block.Replicas < 1 || block.Replicas > MaxReplicas || len(block.Nodes) == 0 {
			return nil, wire.Errorf(wire.Invalid, "block %v has %d bytes and %d of %d copies", block.ID, block.Size, len(block.Nodes), block.Replicas)
		}
		block.Nodes = slices.Compact(slices.Sorted(slices.Values(block.Nodes)))
		fresh[block.ID] = block
	}
	for _, file := range files {
		if err := c.checkExtents(file, fresh); err != nil {
			return nil, err
		}
	}
	return fresh, nil
}

func (c *Catalog) checkExtents(file File, fresh map[BlockID]Block) error {
	var size int64
	for _, extent := range file.Extents {
		block, ok := c.Blocks[extent.Block]
		if !ok {
			block, ok = fresh[extent.Block]
		}
		if !ok {
			return wire.Errorf(wire.NotFound, "%s: its data is no longer in the mesh", file.Path)
		}
		if extent.Offset < 0 || extent.Length < 0 || extent.Length > block.Size-extent.Offset {
			return wire.Errorf(wire.Invalid, "%s: a piece lies outside block %v", file.Path, block.ID)
		}
		size += extent.Length
	}
	if size != file.Size {
		return wire.Errorf(wire.Invalid, "%s: its pieces hold %d bytes, not %d", file.Path, size, file.Size)
	}
	return nil
}

// addContent counts the references of files, and lists the fresh blocks that they use.
func (c *Catalog) addContent(fresh map[BlockID]Block, files []File) {
	for _, file := range files {
		c.reference(file)
	}
	for _, id := range slices.SortedFunc(maps.Keys(fresh), BlockID.Compare) {
		if _, listed := c.Blocks[id]; !listed && c.references[id] > 0 {
			c.list(fresh[id])
		}
	}
}

func (c *Catalog) reference(file File) {
	for _, extent := range file.Extents {
		c.references[extent.Block]++
	}
}

func (c *Catalog) unreference(file File) {
	for _, extent := range file.Extents {
		if c.references[extent.Block]--; c.references[extent.Block] == 0 {
			delete(c.references, extent.Block)
			c.unlist(extent.Block)
		}
	}
}

// changeCopies passes over blocks that have gone since the node looked.
func (c *Catalog) changeCopies(change Copies) error {
	if change.Node == "" {
		return wire.Errorf(wire.Invalid, "a report of copies names no node")
	}
	for _, id := range change.Lost {
		c.setCopy(id, change.Node, false)
	}
	for _, id := range change.Gained {
		c.setCopy(id, change.Node, true)
	}
	return nil
}

func (c *Catalog) setCopy(id BlockID, node string, present bool) {
	block, ok := c.Blocks[id]
	at, listed := slices.BinarySearch(block.Nodes, node)
	if !ok || listed == present {
		return
	}
	// Readers may still hold the old slice.
	if nodes := slices.Clone(block.Nodes); present {
		block.Nodes = slices.Insert(nodes, at, node)
	} else {
		block.Nodes = slices.Delete(nodes, at, at+1)
	}
	c.unlist(id)
	c.list(block)
}
