package streaming

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/engine/flow"
)

// folder is where a task's commands run. It links to the job's files, which the
// tasks of one machine share.
type folder struct{ work, temp, shared string }

func checkFiles(files []File) error {
	for i, file := range files {
		if !filepath.IsLocal(file.Name) || file.Name == "." || strings.Contains(file.Name, "/") || file.Alias != "" && !filepath.IsLocal(file.Alias) {
			return fmt.Errorf("%s cannot be shipped as %q, which is not a plain name", file.Path, file.Name)
		}
		if at := slices.IndexFunc(files[:i], func(other File) bool { return other.Name == file.Name }); at >= 0 {
			return fmt.Errorf("%s and %s would both be shipped as %q; give one another name, as in PATH#NAME", files[at].Path, file.Path, file.Name)
		}
	}
	return nil
}

func newFolder(a *flow.Attempt, scratch string, files []File) (_ *folder, err error) {
	defer func() {
		if errors.Is(err, syscall.ENOSPC) {
			err = &engine.DiskError{Err: err}
		}
	}()
	if scratch, err = disk.Abs(scratch); err != nil {
		return nil, err
	}
	// The folder above an attempt's lasts as long as the job.
	f := &folder{work: filepath.Join(scratch, "work"), temp: filepath.Join(scratch, "tmp"), shared: filepath.Join(filepath.Dir(scratch), "shipped")}
	if err := errors.Join(os.Mkdir(f.work, 0o700), os.Mkdir(f.temp, 0o700)); err != nil || len(files) == 0 {
		return f, err
	}
	if err := shareOnce(a, f.shared, files); err != nil {
		return nil, err
	}
	return f, f.link(files)
}

func (f *folder) link(files []File) error {
	for _, file := range files {
		if err := os.Symlink(filepath.Join(f.shared, file.Name), filepath.Join(f.work, file.Name)); err != nil {
			return err
		}
	}
	root, err := os.OpenRoot(f.work)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range files {
		// An alias gives way to what has its place already, which the root refuses to enter.
		if file.Alias != "" && root.MkdirAll(filepath.Dir(file.Alias), 0o700) == nil {
			_ = root.Symlink(filepath.Join(f.shared, file.Name), file.Alias)
		}
	}
	return nil
}

// appendRelative spells the paths in text as the command's own folder sees them.
// Tracebacks are then short, and the same in every attempt, so they are shown once.
func (f *folder) appendRelative(dst, text []byte) []byte {
	for _, dir := range []string{f.work, f.shared} {
		if bytes.Contains(text, []byte(dir)) {
			text = bytes.ReplaceAll(text, []byte(dir+"/"), nil)
		}
	}
	return append(dst, text...)
}

// has reports whether the task's folder has a file of that name.
func (f *folder) has(name string) bool {
	info, err := os.Stat(filepath.Join(f.work, name))
	return filepath.IsLocal(name) && err == nil && info.Mode().IsRegular()
}

// shareOnce fills the shared folder, unless another task has.
func shareOnce(a *flow.Attempt, shared string, files []File) error {
	lock, err := os.Create(shared + ".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	for {
		if _, err := os.Stat(shared); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			break
		} else if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		a.Progress() // the task that holds the lock has a timeout of its own
		time.Sleep(5 * time.Millisecond)
	}
	if _, err := os.Stat(shared); err == nil {
		return nil
	}
	partial := shared + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o700)); err != nil {
		return err
	}
	for n, file := range files {
		if err := install(partial, file, a.Side(SideInput(n)), a.Progress); err != nil {
			return fmt.Errorf("ship %s: %w", file.Path, err)
		}
	}
	return os.Rename(partial, shared)
}

// install puts copies into dir, so that no command can change the user's own files.
func install(dir string, file File, sides []engine.SideFile, tick func()) error {
	if file.Archive {
		dir = filepath.Join(dir, file.Name)
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	to := &unpacker{root: root, tick: tick, bytesLeft: maxUnpacked, entriesLeft: maxEntries}
	for _, side := range sides {
		within, inFolder := strings.CutPrefix(side.Name, strings.TrimSuffix(file.Path, "/")+"/")
		switch {
		case inFolder && !file.Archive:
			err = to.copy(filepath.Join(file.Name, within), side.Path)
		case len(sides) > 1:
			err = fmt.Errorf("it names %d files, not one", len(sides))
		case file.Archive:
			err = to.unpack(side.Path)
		default:
			err = to.copy(file.Name, side.Path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
