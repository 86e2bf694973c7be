package client

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// pageSize is how many names the leader is asked about at a time.
const pageSize = 20_000

// FileInfo describes a file or a folder in the mesh.
type FileInfo struct {
	Path     string    `json:"path"`
	Folder   bool      `json:"folder"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified,omitzero"`
	// Blocks is nil unless it comes from Stat.
	Blocks []BlockInfo `json:"blocks,omitzero"`
}

// BlockInfo describes a file's share of one block.
type BlockInfo struct {
	ID   string `json:"id"`
	Size int64  `json:"size"`
	// Replicas is how many copies there should be.
	Replicas int `json:"replicas"`
	// Nodes names the live nodes that have a copy, and DeadNodes the others.
	Nodes     []string `json:"nodes"`
	DeadNodes []string `json:"dead_nodes,omitempty"`
}

// List returns the contents of each folder that is named, and each file. For a
// glob it returns the files and folders that match.
func (c *Client) List(ctx context.Context, patterns ...string) ([]FileInfo, error) {
	entries, err := c.findInPages(ctx, patterns, api.ViewChildren)
	return describeListing(api.Listing{Entries: entries}, false), err
}

// ListPage is List for one pattern. It returns up to limit entries that follow the
// path after, or the first if that is empty, and whether there are more.
func (c *Client) ListPage(ctx context.Context, pattern, after string, limit int) (infos []FileInfo, more bool, err error) {
	listing, err := api.FindFiles.Call(ctx, c, api.FileQuery{Patterns: []string{pattern}, View: api.ViewChildren, Page: catalog.Page{After: after, Limit: limit}})
	return describeListing(listing, false), listing.More, err
}

// Du adds up each file or folder that paths or globs name.
func (c *Client) Du(ctx context.Context, patterns ...string) ([]Usage, error) {
	return api.MeasureFiles.Call(ctx, c, patterns)
}

// Stat describes the files and folders that paths or globs name, with their blocks.
func (c *Client) Stat(ctx context.Context, patterns ...string) ([]FileInfo, error) {
	listing, err := api.FindFiles.Call(ctx, c, api.FileQuery{Patterns: patterns, View: api.ViewSelf, Locate: true})
	return describeListing(listing, true), err
}

// findInPages asks for a bounded number of names at a time, so that the leader is never busy for long.
func (c *Client) findInPages(ctx context.Context, patterns []string, view api.FileView) (entries []catalog.Entry, err error) {
	for _, pattern := range patterns {
		query := api.FileQuery{Patterns: []string{pattern}, View: view, Page: catalog.Page{Limit: pageSize}}
		for {
			page, err := api.FindFiles.Call(ctx, c, query)
			if err != nil {
				return nil, err
			}
			if entries = append(entries, page.Entries...); !page.More {
				break
			}
			query.After = entries[len(entries)-1].Path
		}
	}
	return entries, nil
}

func describeListing(listing api.Listing, located bool) []FileInfo {
	blocks := make(map[catalog.BlockID]BlockInfo, len(listing.Blocks))
	for _, block := range listing.Blocks {
		blocks[block.ID] = describeBlock(block, listing.Nodes)
	}
	infos := make([]FileInfo, len(listing.Entries))
	for i, entry := range listing.Entries {
		info := FileInfo{Path: entry.Path, Folder: entry.Folder, Size: entry.Size}
		if entry.Modified != 0 {
			info.Modified = time.Unix(0, entry.Modified)
		}
		if located {
			info.Blocks = make([]BlockInfo, len(entry.Extents))
		}
		for j, extent := range entry.Extents {
			info.Blocks[j] = blocks[extent.Block]
			info.Blocks[j].Size = extent.Length
		}
		infos[i] = info
	}
	return infos
}

func describeBlock(block catalog.Block, nodes []catalog.Node) BlockInfo {
	info := BlockInfo{ID: block.ID.String(), Replicas: block.Replicas, Nodes: []string{}}
	for _, id := range block.Nodes {
		if slices.ContainsFunc(nodes, func(n catalog.Node) bool { return n.ID == id && n.Alive }) {
			info.Nodes = append(info.Nodes, api.NodeName(nodes, id))
		} else {
			info.DeadNodes = append(info.DeadNodes, api.NodeName(nodes, id))
		}
	}
	slices.Sort(info.Nodes)
	slices.Sort(info.DeadNodes)
	return info
}

// Cat writes to w what a job would read from each pattern in turn: a file, the
// files below a folder, or those that a glob matches, but not such as _SUCCESS.
func (c *Client) Cat(ctx context.Context, w io.Writer, patterns ...string) error {
	listing, err := api.FindFiles.Call(ctx, c, api.FileQuery{Patterns: patterns, View: api.ViewInput, Locate: true})
	if err != nil {
		return err
	}
	return c.stream(ctx, located{files: catalog.FilesOf(listing.Entries), blocks: listing.Blocks, nodes: listing.Nodes}, w)
}

// ReadRange writes to w up to length bytes of a file, from offset on. It fetches no others.
func (c *Client) ReadRange(ctx context.Context, w io.Writer, path string, offset, length int64) error {
	if offset < 0 || length < 0 {
		return wire.Errorf(wire.Invalid, "%s: a range cannot have a negative offset or length", path)
	}
	listing, err := api.FindFiles.Call(ctx, c, api.FileQuery{Patterns: []string{path}, View: api.ViewSelf, Locate: true, Page: catalog.Page{Limit: 1}})
	if err != nil {
		return err
	}
	if listing.More || listing.Entries[0].Folder {
		return wire.Errorf(wire.Invalid, "%s is not a single file", path)
	}
	file := listing.Entries[0].File
	file.Extents = cutExtents(file.Extents, offset, length)
	return c.stream(ctx, located{files: []catalog.File{file}, blocks: listing.Blocks, nodes: listing.Nodes}, w)
}

func cutExtents(extents []catalog.Extent, offset, length int64) (cut []catalog.Extent) {
	for _, extent := range extents {
		skip := min(offset, extent.Length)
		extent.Offset, extent.Length = extent.Offset+skip, min(extent.Length-skip, length)
		if offset, length = offset-skip, length-extent.Length; extent.Length > 0 {
			cut = append(cut, extent)
		}
	}
	return cut
}
