package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/internal/job/jobinput"
	"github.com/mrmesh/mrnode/internal/streaming"
)

// withStreaming turns the flags into those of a streaming job, and calls run,
// which should run the job named streaming.Name. f must be registered on cmd.
func (f *runFlags) withStreaming(cmd *cobra.Command, spec streaming.Spec, run func() error) error {
	if len(f.Inputs) == 0 {
		return f.check(cmd) // which the shipped files would satisfy
	}
	var folders packedFolders
	defer folders.remove()
	spec.Files, spec.Unshipped = slices.Clone(spec.Files), unshipped(spec)
	for n := range spec.Files {
		if err := folders.prepare(&spec.Files[n]); err != nil {
			return err
		}
		f.Inputs = append(f.Inputs, streaming.SideInput(n)+"="+spec.Files[n].Path)
	}
	if err := cmd.Flags().Set("param", streaming.Param+"="+spec.Encode()); err != nil {
		return err
	}
	return run()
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

// packedFolders are the temporary archives in which local folders are shipped.
type packedFolders []string

// prepare checks a local file, and turns a local folder into an archive.
func (p *packedFolders) prepare(file *streaming.File) error {
	if jobinput.PlaceOf(file.Path) != jobinput.Local {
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
	archive, err := os.CreateTemp("", "mrnode-"+filepath.Base(file.Name)+"-*.tar")
	if err != nil {
		return err
	}
	*p = append(*p, archive.Name())
	if err := errors.Join(streaming.Pack(file.Path, archive), archive.Close()); err != nil {
		return fmt.Errorf("cannot ship %s: %w", file.Path, err)
	}
	file.Path, file.Archive = archive.Name(), true
	return nil
}

func (p *packedFolders) remove() {
	for _, path := range *p {
		_ = os.Remove(path) // it lies among temporary files anyway
	}
}
