package streaming

// countUnread is the ioctl FIONREAD.
const countUnread = 0x4004667f

// enlarge does nothing here, where the kernel sizes pipes.
func enlarge(int) {}

// onlySleepHolds cannot tell here who holds a pipe.
func onlySleepHolds(int) bool { return false }
