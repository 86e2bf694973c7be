package streaming

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// countUnread is the ioctl FIONREAD.
const countUnread = unix.TIOCINQ

// enlarge spares a pipe's two ends most of their turns. A user who has too many
// large pipes is refused, and only loses speed.
func enlarge(pipe int) { _, _ = unix.FcntlInt(uintptr(pipe), unix.F_SETPIPE_SZ, pipeSize) }

// onlySleepHolds reports whether the other end of a pipe is held by nothing but
// the program sleep, which never prints. A script that kills its heartbeat loop leaves one.
func onlySleepHolds(pipe int) bool {
	ours, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", pipe))
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*") // the pattern is sound
	holders := map[string]bool{}
	for _, descriptor := range descriptors {
		process := filepath.Dir(filepath.Dir(descriptor))
		if target, err := os.Readlink(descriptor); err == nil && target == ours && process != fmt.Sprint("/proc/", os.Getpid()) {
			program, _ := os.Readlink(process + "/exe") // an unknown one counts as another
			holders[filepath.Base(program)] = true
		}
	}
	return len(holders) == 1 && holders["sleep"]
}
