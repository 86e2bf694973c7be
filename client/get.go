package client

import (
	"context"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/job/jobspec"
	"github.com/mrmesh/mrnode/internal/s3/s3store"
)

// GetOptions says how files are downloaded.
type GetOptions struct {
	// Force replaces local files, and adds to local folders, one file at a time.
	Force bool
	// Progress, if set, follows the bytes that are written.
	Progress Progress
}

// Get downloads a file or a folder as local, or into local if that is a folder
// or ends with a slash. What a glob matches always goes into local. Each match
// appears whole or not at all, and nothing is overwritten without Force.
//
// Local may also be an s3:// URL. There the objects appear one by one, and a
// job's _SUCCESS last.
func (c *Client) Get(ctx context.Context, pattern, local string, options GetOptions) error {
	if local == "" {
		return wire.Errorf(wire.Invalid, "the local path is empty")
	}
	if err := jobspec.CheckLocal(local); err != nil && !s3store.IsURL(local) {
		return err
	}
	found, err := c.locateTrees(ctx, pattern)
	if err != nil {
		return err
	}
	if s3store.IsURL(local) {
		return saveToS3(ctx, c.sources(found, options.Progress), local, options.Force)
	}
	targets, err := found.targets(local, options.Force)
	if err != nil || len(targets) == 0 {
		return err
	}
	staging, err := stageBeside(targets[0]) // they are all in one folder
	if err != nil {
		return err
	}
	defer staging.Remove()
	progress := &meter{report: options.Progress, total: found.size}
	for i, tree := range found.trees {
		place := placeNew
		if options.Force {
			place = func(temp, target string) error { return placeOver(temp, target, tree) }
		}
		fill := func(temp string) error { return c.saveTree(ctx, found, tree, temp, progress) }
		if err := appear(staging, targets[i], fill, place); err != nil {
			return err
		}
	}
	return nil
}

// sources lists what was found, to be copied elsewhere. A Path is relative to the
// pattern; for a glob, it starts with its match's name. Files may be opened side by side.
func (c *Client) sources(found *forest, progress Progress) (sources []Source) {
	read := &meter{report: progress, total: found.size}
	for _, tree := range found.trees {
		for _, entry := range tree {
			source := Source{Path: relativeTo(tree[0].Path, entry.Path), Folder: entry.Folder, Size: entry.Size, Origin: entry.Path}
			if found.glob {
				source.Path = path.Join(path.Base(tree[0].Path), source.Path)
			}
			if !entry.Folder {
				source.Open = func(ctx context.Context) (io.ReadCloser, error) {
					return c.open(ctx, found.locate(entry.File), read), nil
				}
			}
			sources = append(sources, source)
		}
	}
	return sources
}

// open streams files until they end or the reader is closed.
func (c *Client) open(ctx context.Context, source located, progress *meter) io.ReadCloser {
	out, in := io.Pipe()
	go func() { in.CloseWithError(c.stream(ctx, source, io.MultiWriter(in, counter(progress.add)))) }()
	return out
}

// forest is the matches of a pattern, each followed by what lies below it.
type forest struct {
	trees  [][]catalog.Entry
	glob   bool
	size   int64
	blocks map[catalog.BlockID]catalog.Block
	nodes  []catalog.Node
}

func (c *Client) locateTrees(ctx context.Context, pattern string) (*forest, error) {
	listing, err := api.FindFiles.Call(ctx, c, api.FileQuery{Patterns: []string{pattern}, View: api.ViewTree, Locate: true})
	if err != nil {
		return nil, err
	}
	f := &forest{trees: splitTrees(listing.Entries), blocks: make(map[catalog.BlockID]catalog.Block, len(listing.Blocks)), nodes: listing.Nodes}
	for _, block := range listing.Blocks {
		f.blocks[block.ID] = block
	}
	for _, entry := range listing.Entries {
		if err := catalog.CheckPath(entry.Path); err != nil {
			return nil, err
		}
		f.size += entry.Size
	}
	f.glob = !names(pattern, f.trees[0][0].Path)
	base := map[string]string{}
	for _, tree := range f.trees {
		top := tree[0].Path
		if other, taken := base[path.Base(top)]; taken {
			return nil, wire.Errorf(wire.Exists, "%s and %s would both be saved as %s", other, top, path.Base(top))
		}
		base[path.Base(top)] = top
	}
	return f, nil
}

func (f *forest) locate(files ...catalog.File) located {
	source := located{files: files, nodes: f.nodes}
	for _, file := range files {
		for _, extent := range file.Extents {
			source.blocks = append(source.blocks, f.blocks[extent.Block])
		}
	}
	return source
}

// targets returns the local path of each tree.
func (f *forest) targets(local string, force bool) ([]string, error) {
	info, err := os.Stat(local)
	inside := f.glob || err == nil && info.IsDir() || strings.HasSuffix(local, "/")
	targets := make([]string, len(f.trees))
	for i, tree := range f.trees {
		if targets[i] = local; inside {
			targets[i] = filepath.Join(local, path.Base(tree[0].Path))
		}
		if _, err := os.Lstat(targets[i]); err == nil && !force {
			return nil, catalog.Exists(targets[i])
		}
	}
	return targets, nil
}

func relativeTo(top, p string) string { return path.Join(".", strings.TrimPrefix(p, top)) }

// splitTrees cuts a listing into its matches, each with what lies below it.
func splitTrees(entries []catalog.Entry) (trees [][]catalog.Entry) {
	for len(entries) > 0 {
		n := 1
		for n < len(entries) && catalog.Within(entries[n].Path, entries[0].Path) {
			n++
		}
		trees, entries = append(trees, entries[:n]), entries[n:]
	}
	return trees
}

func (c *Client) saveTree(ctx context.Context, found *forest, tree []catalog.Entry, root string, progress *meter) error {
	var files []catalog.File
	var folders []string
	for _, entry := range tree {
		if entry.Path = relativeTo(tree[0].Path, entry.Path); entry.Folder {
			folders = append(folders, entry.Path)
		} else {
			files = append(files, entry.File)
		}
	}
	return c.save(ctx, found.locate(files...), folders, root, tree[0].Path, progress)
}
