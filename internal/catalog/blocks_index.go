package catalog

import (
	"slices"
	"strconv"
	"strings"
)

// Buckets is how many parts a Digest has.
const Buckets = 256

// Bucket returns the part of a Digest that covers the block. Blocks of one
// lease mostly come and go together, so a change touches few parts.
func (id BlockID) Bucket() int { return int(id.Lease % Buckets) }

// Digest stands for a set of blocks, so that two sets can be compared without
// listing them.
type Digest [Buckets]uint64

// Toggle adds a block that is not in the set, or removes one that is.
func (d *Digest) Toggle(id BlockID) { d[id.Bucket()] ^= mix(id.Nonce + mix(uint64(id.Lease))) }

// mix is the SplitMix64 hash.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// group is the blocks that want the same number of copies and have the same
// holders. What is true of one's copies is true of all, so upkeep looks at
// groups, of which a mesh has few however many blocks it has.
type group struct {
	key      string
	replicas int
	nodes    []string
	ids      []BlockID
	bytes    int64
	// largest is no less than the size of any of the blocks.
	largest int64
}

func (g *group) has(node string) bool { return slices.Contains(g.nodes, node) }

// holding is what one node is listed for.
type holding struct {
	blocks int
	bytes  int64
	digest Digest
	groups map[*group]struct{}
}

// blockIndex is derived from Catalog.Blocks, and is not replicated.
type blockIndex struct {
	groups map[string]*group
	// irregular holds the groups that list too few or too many holders.
	irregular map[*group]struct{}
	byNode    map[string]*holding
	// at is each block's position in its group.
	at map[BlockID]int
}

func groupKey(block Block) string {
	return strconv.Itoa(block.Replicas) + "\x00" + strings.Join(block.Nodes, "\x00")
}

func (c *Catalog) indexBlocks() {
	c.Upkeep.index = newBlockIndex(len(c.Blocks))
	for id, block := range c.Blocks {
		block.Nodes = c.Upkeep.index.add(block).nodes
		c.Blocks[id] = block
	}
}

func newBlockIndex(blocks int) blockIndex {
	return blockIndex{
		groups: map[string]*group{}, irregular: map[*group]struct{}{},
		byNode: map[string]*holding{}, at: make(map[BlockID]int, blocks),
	}
}

// list enters a block that is not listed. It shares its group's list of nodes.
func (c *Catalog) list(block Block) {
	if c.Upkeep.index.at == nil {
		c.indexBlocks()
	}
	block.Nodes = c.Upkeep.index.add(block).nodes
	c.Blocks[block.ID] = block
	c.Changes++
}

func (c *Catalog) unlist(id BlockID) {
	if block, listed := c.Blocks[id]; listed {
		c.Upkeep.index.remove(block)
		delete(c.Blocks, id)
		c.Changes++
	}
}

func (x *blockIndex) add(block Block) *group {
	g := x.groupFor(block)
	x.at[block.ID] = len(g.ids)
	g.ids, g.largest = append(g.ids, block.ID), max(g.largest, block.Size)
	x.count(g, block, 1)
	return g
}

func (x *blockIndex) remove(block Block) {
	g, at := x.groups[groupKey(block)], x.at[block.ID]
	last := g.ids[len(g.ids)-1]
	g.ids[at], x.at[last] = last, at
	g.ids = g.ids[:len(g.ids)-1]
	delete(x.at, block.ID)
	if x.count(g, block, -1); len(g.ids) == 0 {
		x.drop(g)
	}
}

func (x *blockIndex) count(g *group, block Block, sign int) {
	g.bytes += int64(sign) * block.Size
	for _, node := range g.nodes {
		h := x.byNode[node]
		h.blocks += sign
		h.bytes += int64(sign) * block.Size
		h.digest.Toggle(block.ID)
	}
}

func (x *blockIndex) groupFor(block Block) *group {
	key := groupKey(block)
	if g, known := x.groups[key]; known {
		return g
	}
	g := &group{key: key, replicas: block.Replicas, nodes: slices.Clip(block.Nodes)}
	if x.groups[key] = g; len(g.nodes) != g.replicas {
		x.irregular[g] = struct{}{}
	}
	for _, node := range g.nodes {
		if x.byNode[node] == nil {
			x.byNode[node] = &holding{groups: map[*group]struct{}{}}
		}
		x.byNode[node].groups[g] = struct{}{}
	}
	return g
}

func (x *blockIndex) drop(g *group) {
	delete(x.groups, g.key)
	delete(x.irregular, g)
	for _, node := range g.nodes {
		if delete(x.byNode[node].groups, g); x.byNode[node].blocks == 0 {
			delete(x.byNode, node)
		}
	}
}

var holdsNothing holding

func (c *Catalog) holding(node string) *holding {
	if h, listed := c.Upkeep.index.byNode[node]; listed {
		return h
	}
	return &holdsNothing
}

// troubled returns every group that may have too few or too many copies on
// nodes that are there to stay.
func (c *Catalog) troubled(known census) map[*group]struct{} {
	groups := map[*group]struct{}{}
	for g := range c.Upkeep.index.irregular {
		groups[g] = struct{}{}
	}
	for node, h := range c.Upkeep.index.byNode {
		if !known[node].stays() {
			for g := range h.groups {
				groups[g] = struct{}{}
			}
		}
	}
	return groups
}
