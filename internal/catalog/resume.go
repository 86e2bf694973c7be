package catalog

import (
	"math"
	"slices"
)

const endOfTime = math.MaxInt64

// unfinished is what a put has stored without naming it yet. Its blocks are
// listed and repaired like any other.
type unfinished struct {
	// Lease is that of the latest try.
	Lease   Lease
	Touched int64
	// Content has one extent for each of Sums.
	Content File
	Sums    []Sum
}

func (c *Catalog) keep(cmd Keep, now int64) error {
	if _, err := c.lease(cmd.Lease); err != nil {
		return err
	}
	var blocks []Block
	var sums []Sum
	var content File
	for _, kept := range cmd.Blocks {
		blocks, sums = append(blocks, kept.Block), append(sums, kept.Sum)
		content.Extents = append(content.Extents, Extent{Block: kept.Block.ID, Length: kept.Block.Size})
		content.Size += kept.Block.Size
	}
	fresh, err := c.checkContent(blocks, []File{content})
	if err != nil {
		return err
	}
	c.addContent(fresh, []File{content})
	u := c.Unfinished[cmd.Key]
	u.Lease, u.Touched, u.Sums = cmd.Lease, now, append(u.Sums, sums...)
	u.Content.Extents, u.Content.Size = append(u.Content.Extents, content.Extents...), u.Content.Size+content.Size
	c.Unfinished[cmd.Key] = u
	return nil
}

// Kept returns the blocks that earlier tries of a put have stored.
func (c *Catalog) Kept(key string) []KeptBlock {
	u := c.Unfinished[key]
	kept := make([]KeptBlock, len(u.Sums))
	for i, extent := range u.Content.Extents {
		kept[i] = KeptBlock{Block: c.Blocks[extent.Block], Sum: u.Sums[i]}
	}
	return kept
}

// KeptBytes adds up what puts have kept that no longer run.
func (c *Catalog) KeptBytes() (size int64) {
	for _, key := range c.staleUploads(endOfTime) {
		size += c.Unfinished[key].Content.Size
	}
	return size
}

// staleUploads returns the keys of the puts that have stopped, and were last heard of before a time.
func (c *Catalog) staleUploads(before int64) (keys []string) {
	for key, u := range c.Unfinished {
		if u.Touched < before && c.closed(u.Lease) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (c *Catalog) dropKept(key string) {
	c.unreference(c.Unfinished[key].Content)
	delete(c.Unfinished, key)
}
