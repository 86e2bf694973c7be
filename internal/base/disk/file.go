// Package disk owns the file operations that must survive a power cut.
//
// Close makes a file's bytes durable. Its name is durable once its folder has
// been synced, which SyncDir, the renames and WriteFile do.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/mrmesh/mrnode/internal/base/fault"
)

// writeBackEvery keeps the final sync short, and with it the stall that a
// large sync causes to every other writer on the same disk.
const writeBackEvery = 2 << 20

// File is a new file that is written once, from start to end.
type File struct {
	file             *os.File
	written, flushed int64
	guard            *Guard
	syncLater        bool
	err              error // the first failed write, which also fails Close
}

// Create makes a file at path, which must not exist.
func Create(path string) (*File, error) { return create(path, 0o666) }

func create(path string, perm fs.FileMode) (*File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return nil, err
	}
	record(created, path, path)
	return &File{file: file}, nil
}

// KeepReserve makes writes fail before the disk is full, as a Guard does.
func (f *File) KeepReserve() { f.guard = new(Guard) }

// LeaveSync has Close only start the writing. Someone must then call [Sync], and
// soon, since the system may in time forget a write that failed.
func (f *File) LeaveSync() { f.syncLater = true }

// Write appends p. After an error, every later Write and Close fails too.
func (f *File) Write(p []byte) (int, error) {
	if f.err == nil && f.guard != nil {
		f.err = f.guard.Admit(f.file, len(p))
	}
	if f.err != nil {
		return 0, f.err
	}
	if err := fault.Point("disk.write"); err != nil {
		f.err = &fs.PathError{Op: "write", Path: f.file.Name(), Err: err}
		return 0, f.err
	}
	var n int
	n, f.err = f.file.Write(p)
	f.written += int64(n)
	// Leave out the last partial page: the next write would have to wait for it.
	if whole := f.written - f.written%writeBackEvery; whole > f.flushed {
		startWriteBack(f.file, f.flushed, whole-f.flushed)
		f.flushed = whole
	}
	return n, f.err
}

// Close syncs the file and closes it.
func (f *File) Close() error {
	err := f.err
	if f.syncLater {
		startWriteBack(f.file, f.flushed, f.written-f.flushed)
	} else if err == nil {
		err = syncFile(f.file)
	}
	return errors.Join(err, f.file.Close())
}

// Abort closes the file if it is still open, and removes it.
func (f *File) Abort() {
	// The caller is already handling a failure, and can do nothing about another.
	_ = f.file.Close()
	_ = os.Remove(f.file.Name())
}

// Open is os.Open for a regular file, without the system calls that the latter
// spends on learning that one cannot be polled.
func Open(path string) (*os.File, error) {
	for {
		fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		}
		if !errors.Is(err, syscall.EINTR) {
			return nil, &os.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

// SyncDir makes the names in dir durable.
func SyncDir(dir string) error { return Sync(filepath.Clean(dir)) }

// Sync makes the bytes of a closed file durable.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(syncFile(file), file.Close())
}

func syncFile(file *os.File) error {
	if fault.Unguarded("sync") {
		return nil
	}
	if err := file.Sync(); err != nil {
		return err
	}
	record(synced, file.Name(), file.Name())
	return nil
}
