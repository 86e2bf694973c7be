package streaming

import "golang.org/x/sys/unix"

// countUnread is the ioctl FIONREAD.
const countUnread = unix.TIOCINQ

// enlarge spares a pipe's two ends most of their turns. A user who has too many
// large pipes is refused, and only loses speed.
func enlarge(pipe int) { _, _ = unix.FcntlInt(uintptr(pipe), unix.F_SETPIPE_SZ, pipeSize) }
