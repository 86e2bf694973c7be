package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

func startWriteBack(file *os.File, offset, length int64) {
	// Only a hint: the sync in Close reports any failure to write.
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}

func renameExclusive(from, to string) error {
	return unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
}

func renameExchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

func bypassCache(file *os.File, on bool) {
	flags := 0
	if on {
		flags = unix.O_DIRECT
	}
	// Only a hint: a file system that refuses goes on using the cache.
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETFL, flags)
}
