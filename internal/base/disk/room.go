package disk

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

const (
	// reserve is what blocks and tasks leave free, or an eighth of a small disk.
	// A log that cannot grow could not even record the order to clear up.
	reserve = 256 << 20
	// lookEvery is how much a Guard lets through between looks at the disk.
	lookEvery = 256 << 10
)

// Room returns how many more bytes of blocks and spills fit on the file system
// of dir, and the size of that file system.
func Room(dir string) (free, capacity int64, err error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil {
		return 0, 0, &fs.PathError{Op: "statfs", Path: dir, Err: err}
	}
	unit := uint64(stat.Bsize)
	capacity = int64(stat.Blocks * unit)
	return max(int64(stat.Bavail*unit)-reserveOf(capacity), 0), capacity, nil
}

func reserveOf(capacity int64) int64 { return min(reserve, capacity/8) }

// CheckRoom refuses new work in dir once its file system is nearly full.
func CheckRoom(dir string) error { return CheckRoomFor(dir, lookEvery) }

// CheckRoomFor refuses size more bytes in dir if they would cut into the
// reserve. The error is a syscall.ENOSPC.
func CheckRoomFor(dir string, size int64) error {
	free, capacity, err := Room(dir)
	if err == nil && capacity > 0 && free < size { // some file systems state no size
		return fmt.Errorf("%s: %w: the disk is nearly full, and mrnode keeps its last %d MiB free", dir, syscall.ENOSPC, reserveOf(capacity)>>20)
	}
	return err
}

// Guard stops a growing file short of the reserve. Its zero value is ready.
type Guard struct{ unchecked int64 }

// Admit says whether n more bytes may be written to file.
func (g *Guard) Admit(file *os.File, n int) error {
	if g.unchecked += int64(n); g.unchecked < lookEvery {
		return nil
	}
	g.unchecked = 0
	return CheckRoomFor(filepath.Dir(file.Name()), int64(n))
}

// Guarded returns a writer to file that has a Guard.
func Guarded(file *os.File) io.Writer { return &guarded{file: file} }

type guarded struct {
	Guard
	file *os.File
}

func (g *guarded) Write(p []byte) (int, error) {
	if err := g.Admit(g.file, len(p)); err != nil {
		return 0, err
	}
	return g.file.Write(p)
}
