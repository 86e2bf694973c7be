package catalog

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/job/inputs"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Match returns the files that a job with these inputs reads, in input order,
// and what inputs.Find has passed over.
func (c *Catalog) Match(patterns, excludes []string) (files []File, passed string, err error) {
	cleaned := make([]string, len(patterns))
	for i, pattern := range patterns {
		p, err := CleanPath(pattern)
		if err != nil {
			return nil, "", err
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
	tree := &inputTree{finder{c: c}}
	entries, passed, err := inputs.Find(tree, cleaned, bare)
	if err != nil {
		return nil, "", err
	}
	files = make([]File, len(entries))
	for i, entry := range entries {
		files[i] = tree.find(entry.Path).entry(entry.Path, nil).File
		files[i].Whole = files[i].Whole || plan.MustReadWhole(entry.Path, nil) // it may have been renamed
	}
	return files, passed, nil
}

type inputTree struct{ finder }

func (t *inputTree) Stat(p string) (inputs.Info, error) {
	entry, ok := stat(t.find(p), p)
	if !ok {
		return inputs.Info{}, errNotFound(p)
	}
	return inputs.Info{Dir: entry.Folder, Size: entry.Size, Modified: entry.Modified}, nil
}

func (t *inputTree) ReadDir(dir string) (names []string, err error) {
	it := t.find(dir)
	if entry, _ := stat(it, dir); !entry.Folder {
		return nil, errNotFound(dir)
	}
	for name := range t.c.children(it, "") {
		names = append(names, string(name))
	}
	return names, nil
}

// Glob returns what has the very name pattern, or else the files and folders
// that it matches, and whether more follow the page. Unlike Match, it hides
// nothing and does not open a folder that matches. An empty first page is an error.
func (c *Catalog) Glob(pattern string, page Page) (matches []Entry, more bool, err error) {
	clean, err := CleanPath(pattern)
	if err != nil {
		return nil, false, err
	}
	onlyFolders := strings.HasSuffix(pattern, "/")
	if entry, ok := c.Stat(clean); ok && (entry.Folder || !onlyFolders) {
		if ComparePaths(clean, page.After) > 0 {
			matches = []Entry{entry}
		}
		return matches, false, nil
	}
	g, isGlob := parseGlob(clean, onlyFolders)
	if !isGlob {
		return nil, false, errNotFound(clean)
	}
	matches, more = page.collect(func(yield func(string, item) bool) {
		for p, it := range c.below(c.find(g.base), g.base, g.depth, page.After) {
			if g.matches(p, it) && !yield(p, it) {
				return
			}
		}
	})
	if len(matches) == 0 && page.After == "" {
		return nil, false, wire.Errorf(wire.NotFound, "%s matches nothing in the mesh", clean)
	}
	return matches, more, nil
}

// glob is a valid pattern, whose matches lie up to depth levels below base.
type glob struct {
	pattern, base string
	depth         int
	onlyFolders   bool
}

func parseGlob(clean string, onlyFolders bool) (g glob, ok bool) {
	if !strings.ContainsAny(clean, inputs.Wildcards) || !doublestar.ValidatePattern(clean) {
		return g, false
	}
	base, rest := doublestar.SplitPattern(clean)
	g = glob{pattern: clean, base: base, depth: strings.Count(rest, "/") + 1, onlyFolders: onlyFolders}
	if strings.Contains(rest, "**") {
		g.depth = anyDepth
	}
	return g, true
}

func (g glob) matches(p string, it item) bool {
	_, isFolder := it.folder()
	return p != g.base && (isFolder || !g.onlyFolders) && doublestar.MatchUnvalidated(g.pattern, p)
}
