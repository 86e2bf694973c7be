package disk

import (
	"fmt"
	"syscall"
)

// reserve is what blocks and tasks leave free, or a fiftieth of a small disk.
// A log that cannot grow could not even record the order to clear up.
const reserve = 256 << 20

// CheckRoom refuses new work in dir once its file system is nearly full.
func CheckRoom(dir string) error {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	unit := uint64(stat.Bsize)
	if stat.Bavail*unit < min(reserve, stat.Blocks*unit/50) {
		return fmt.Errorf("%s: %w, but for %d MiB that are kept for the mesh's log", dir, syscall.ENOSPC, stat.Bavail*unit>>20)
	}
	return nil
}
