package jobprog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"
)

// keepFiles is how many files the cache keeps, besides those in use.
const keepFiles = 32

// cache is a folder with the last output for each source and platform, which
// the next build replaces, and links to outputs that are named by their content.
// One process works in it at a time.
type cache struct {
	dir  string
	lock *flock.Flock
}

func lockCache(ctx context.Context) (*cache, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("find a folder for built jobs: %w", err)
	}
	dir := filepath.Join(base, "mrnode", "jobs")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make a folder for built jobs: %w", err)
	}
	c := &cache{dir: dir, lock: flock.New(dir + ".lock")}
	if _, err := c.lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *cache) Close() error { return c.lock.Close() }

func (c *cache) outputFor(job source, platform string) string {
	key := xxh3.HashString128(job.dir + "\x00" + job.target + "\x00" + platform)
	return filepath.Join(c.dir, fmt.Sprintf("last.%x", key.Bytes()))
}

// publish gives output a name that no later build changes, so that a job can
// start more workers while its source is being edited.
func (c *cache) publish(output, name string, program []byte) (string, error) {
	path := filepath.Join(c.dir, fmt.Sprintf("%.64s-%x", name, xxh3.Hash128(program).Bytes()))
	if err := os.Link(output, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if err := os.Chtimes(path, time.Time{}, time.Now()); err != nil {
		return "", err
	}
	// Never closed: the lock marks the file as in use until this process ends.
	if _, err := lockFile(path, unix.LOCK_SH); err != nil {
		return "", err
	}
	c.prune()
	return path, nil
}

// prune removes the least recently used files. What it fails to remove, the
// next build tries again.
func (c *cache) prune() {
	entries, _ := os.ReadDir(c.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files[min(keepFiles, len(files)):] {
		path := filepath.Join(c.dir, file.Name())
		if fd, err := lockFile(path, unix.LOCK_EX|unix.LOCK_NB); err == nil {
			_ = os.Remove(path)
			_ = unix.Close(fd)
		}
	}
}

// lockFile returns a bare descriptor, which the garbage collector does not close.
func lockFile(path string, how int) (int, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	if err := unix.Flock(fd, how); err != nil {
		return 0, errors.Join(&fs.PathError{Op: "lock", Path: path, Err: err}, unix.Close(fd))
	}
	return fd, nil
}
