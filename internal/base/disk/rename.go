package disk

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Move moves from to to, replacing any file there. That is durable once to's folder is synced.
func Move(from, to string) error {
	record(renamed, from, to)
	return os.Rename(from, to)
}

// Rename is Move, and syncs to's folder.
func Rename(from, to string) error {
	if err := Move(from, to); err != nil {
		return err
	}
	return SyncDir(parent(to))
}

// RenameNoReplace is Rename, except that it fails with fs.ErrExist if anything
// is at to, even an empty folder.
func RenameNoReplace(from, to string) error {
	record(renamed, from, to)
	err := renameExclusive(from, to)
	if unsupported(err) {
		err = checkThenRename(from, to)
	}
	if err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return SyncDir(parent(to))
}

// Swap exchanges two files or folders and syncs their folders. It is atomic
// where the file system has an exchange; elsewhere b is absent for a moment.
func Swap(a, b string) error {
	record(swapped, a, b)
	if err := exchange(a, b); err != nil {
		return &os.LinkError{Op: "swap", Old: a, New: b, Err: err}
	}
	if err := SyncDir(parent(b)); err != nil || parent(a) == parent(b) {
		return err
	}
	return SyncDir(parent(a))
}

// WriteFile replaces path with data. A crash leaves the old file or the new.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	temporary := beside(path)
	file, err := create(temporary, perm)
	if err != nil {
		return err
	}
	_, _ = file.Write(data) // Close reports it
	if err = file.Close(); err == nil {
		err = Rename(temporary, path)
	}
	if err != nil {
		file.Abort()
	}
	return err
}

func exchange(a, b string) error {
	if err := renameExchange(a, b); !unsupported(err) {
		return err
	}
	return exchangeInSteps(a, b)
}

func exchangeInSteps(a, b string) error {
	aside := beside(b)
	if err := syscall.Rename(b, aside); err != nil {
		return err
	}
	if err := syscall.Rename(a, b); err != nil {
		return errors.Join(err, syscall.Rename(aside, b))
	}
	return syscall.Rename(aside, a)
}

func checkThenRename(from, to string) error {
	if _, err := os.Lstat(to); err == nil {
		return syscall.EEXIST
	}
	return syscall.Rename(from, to)
}

// unsupported recognises a file system, such as NFS, that takes no rename flags.
func unsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL)
}

func parent(path string) string { return filepath.Dir(filepath.Clean(path)) }

// beside returns an unused hidden name in path's folder.
func beside(path string) string { return filepath.Join(parent(path), ".tmp-"+rand.Text()) }
