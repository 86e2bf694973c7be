// Package outdir owns a job's output folder on a local disk: it is prepared
// out of sight and appears whole or not at all.
package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

const stagingPrefix = ".mrnode-staging-"

// Check says why dir cannot become a job's output, or returns nil.
func Check(dir string, overwrite bool) error {
	_, err := os.Lstat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !overwrite:
		return wire.Errorf(wire.Exists, "output folder %s already exists; choose another, or pass --overwrite to replace an earlier job's output", dir)
	}
	if _, err := os.Lstat(filepath.Join(dir, catalog.SuccessMarker)); err != nil {
		return wire.Errorf(wire.Exists, "%s already exists and is not a job's output (it has no %s), so --overwrite leaves it alone", dir, catalog.SuccessMarker)
	}
	var names []string
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if foreign := catalog.ForeignFile(names); foreign != "" {
		return wire.Errorf(wire.Exists, "%s holds %s, which is not a job's output, so --overwrite leaves it alone", dir, foreign)
	}
	return err
}

// Staging is a hidden folder on the same file system as the output.
type Staging struct {
	// Work is for the caller's own files, and Parts becomes the output.
	Work, Parts string

	root, dir string
	overwrite bool
	lock      *flock.Flock
}

// Stage prepares to write dir. With an empty dir it only provides the folders,
// among the system's temporary files.
func Stage(dir string, overwrite bool) (*Staging, error) {
	parent := os.TempDir()
	if dir != "" {
		if err := Check(dir, overwrite); err != nil {
			return nil, err
		}
		parent = nearestFolder(dir)
	}
	parent, err := disk.Abs(parent)
	if err != nil {
		return nil, err
	}
	s, err := StageIn(parent)
	if err == nil {
		s.dir, s.overwrite = dir, overwrite
	}
	return s, err
}

// StageIn provides the folders inside parent, to a caller that moves what it
// makes into place itself. It first removes those that killed processes have left there.
func StageIn(parent string) (*Staging, error) {
	sweep(parent)
	root, err := os.MkdirTemp(parent, stagingPrefix)
	if err != nil {
		return nil, fmt.Errorf("cannot write in %s: %w", parent, errors.Unwrap(err))
	}
	s := &Staging{
		Work: filepath.Join(root, "work"), Parts: filepath.Join(root, "parts"),
		root: root, lock: flock.New(filepath.Join(root, "lock")),
	}
	if err := errors.Join(s.lock.Lock(), os.Mkdir(s.Work, 0o700), os.Mkdir(s.Parts, 0o777)); err != nil {
		s.Remove()
		return nil, err
	}
	return s, nil
}

// nearestFolder finds what exists above dir, so that a job that fails leaves no parents behind.
func nearestFolder(dir string) string {
	for dir = filepath.Dir(filepath.Clean(dir)); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return dir
}

// sweep removes what runs that were killed have left: folders that got as far
// as Work, which follows the lock, and whose lock nobody holds.
func sweep(parent string) {
	folder, err := os.Open(parent)
	if err != nil {
		return
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(0) // sweeping is a courtesy
	for _, name := range names {
		if !strings.HasPrefix(name, stagingPrefix) {
			continue
		}
		root := filepath.Join(parent, name)
		if _, err := os.Lstat(filepath.Join(root, "work")); err != nil {
			continue
		}
		lock := flock.New(filepath.Join(root, "lock"), flock.SetFlag(os.O_RDONLY))
		if free, _ := lock.TryLock(); free {
			(&Staging{root: root, lock: lock}).Remove()
		}
	}
}

// Take moves a synced file into Parts, under a name that may start with a subfolder.
func (s *Staging) Take(path, name string) error {
	target := filepath.Join(s.Parts, name)
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	return disk.Move(path, target)
}

// Publish marks Parts, whose files must be synced, as whole and gives it its name.
func (s *Staging) Publish() error {
	dir := filepath.Clean(s.dir)
	if err := os.WriteFile(filepath.Join(s.Parts, catalog.SuccessMarker), nil, 0o666); err != nil {
		return err
	}
	err := filepath.WalkDir(s.Parts, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = disk.SyncDir(path)
		}
		return err
	})
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(dir), 0o777)); err != nil {
		return err
	}
	err = disk.RenameNoReplace(s.Parts, dir)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := Check(dir, s.overwrite); err != nil {
		return err
	}
	return disk.Swap(s.Parts, dir)
}

// Remove deletes all that was not published.
func (s *Staging) Remove() {
	_ = os.RemoveAll(s.root) // the next run here sweeps up what stays
	_ = s.lock.Close()
}
