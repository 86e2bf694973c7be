package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteBack does nothing: macOS cannot start write-back without waiting for it.
func startWriteBack(*os.File, int64, int64) {}

func renameExclusive(from, to string) error { return unix.RenamexNp(from, to, unix.RENAME_EXCL) }

func renameExchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

func bypassCache(*os.File, bool) {}
