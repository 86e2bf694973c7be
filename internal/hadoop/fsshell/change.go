package fsshell

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/hadoop/hfs"
)

// eachName calls do for paths that are to be made, with what is there or nil.
func (s *Shell) eachName(args []string, do func(p hfs.Path, there *hfs.Entry) error) error {
	return each(s, args, func(arg string) error {
		p, err := s.Parse(arg)
		if err != nil {
			return err
		}
		there, err := lookUp(p)
		if err != nil {
			return err
		}
		return do(p, there)
	})
}

func (s *Shell) mkdir(args []string) error {
	return s.eachName(args, func(p hfs.Path, there *hfs.Entry) error {
		switch {
		case there != nil && !there.Dir:
			return pathError{p.Shown, notDir}
		case there != nil && !s.has("-p") && !p.IsHome():
			return pathError{p.Shown, fileExists}
		case !s.has("-p") && there == nil:
			if parent, err := lookUp(p.Parent()); err != nil {
				return err
			} else if parent == nil {
				return pathError{p.Parent().Shown, noSuchFile}
			}
		}
		return p.Store().Mkdir(p.Abs)
	})
}

func (s *Shell) touchz(args []string) error {
	return s.eachName(args, func(p hfs.Path, there *hfs.Entry) error {
		switch {
		case there == nil:
			if err := checkParent(p); err != nil {
				return err
			}
			return p.Store().Write(p.Abs, strings.NewReader(""), false)
		case there.Dir:
			return pathError{p.Shown, isDirectory}
		case there.Size > 0:
			return pathError{p.Shown, "Not a zero-length file"}
		}
		return nil
	})
}

func (s *Shell) rm(args []string) error {
	return each(s, args, func(arg string) error {
		matches, err := glob(s.Namespace, arg)
		if err != nil {
			return err
		}
		if len(matches) == 0 && !s.has("-f") {
			return pathError{arg, noSuchFile}
		}
		matches = slices.DeleteFunc(matches, func(e hfs.Entry) bool {
			err := s.checkRemoval(e)
			s.report(err)
			return err != nil
		})
		if len(matches) == 0 {
			return nil
		}
		if err := matches[0].Store().Remove(absolute(matches), s.has("-skipTrash")); err != nil {
			return err
		}
		for _, e := range matches {
			fmt.Fprintln(s.out, "Deleted", term.Safe(e.Shown))
		}
		return nil
	})
}

func (s *Shell) checkRemoval(e hfs.Entry) error {
	switch {
	case e.Dir && !s.has("-r") && !s.has("-R"):
		return pathError{e.Shown, isDirectory}
	case e.Abs == "/":
		return pathError{e.Shown, "The root cannot be removed"}
	}
	return nil
}

func (s *Shell) rmdir(args []string) error {
	return s.eachMatch(args, func(e hfs.Entry) error {
		if !e.Dir {
			return pathError{e.Shown, notDir}
		}
		switch children, err := e.Children(); {
		case err != nil:
			return err
		case len(children) == 0:
			return e.Store().RemoveEmpty(e.Abs)
		case !s.has("--ignore-fail-on-non-empty"):
			return pathError{e.Shown, "Directory is not empty"}
		}
		return nil
	})
}

func (s *Shell) mv(args []string) error {
	last := len(args) - 1
	sources, err := s.expand(s.Namespace, args[:last])
	if err != nil {
		return err
	}
	targetOf, err := destination(s.Namespace, args[last], len(sources))
	if err != nil {
		return err
	}
	return each(s, sources, func(source hfs.Entry) error {
		target := targetOf(source)
		if source.IsLocal() != target.IsLocal() {
			return pathError{source.Shown, "Does not match target filesystem"}
		}
		if there, err := lookUp(target); err != nil {
			return err
		} else if there != nil {
			return pathError{target.Shown, fileExists}
		}
		if err := checkNotInside(source, target); err != nil {
			return err
		}
		return source.Store().Rename(source.Abs, target.Abs)
	})
}

func checkNotInside(source hfs.Entry, target hfs.Path) error {
	if source.IsLocal() != target.IsLocal() || !catalog.Within(target.Abs, source.Abs) {
		return nil
	}
	problem := "is a subdirectory of itself"
	if target.Abs == source.Abs {
		problem = "are identical"
	}
	return pathError{source.Shown + "' to `" + target.Shown, problem}
}

// destination checks the last argument of a copy or a move, and returns where each source goes.
func destination(names hfs.Namespace, arg string, sources int) (func(hfs.Entry) hfs.Path, error) {
	dest, err := names.Parse(arg)
	if err != nil || sources == 0 {
		return nil, err
	}
	there, err := lookUp(dest)
	if err == nil && there == nil && dest.IsGlob() && !dest.IsLocal() {
		there, err = onlyMatch(dest)
	}
	switch {
	case err != nil:
		return nil, err
	case there != nil && there.Dir:
		return func(source hfs.Entry) hfs.Path { return there.Child(source.Name) }, nil
	case there != nil && sources > 1:
		return nil, pathError{arg, notDir}
	case there != nil:
		dest = there.Path
	case sources > 1:
		return nil, pathError{arg, noSuchFile}
	case strings.HasSuffix(arg, "/") || strings.HasSuffix(arg, "/."):
		return nil, pathError{arg, noSuchFile + ": `" + dest.URI() + "'"}
	}
	return func(hfs.Entry) hfs.Path { return dest }, checkParent(dest)
}

func onlyMatch(pattern hfs.Path) (*hfs.Entry, error) {
	switch matches, err := pattern.Glob(); {
	case err != nil || len(matches) == 0:
		return nil, err
	case len(matches) > 1:
		return nil, pathError{pattern.Shown, "Too many matches"}
	default:
		return &matches[0], nil
	}
}
