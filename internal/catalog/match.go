package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mrmesh/mrnode/internal/inputs"
	"github.com/mrmesh/mrnode/internal/wire"
)

// Match returns the files that a job with these inputs reads, in input order.
func (c *Catalog) Match(patterns, excludes []string) ([]File, error) {
	cleaned := make([]string, len(patterns))
	for i, pattern := range patterns {
		p, err := CleanPath(pattern)
		if err != nil {
			return nil, err
		}
		if _, literal := c.Stat(p); !literal && strings.HasSuffix(pattern, "/") {
			p += "/" // so that the glob matches only folders
		}
		cleaned[i] = p
	}
	bare := make([]string, len(excludes))
	for i, exclude := range excludes {
		bare[i] = strings.TrimPrefix(exclude, "mesh:")
	}
	entries, err := inputs.Find(inputTree{c}, cleaned, bare)
	if err != nil {
		return nil, err
	}
	files := make([]File, len(entries))
	for i, entry := range entries {
		files[i], _ = c.file(entry.Path)
	}
	return files, nil
}

type inputTree struct{ c *Catalog }

func (t inputTree) Stat(p string) (inputs.Info, error) {
	entry, ok := t.c.Stat(p)
	if !ok {
		return inputs.Info{}, NotFound(p)
	}
	return inputs.Info{Dir: entry.Folder, Size: entry.Size, Modified: entry.Modified}, nil
}

func (t inputTree) ReadDir(dir string) ([]string, error) {
	f, ok := t.c.Folders[dir]
	if !ok {
		return nil, NotFound(dir)
	}
	return slices.AppendSeq(slices.Collect(maps.Keys(f.Files)), maps.Keys(f.subfolders)), nil
}

// Glob returns what has the very name pattern, or else the files and folders
// that it matches. Unlike Match, it hides nothing and does not open a folder
// that matches. To find nothing is an error.
func (c *Catalog) Glob(pattern string) ([]Entry, error) {
	clean, err := CleanPath(pattern)
	if err != nil {
		return nil, err
	}
	onlyFolders := strings.HasSuffix(pattern, "/")
	if entry, ok := c.Stat(clean); ok && (entry.Folder || !onlyFolders) {
		return []Entry{entry}, nil
	}
	if !strings.ContainsAny(clean, `*?[{\`) || !doublestar.ValidatePattern(clean) {
		return nil, NotFound(clean)
	}
	base, rest := doublestar.SplitPattern(clean)
	depth := strings.Count(rest, "/") + 1
	if strings.Contains(rest, "**") {
		depth = maxPath
	}
	matches := slices.DeleteFunc(c.appendBelow(nil, base, depth), func(e Entry) bool {
		return onlyFolders && !e.Folder || !doublestar.MatchUnvalidated(clean, e.Path)
	})
	if len(matches) == 0 {
		return nil, wire.Errorf(wire.NotFound, "%s matches nothing in the mesh", clean)
	}
	return matches, nil
}
