package hfs

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mrmesh/mrnode/internal/job/inputs"
)

// IsGlob reports whether p, as the user wrote it, has a wildcard or an escape.
func (p Path) IsGlob() bool { return strings.ContainsAny(p.Shown[len(p.scheme):], inputs.Wildcards) }

// Glob returns what p matches, by path. Finding nothing is no error.
func (p Path) Glob() ([]Entry, error) {
	start, pattern := p.splitGlob()
	if pattern == "" {
		return existing(p)
	}
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("Illegal file pattern: `%s'", p.Shown) //nolint:staticcheck // Hadoop's words
	}
	alternatives, err := inputs.ExpandBraces(pattern)
	if err != nil {
		return nil, err
	}
	top, err := existing(start)
	if err != nil {
		return nil, err
	}
	var matches []Entry
	for _, alternative := range alternatives {
		found := top
		for component := range strings.SplitSeq(alternative, "/") {
			if found, err = descend(found, component); err != nil {
				return nil, err
			}
		}
		matches = append(matches, found...)
	}
	slices.SortFunc(matches, func(a, b Entry) int { return strings.Compare(a.Abs, b.Abs) })
	return slices.CompactFunc(matches, func(a, b Entry) bool { return a.Abs == b.Abs }), nil
}

// splitGlob returns the directory before the first component that has a
// wildcard, and the pattern from there on. The working directory's name is no glob.
func (p Path) splitGlob() (start Path, pattern string) {
	wild := strings.IndexAny(p.Shown[len(p.scheme):], inputs.Wildcards)
	if wild < 0 {
		return p, ""
	}
	cut := strings.LastIndexByte(p.Shown[:len(p.scheme)+wild], '/') + 1
	start, pattern = p, p.Shown[cut:]
	if start.Shown = p.Shown[:cut]; cut == 0 {
		start.Shown = "."
	}
	start.Abs = path.Clean(strings.TrimSuffix(p.Abs, pattern))
	return start, pattern
}

func existing(p Path) ([]Entry, error) {
	entry, err := p.Stat()
	if IsMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return []Entry{entry}, nil
}

// descend returns the children of dirs that match one component.
func descend(dirs []Entry, component string) (matches []Entry, err error) {
	if component == "" {
		return dirs, nil
	}
	for _, dir := range dirs {
		if !dir.Dir {
			continue
		}
		var children []Entry
		if strings.ContainsAny(component, inputs.Wildcards) {
			children, err = dir.Children()
			children = slices.DeleteFunc(children, func(e Entry) bool { return !doublestar.MatchUnvalidated(component, e.Name) })
		} else {
			children, err = existing(dir.Child(component))
		}
		if err != nil {
			return nil, err
		}
		matches = append(matches, children...)
	}
	return matches, nil
}
