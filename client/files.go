package client

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
)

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
	return c.describe(ctx, api.FileQuery{Patterns: patterns, View: api.ViewChildren})
}

// Stat describes the files and folders that paths or globs name, with their blocks.
func (c *Client) Stat(ctx context.Context, patterns ...string) ([]FileInfo, error) {
	return c.describe(ctx, api.FileQuery{Patterns: patterns, View: api.ViewSelf, Locate: true})
}

func (c *Client) describe(ctx context.Context, query api.FileQuery) ([]FileInfo, error) {
	listing, err := api.FindFiles.Call(ctx, c, query)
	if err != nil {
		return nil, err
	}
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
		if query.Locate {
			info.Blocks = make([]BlockInfo, len(entry.Extents))
		}
		for j, extent := range entry.Extents {
			info.Blocks[j] = blocks[extent.Block]
			info.Blocks[j].Size = extent.Length
		}
		infos[i] = info
	}
	return infos, nil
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

// Remove removes what paths or globs name, all or none. A folder that is not
// empty needs recursive. Running jobs keep their input.
func (c *Client) Remove(ctx context.Context, recursive bool, patterns ...string) error {
	// Globs are settled first, so that a retry asks for the very same thing.
	listing, err := api.FindFiles.Call(ctx, c, api.FileQuery{Patterns: patterns, View: api.ViewSelf})
	if err != nil {
		return err
	}
	remove := catalog.Remove{Recursive: recursive}
	for _, entry := range listing.Entries {
		remove.Paths = append(remove.Paths, entry.Path)
	}
	_, err = change(ctx, c, catalog.Command{Remove: &remove})
	return err
}
