package inputs

import (
	"errors"
	"io/fs"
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
func Find(tree Tree, patterns, excludes []string) ([]Entry, error) {
	excluded, err := newExclusion(excludes)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	seen := map[string]bool{}
	for _, pattern := range patterns {
		s := search{tree: tree, excluded: excluded, visited: map[visit]bool{}}
		if err := s.run(pattern); err != nil {
			return nil, err
		}
		slices.SortFunc(s.files, func(a, b item) int { return strings.Compare(a.path, b.path) })
		for _, file := range s.files {
			if !seen[file.identity] {
				seen[file.identity] = true
				entries = append(entries, Entry{Path: file.path, Size: file.Size, Modified: file.Modified})
			}
		}
	}
	if len(entries) == 0 && len(patterns) > 0 {
		return nil, wire.Errorf(wire.NotFound, "every input file is excluded by %q", excludes)
	}
	return entries, nil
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
	case s.firstHidden != "":
		return wire.Errorf(wire.NotFound, nothingFound+
			` but hidden ones, such as %q; a name that starts with "_" or "." is read only when it is named`, pattern, s.firstHidden)
	}
	return wire.Errorf(wire.NotFound, nothingFound, pattern)
}

func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || wire.KindOf(err) == wire.NotFound
}
