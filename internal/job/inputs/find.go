package inputs

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// Find returns the files that patterns name: in the patterns' order, then by
// path, and each file once however it is spelled.
//
// A pattern is a file, a folder to read recursively, or, if nothing has that
// very name, a glob. Names that start with "_" or "." are passed over unless the
// pattern's own component starts so. An exclude is a glob for the name or the
// path of a file, or of a folder that the search enters. A pattern that finds no
// file is an error, and so is a result that the excludes leave empty.
//
// If a hidden name may hold input that was not read, passed is one such path.
func Find(tree Tree, patterns, excludes []string) (entries []Entry, passed string, err error) {
	excluded, err := newExclusion(excludes)
	if err != nil {
		return nil, "", err
	}
	var unread []item
	seen := map[string]bool{}
	for _, pattern := range patterns {
		s := search{tree: tree, excluded: excluded, visited: map[visit]bool{}}
		if err := s.run(pattern); err != nil {
			return nil, "", err
		}
		unread = append(unread, s.passed...)
		slices.SortFunc(s.files, func(a, b item) int { return strings.Compare(a.path, b.path) })
		for _, file := range s.files {
			if !seen[file.identity] {
				seen[file.identity] = true
				entries = append(entries, Entry{Path: file.path, Size: file.Size, Modified: file.Modified})
			}
		}
	}
	if len(entries) == 0 && len(patterns) > 0 {
		return nil, "", wire.Errorf(wire.NotFound, "every input file is excluded by %q", excludes)
	}
	return entries, firstMissed(unread, seen), nil
}

// firstMissed passes over a job's own markers, and what another pattern has read from.
func firstMissed(passed []item, read map[string]bool) string {
	passed = slices.DeleteFunc(passed, func(it item) bool {
		name := path.Base(it.path)
		return !it.Dir && it.Size == 0 || name == "_SUCCESS" || strings.HasPrefix(name[1:], "mrnode-")
	})
	if len(passed) == 0 {
		return ""
	}
	used := map[string]bool{}
	for identity := range read {
		for ; !used[identity]; identity = path.Dir(identity) {
			used[identity] = true
		}
	}
	for _, it := range passed {
		if !used[it.identity] {
			return it.path
		}
	}
	return ""
}

// run collects one pattern's files, or says why there are none.
func (s *search) run(pattern string) error {
	if pattern == "" {
		return wire.Errorf(wire.Invalid, "an input's name is empty")
	}
	literal, err := s.lookUp(tidy(pattern))
	switch {
	case err == nil:
		return s.explain(s.take(literal), "input folder %q holds no files", pattern)
	case !missing(err):
		return err
	case !isGlob(pattern):
		return wire.Errorf(wire.NotFound, "input %q does not exist", pattern)
	}
	return s.explain(s.glob(pattern), "input %q matches no files", pattern)
}

func (s *search) explain(err error, nothingFound, pattern string) error {
	switch {
	case err != nil || len(s.files) > 0 || s.anyExcluded:
		return err
	case len(s.passed) > 0:
		return wire.Errorf(wire.NotFound, nothingFound+"; %s", pattern, PassedOver(s.passed[0].path))
	}
	return wire.Errorf(wire.NotFound, nothingFound, pattern)
}

// PassedOver explains why a hidden file or folder was not read.
func PassedOver(path string) string {
	return fmt.Sprintf(`names such as %q are passed over: one that starts with "_" or "." is read only when it is named`, path)
}

func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || wire.KindOf(err) == wire.NotFound
}
