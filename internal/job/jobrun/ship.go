package jobrun

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/job/jobspec"
	"github.com/mrmesh/mrnode/internal/job/outdir"
	"github.com/mrmesh/mrnode/internal/streaming"
)

// shipment holds the temporary files that a streaming job takes along.
type shipment struct{ staging *outdir.Staging }

// ship turns a request into that for the streaming built-in.
func (s *shipment) ship(r *jobspec.Request, spec streaming.Spec) error {
	spec.Files, spec.Unshipped, r.Inputs = slices.Clone(spec.Files), unshipped(spec), slices.Clone(r.Inputs)
	for n := range spec.Files {
		if err := s.prepare(&spec.Files[n]); err != nil {
			return err
		}
		r.Inputs = append(r.Inputs, streaming.SideInput(n)+"="+spec.Files[n].Path)
	}
	r.Program, r.Params = streaming.Name, map[string]string{streaming.Param: spec.Encode()}
	return nil
}

// unshipped returns the words of the commands that name a file here, and will not
// where the tasks run. They may as well be plain words, so they are no error yet.
func unshipped(spec streaming.Spec) []string {
	words := slices.Concat(spec.Mapper.Words(), spec.Combiner.Words(), spec.Reducer.Words())
	return slices.DeleteFunc(words, func(word string) bool {
		info, err := os.Stat(word)
		return err != nil || info.IsDir() || slices.ContainsFunc(spec.Files, func(file streaming.File) bool {
			within := func(name string) bool { return strings.HasPrefix(filepath.Clean(word)+"/", name+"/") }
			return within(file.Name) || file.Alias != "" && within(file.Alias)
		})
	})
}

// prepare checks a local file, and turns a local folder into an archive.
func (s *shipment) prepare(file *streaming.File) error {
	if jobspec.PlaceOf(file.Path) != jobspec.Local {
		return nil
	}
	info, err := os.Stat(file.Path)
	switch {
	case err != nil && strings.Contains(file.Path, ","):
		return fmt.Errorf("cannot ship %s: %w; for several files, repeat the flag", file.Path, errors.Unwrap(err))
	case err != nil:
		return fmt.Errorf("cannot ship %s: %w", file.Path, errors.Unwrap(err))
	case !info.IsDir():
		return nil
	}
	archive, err := s.create(filepath.Base(file.Name) + "-*.tar")
	if err != nil {
		return err
	}
	if err := errors.Join(streaming.Pack(file.Path, archive), archive.Close()); err != nil {
		return fmt.Errorf("cannot ship %s: %w", file.Path, err)
	}
	file.Path, file.Archive = archive.Name(), true
	return nil
}

// placeholder returns the inputs of a job that reads nothing, since every job needs a file.
func (s *shipment) placeholder() ([]string, error) {
	file, err := s.create("no-input-*")
	if err != nil {
		return nil, err
	}
	return []string{file.Name()}, file.Close()
}

func (s *shipment) create(pattern string) (_ *os.File, err error) {
	if s.staging == nil {
		if s.staging, err = outdir.Stage("", false); err != nil {
			return nil, err
		}
	}
	return os.CreateTemp(s.staging.Work, pattern)
}

func (s *shipment) remove() {
	if s.staging != nil {
		s.staging.Remove()
	}
}
