package inputs

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// item is a file or folder that a search has reached.
type item struct {
	Info
	path     string
	identity string // the same for every path that leads here
}

// visit is a folder with the part of a glob that is left to match in it. Making
// each visit once ends loops of links, and keeps "**/**" linear.
type visit struct{ identity, rest string }

// search is the state of the walk for one pattern.
type search struct {
	tree     Tree
	excluded exclusion
	visited  map[visit]bool

	files       []item
	passed      []item // the hidden names that would have been taken or entered
	anyExcluded bool
}

func (s *search) lookUp(name string) (item, error) {
	info, err := s.tree.Stat(name)
	found := item{Info: info, path: name, identity: path.Clean(name)}
	if linked, ok := s.tree.(linkedTree); ok && err == nil && info.unreadable == nil {
		found.identity, err = linked.resolve(name)
	}
	return found, err
}

// child is a quicker lookUp for a name that dir lists.
func (s *search) child(dir item, name string) (item, error) {
	childPath := join(dir.path, name)
	info, err := s.tree.Stat(childPath)
	if info.link {
		return s.lookUp(childPath)
	}
	return item{Info: info, path: childPath, identity: join(dir.identity, name)}, err
}

// take adds a file, or all the files under a folder.
func (s *search) take(it item) error {
	switch {
	case s.excludes(it):
		return nil
	case it.unreadable != nil:
		return it.unreadable
	case !it.Dir:
		s.files = append(s.files, it)
		return nil
	case !s.firstVisit(it, nil):
		return nil
	}
	return s.eachChild(it, "*", true, s.take)
}

func (s *search) glob(pattern string) error {
	alternatives, err := ExpandBraces(pattern)
	if err != nil {
		return err
	}
	for _, alternative := range alternatives {
		base, components := splitGlob(alternative)
		start, err := s.lookUp(base)
		if missing(err) {
			continue
		}
		if err == nil {
			err = s.match(start, components)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// match takes whatever the remaining components of a glob name under it.
func (s *search) match(it item, components []string) error {
	if len(components) == 0 {
		return s.take(it)
	}
	if !it.Dir || s.excludes(it) || !s.firstVisit(it, components) {
		return nil
	}
	first, rest := components[0], components[1:]
	switch first {
	case "": // a final slash, which only folders match
		return s.match(it, rest)
	case "..":
		above, err := s.lookUp(join(it.path, first))
		if err != nil {
			return err
		}
		return s.match(above, rest)
	case "**":
		if err := s.match(it, rest); err != nil {
			return err
		}
		rest = components
	}
	return s.eachChild(it, first, len(rest) == 0, func(child item) error { return s.match(child, rest) })
}

// eachChild visits the children of dir that match one component of a glob.
// Unless that is the last, visit has a use only for folders.
func (s *search) eachChild(dir item, component string, last bool, visit func(item) error) error {
	names, err := s.tree.ReadDir(dir.path)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		if component != "*" && !doublestar.MatchUnvalidated(component, name) {
			continue
		}
		child, err := s.child(dir, name)
		if hidden(name) && !hidden(strings.TrimPrefix(component, `\`)) {
			if err == nil && (last || child.Dir) && !s.excluded.matches(child) {
				s.passed = append(s.passed, child)
			}
			continue
		}
		if err == nil {
			err = visit(child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *search) firstVisit(dir item, components []string) bool {
	v := visit{dir.identity, strings.Join(append([]string{""}, components...), "/")}
	first := !s.visited[v]
	s.visited[v] = true
	return first
}

func (s *search) excludes(it item) bool {
	excluded := s.excluded.matches(it)
	s.anyExcluded = s.anyExcluded || excluded
	return excluded
}

func hidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }

func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}
