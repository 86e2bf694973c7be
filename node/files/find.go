package files

import (
	"context"
	"path"
	"slices"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/wire"
)

func (s server) find(ctx context.Context, query api.FileQuery) (listing api.Listing, err error) {
	err = s.log.Read(ctx, func(c *catalog.Catalog, nodes []catalog.Node) error {
		for _, pattern := range query.Patterns {
			entries, err := view(c, pattern, query.View)
			if err != nil {
				return err
			}
			listing.Entries = append(listing.Entries, entries...)
		}
		if query.Locate {
			listing.Blocks, listing.Nodes = c.BlocksOf(catalog.FilesOf(listing.Entries)), slices.Clone(nodes)
			return nil
		}
		for i := range listing.Entries {
			listing.Entries[i].Extents = nil
		}
		return nil
	})
	return listing, err
}

func view(c *catalog.Catalog, pattern string, view api.FileView) ([]catalog.Entry, error) {
	matches, err := c.Glob(pattern)
	if err != nil {
		return nil, err
	}
	clean, _ := catalog.CleanPath(pattern) // Glob has checked it
	namesFolder := matches[0].Folder && matches[0].Path == clean
	switch view {
	case api.ViewSelf:
		return matches, nil
	case api.ViewChildren:
		if namesFolder {
			return c.List(clean), nil
		}
		return matches, nil
	case api.ViewTree:
		return trees(c, matches), nil
	case api.ViewInput:
		if _, output := c.Stat(path.Join(clean, catalog.SuccessMarker)); output && len(c.List(clean)) == 1 {
			return nil, nil // a job that wrote nothing
		}
		return input(c, pattern)
	}
	return nil, wire.Errorf(wire.Invalid, "unknown view %q of files", view)
}

// trees leaves out a match that lies below an earlier one.
func trees(c *catalog.Catalog, matches []catalog.Entry) []catalog.Entry {
	var entries []catalog.Entry
	top := ""
	for _, match := range matches {
		if top == "" || !catalog.Within(match.Path, top) {
			top = match.Path
			entries = append(append(entries, match), c.Walk(top)...)
		}
	}
	return entries
}

func input(c *catalog.Catalog, pattern string) ([]catalog.Entry, error) {
	files, err := c.Match([]string{pattern}, nil)
	entries := make([]catalog.Entry, len(files))
	for i, file := range files {
		entries[i].File = file
	}
	return entries, err
}
