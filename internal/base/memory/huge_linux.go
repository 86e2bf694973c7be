package memory

import "golang.org/x/sys/unix"

// adviseHugePages spares hash tables and sorts most of their TLB misses.
func adviseHugePages(mapped []byte) {
	_ = unix.Madvise(mapped, unix.MADV_HUGEPAGE) // only advice
}
