package machine

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

func totalMemory() int64 {
	total, _ := unix.SysctlUint64("hw.memsize") // always there
	return int64(total)
}

// loadAverage reads a struct loadavg: three 32-bit averages, padding, and their scale.
func loadAverage() float64 {
	raw, err := unix.SysctlRaw("vm.loadavg")
	if err != nil || len(raw) < 24 {
		return 0
	}
	return float64(binary.NativeEndian.Uint32(raw)) / float64(binary.NativeEndian.Uint64(raw[16:]))
}

// UsageOf describes a process. Its memory cannot be read here without cgo.
func UsageOf(pid int) Usage {
	const stopped = 4 // SSTOP
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return Usage{Stopped: err == nil && info.Proc.P_stat == stopped}
}

// SacrificeFirst does nothing here, where the kernel takes no such wish.
func SacrificeFirst(int) {}

// AdoptOrphans does nothing here, where orphans always go to launchd.
func AdoptOrphans() {}

// KillDescendants does nothing here, so only a worker's process group dies with it.
func KillDescendants(int) {}

// EndOwnDescendants does nothing here either.
func EndOwnDescendants() {}
