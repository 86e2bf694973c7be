package files

import (
	"context"
	"path"
	"slices"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

func (s server) find(ctx context.Context, query api.FileQuery) (listing api.Listing, err error) {
	if query.Page != (catalog.Page{}) && (len(query.Patterns) != 1 || query.View != api.ViewSelf && query.View != api.ViewChildren) {
		return listing, wire.Errorf(wire.Invalid, "this listing cannot be cut into pages")
	}
	err = s.log.Read(ctx, func(c *catalog.Catalog, nodes []catalog.Node) error {
		for _, pattern := range query.Patterns {
			entries, more, err := view(c, pattern, query.View, query.Page)
			if err != nil {
				return err
			}
			listing.More = more
			listing.Entries = append(listing.Entries, entries...)
		}
		if query.Locate {
			listing.Blocks, listing.Nodes = c.BlocksOf(catalog.FilesOf(listing.Entries)), slices.Clone(nodes)
			return nil
		}
		for i := range listing.Entries {
			listing.Entries[i].Extents, listing.Entries[i].Sum = nil, catalog.Sum{}
		}
		return nil
	})
	return listing, err
}

func view(c *catalog.Catalog, pattern string, view api.FileView, page catalog.Page) (entries []catalog.Entry, more bool, err error) {
	clean, err := catalog.CleanPath(pattern)
	if err != nil {
		return nil, false, err
	}
	if named, _ := c.Stat(clean); named.Folder && view == api.ViewChildren {
		entries, more = c.List(clean, page)
		return entries, more, nil
	}
	matches, more, err := c.Glob(pattern, page)
	switch {
	case err != nil || view == api.ViewSelf || view == api.ViewChildren:
		return matches, more, err
	case view == api.ViewTree:
		return trees(c, matches), false, nil
	case view == api.ViewInput:
		if first, more := c.List(clean, catalog.Page{Limit: 1}); len(first) == 1 && !more && path.Base(first[0].Path) == catalog.SuccessMarker {
			return nil, false, nil // a job that wrote nothing
		}
		entries, err = input(c, pattern)
		return entries, false, err
	}
	return nil, false, wire.Errorf(wire.Invalid, "unknown view %q of files", view)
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
	files, _, err := c.Match([]string{pattern}, nil)
	entries := make([]catalog.Entry, len(files))
	for i, file := range files {
		entries[i].File = file
	}
	return entries, err
}

func (s server) measure(ctx context.Context, patterns []string) (usages []catalog.Usage, err error) {
	err = s.log.Read(ctx, func(c *catalog.Catalog, _ []catalog.Node) error {
		for _, pattern := range patterns {
			matches, _, err := c.Glob(pattern, catalog.Page{})
			if err != nil {
				return err
			}
			for _, match := range matches {
				usages = append(usages, c.Measure(match.Path))
			}
		}
		return nil
	})
	return usages, err
}

func (s server) listTrash(ctx context.Context, pattern string) (trash api.Trash, err error) {
	err = s.log.Read(ctx, func(c *catalog.Catalog, _ []catalog.Node) (err error) {
		trash.Unfinished = c.KeptBytes()
		trash.Items, err = c.InTrash(pattern)
		return err
	})
	return trash, err
}
