package machine

import "golang.org/x/sys/unix"

func totalMemory() int64 {
	total, _ := unix.SysctlUint64("hw.memsize") // always there
	return int64(total)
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
