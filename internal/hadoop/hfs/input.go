package hfs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Subdirs says what becomes of a directory inside an input directory.
type Subdirs int

// The choices.
const (
	RefuseSubdirs Subdirs = iota
	IgnoreSubdirs
	EnterSubdirs
)

// Input is what a job reads.
type Input struct {
	Files []Entry
	// Roots stands for the same files in the same order, and is shorter: it has a
	// directory in place of its visible files where it holds no others.
	Roots []Path
}

// SplitList cuts a list of paths at the commas that are outside braces.
func SplitList(list string) (paths []string) {
	depth, start := 0, 0
	for i := range len(list) {
		switch c := list[i]; {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ',' && depth == 0:
			paths, start = append(paths, list[start:i]), i+1
		}
	}
	return append(paths, list[start:])
}

// FindInput lists files as FileInputFormat does. Its error names every pattern
// that matches nothing.
func FindInput(patterns []Path, subdirs Subdirs) (Input, error) {
	var input Input
	var unmatched []error
	for _, pattern := range patterns {
		matches, err := pattern.Glob()
		if err != nil {
			return Input{}, err
		}
		anyMatch := len(matches) > 0
		if matches = slices.DeleteFunc(matches, isHidden); len(matches) == 0 {
			unmatched = append(unmatched, noInput(pattern, anyMatch))
		}
		for _, match := range matches {
			if err := input.add(match, subdirs); err != nil {
				return Input{}, err
			}
		}
	}
	return input, errors.Join(unmatched...)
}

func isHidden(e Entry) bool { return strings.HasPrefix(e.Name, "_") || strings.HasPrefix(e.Name, ".") }

// noInput uses Hadoop's words, which scripts look for.
func noInput(pattern Path, hidden bool) error {
	var hint string
	if hidden {
		hint = ` (a name that starts with "_" or "." is never read)`
	} else if !pattern.IsLocal() && !strings.Contains(pattern.Shown, "://") {
		hint = " (a local path starts with file://)"
	}
	if pattern.IsGlob() {
		return fmt.Errorf("Input Pattern %s matches 0 files%s", pattern.URI(), hint)
	}
	return fmt.Errorf("Input path does not exist: %s%s", pattern.URI(), hint)
}

func (in *Input) add(e Entry, subdirs Subdirs) error {
	if !e.Dir {
		in.Files, in.Roots = append(in.Files, e), append(in.Roots, e.Path)
		return nil
	}
	children, err := e.Children()
	if err != nil {
		return err
	}
	children = slices.DeleteFunc(children, isHidden)
	if len(children) > 0 && !slices.ContainsFunc(children, func(e Entry) bool { return e.Dir }) {
		in.Files, in.Roots = append(in.Files, children...), append(in.Roots, e.Path)
		return nil
	}
	for _, child := range children {
		switch {
		case !child.Dir || subdirs == EnterSubdirs:
			if err := in.add(child, subdirs); err != nil {
				return err
			}
		case subdirs == RefuseSubdirs:
			//nolint:staticcheck // Hadoop's words
			return fmt.Errorf("Not a file: %s (to read it, add -D mapreduce.input.fileinputformat.input.dir.recursive=true)", child.URI())
		}
	}
	return nil
}

// JavaCodecs are the suffixes of compressed files that only Hadoop's own libraries read.
var JavaCodecs = []string{".snappy", ".lz4", ".lzo", ".lzo_deflate"}
