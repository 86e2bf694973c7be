package inputs

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// maxAlternatives bounds the product of a glob's {a,b} lists.
const maxAlternatives = 100_000

// Wildcards are the characters that make a path a glob.
const Wildcards = `*?[{\`

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, Wildcards) }

// tidy is path.Clean, unless that would drop a ".." that may follow a link.
func tidy(name string) string {
	if slices.Contains(strings.Split(name, "/"), "..") {
		return name
	}
	return path.Clean(name)
}

// splitGlob returns the leading part of a glob that has no wildcards, and the
// components after it.
func splitGlob(glob string) (base string, components []string) {
	components = strings.Split(glob, "/")
	wild := slices.IndexFunc(components, isGlob)
	if wild < 0 {
		return tidy(glob), nil
	}
	base = "."
	if wild > 0 {
		base = tidy(strings.Join(components[:wild], "/") + "/")
	}
	return base, slices.DeleteFunc(components[wild:], func(c string) bool { return c == "." })
}

// ExpandBraces returns a glob's alternatives. They are matched one by one because
// a list may span folders, and may name a hidden file outright.
func ExpandBraces(glob string) ([]string, error) {
	if !doublestar.ValidatePattern(glob) {
		return nil, wire.Errorf(wire.Invalid, "input %q does not exist, and is not a valid glob", glob)
	}
	var done []string
	for todo := []string{glob}; len(todo) > 0; todo = todo[1:] {
		if len(done)+len(todo) > maxAlternatives {
			return nil, wire.Errorf(wire.Invalid, "input %q has more than %d alternatives; use a wildcard", glob, maxAlternatives)
		}
		next := todo[0]
		marks := firstList(next)
		if marks == nil {
			done = append(done, next)
		}
		for i := 1; i < len(marks); i++ {
			todo = append(todo, next[:marks[0]]+next[marks[i-1]+1:marks[i]]+next[marks[len(marks)-1]+1:])
		}
	}
	return done, nil
}

// firstList returns the positions of the braces and commas of a glob's first list.
func firstList(glob string) []int {
	var marks []int
	depth, inClass := 0, false
	for i := 0; i < len(glob); i++ {
		switch c := glob[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '{':
			if depth++; depth == 1 {
				marks = append(marks, i)
			}
		case c == ',' && depth == 1:
			marks = append(marks, i)
		case c == '}':
			if depth--; depth == 0 {
				return append(marks, i)
			}
		}
	}
	return nil
}

// exclusion is a list of valid globs.
type exclusion []string

func newExclusion(globs []string) (exclusion, error) {
	var e exclusion
	for _, glob := range globs {
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return nil, wire.Errorf(wire.Invalid, "exclude %q is not a valid glob", glob)
		}
		e = append(e, path.Clean(glob))
	}
	return e, nil
}

func (e exclusion) matches(it item) bool {
	if it.path == "." {
		return false // or ".*" would exclude everything
	}
	return slices.ContainsFunc(e, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, path.Base(it.path)) ||
			doublestar.MatchUnvalidated(glob, it.path) ||
			path.IsAbs(glob) && doublestar.MatchUnvalidated(glob, it.identity)
	})
}
