package fsshell

import (
	"io"
	"slices"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/hadoop/hfs"
)

// withDestination takes a lone argument for a source, which goes to the current directory.
func withDestination(args []string) (sources []string, dest string) {
	if len(args) == 1 {
		return args, "."
	}
	return args[:len(args)-1], args[len(args)-1]
}

func (s *Shell) put(args []string) error {
	sources, dest := withDestination(args)
	if len(sources) == 1 && sources[0] == "-" {
		return s.putStdin(dest)
	}
	// The user's shell has expanded the globs, so a name that exists is no pattern.
	var entries []hfs.Entry
	err := each(s, sources, func(arg string) error {
		p, err := s.Local().Parse(arg)
		if err != nil {
			return err
		}
		if entry, err := p.Stat(); err == nil {
			entries = append(entries, entry)
			return nil
		}
		matches, err := s.expand(s.Local(), []string{arg})
		entries = append(entries, matches...)
		return err
	})
	if err != nil {
		return err
	}
	return s.copyAll(entries, s.Namespace, dest)
}

func (s *Shell) putStdin(dest string) error {
	return s.eachName([]string{dest}, func(p hfs.Path, there *hfs.Entry) error {
		if there != nil && there.Dir {
			return pathError{p.Shown, isDirectory}
		} else if there != nil && !s.has("-f") {
			return pathError{p.Shown, fileExists}
		}
		return p.Store().Write(p.Abs, stoppableReader{s.ctx, s.Stdin}, there != nil)
	})
}

func (s *Shell) get(args []string) error { return s.copyMatches(args, s.Local()) }
func (s *Shell) cp(args []string) error  { return s.copyMatches(args, s.Namespace) }

func (s *Shell) copyMatches(args []string, to hfs.Namespace) error {
	sources, dest := withDestination(args)
	entries, err := s.expand(s.Namespace, sources)
	if err != nil {
		return err
	}
	return s.copyAll(entries, to, dest)
}

func (s *Shell) copyAll(sources []hfs.Entry, to hfs.Namespace, dest string) error {
	targetOf, err := destination(to, dest, len(sources))
	if err != nil {
		return err
	}
	return s.copyEach(sources, targetOf)
}

// copyEach copies sources whose targets share a directory. Local files that
// keep their names go to the mesh together, so that small ones share blocks.
func (s *Shell) copyEach(sources []hfs.Entry, targetOf func(hfs.Entry) hfs.Path) error {
	var batch []hfs.Entry
	batched := map[string]bool{}
	err := each(s, sources, func(source hfs.Entry) error {
		target := targetOf(source)
		there, err := s.checkCopy(source, target)
		switch {
		case err != nil:
			return err
		case batched[target.Abs]:
			return pathError{target.Shown, fileExists}
		case len(sources) > 1 && !source.Dir && source.IsLocal() && !target.IsLocal():
			batch, batched[target.Abs] = append(batch, source), true
			return nil
		}
		return s.copyOne(source, target, there != nil)
	})
	if err != nil || len(batch) == 0 {
		return err
	}
	return s.Mesh.Upload(absolute(batch), targetOf(batch[0]).Parent().Abs+"/", s.has("-f"))
}

// checkCopy returns what is at target, if source may replace it or be merged into it.
func (s *Shell) checkCopy(source hfs.Entry, target hfs.Path) (*hfs.Entry, error) {
	if err := checkNotInside(source, target); err != nil {
		return nil, err
	}
	there, err := lookUp(target)
	switch {
	case err != nil || there == nil:
		return nil, err
	case source.Dir && !there.Dir:
		return nil, pathError{target.Shown, notDir}
	case !source.Dir && there.Dir:
		return nil, pathError{target.Shown, isDirectory}
	case !source.Dir && !s.has("-f"):
		return nil, pathError{target.Shown, fileExists}
	}
	return there, nil
}

func (s *Shell) copyOne(source hfs.Entry, target hfs.Path, exists bool) error {
	switch {
	case source.IsLocal() && !target.IsLocal() && (!source.Dir || !exists):
		return s.Mesh.Upload([]string{source.Abs}, target.Abs, exists)
	case !source.IsLocal() && target.IsLocal() && !exists:
		return s.Mesh.Download(source.Abs, target.Abs)
	case !source.Dir:
		return s.piped(source.CopyTo, func(r io.Reader) error { return target.Store().Write(target.Abs, r, exists) })
	}
	children, err := source.Children()
	if err == nil {
		err = target.Store().Mkdir(target.Abs)
	}
	if err != nil {
		return err
	}
	// A copy that is cut short must not pass for a whole output.
	if at := slices.IndexFunc(children, func(e hfs.Entry) bool { return e.Name == catalog.SuccessMarker }); at >= 0 {
		children = slices.Concat(children[:at], children[at+1:], children[at:at+1])
	}
	return s.copyEach(children, func(child hfs.Entry) hfs.Path { return target.Child(child.Name) })
}
