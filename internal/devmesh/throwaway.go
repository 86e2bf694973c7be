package devmesh

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

const (
	throwawayPrefix = "mrnode-mesh-"
	ownerFile       = "owner.lock"
)

// throwaway is a temporary folder. Its owner holds a lock in it, so a folder
// whose lock is free was left by a process that was killed.
type throwaway struct {
	dir  string
	lock *flock.Flock
}

func newThrowaway() (*throwaway, error) {
	sweep()
	dir, err := os.MkdirTemp("", throwawayPrefix)
	if err != nil {
		return nil, err
	}
	// The file gets its name once it is locked, so that no sweep finds it free.
	t := &throwaway{dir: dir, lock: flock.New(filepath.Join(dir, ownerFile+".new"))}
	if err = t.lock.Lock(); err == nil {
		err = os.Rename(t.lock.Path(), filepath.Join(dir, ownerFile))
	}
	if err != nil {
		return nil, errors.Join(err, t.remove())
	}
	return t, nil
}

func (t *throwaway) remove() error { return errors.Join(removeAll(t.dir), t.lock.Close()) }

// sweep removes this user's abandoned folders. A failure leaves them to the next sweep.
func sweep() {
	entries, _ := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), throwawayPrefix) || !ours(entry) {
			continue
		}
		dir := filepath.Join(os.TempDir(), entry.Name())
		stale := throwaway{dir: dir, lock: flock.New(filepath.Join(dir, ownerFile), flock.SetFlag(os.O_RDONLY))}
		if free, _ := stale.lock.TryLock(); free {
			_ = stale.remove()
		}
	}
}

func ours(entry os.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid()
}

// removeAll tries for a while, because a killed node's workers may write for a moment more.
func removeAll(dir string) (err error) {
	for range 100 {
		if err = os.RemoveAll(dir); !errors.Is(err, syscall.ENOTEMPTY) {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	return err
}
