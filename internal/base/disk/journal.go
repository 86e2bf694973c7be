//go:build faults

package disk

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/mrmesh/mrnode/internal/base/fault"
)

// entry is one line of the journal. A rename is recorded before it is tried,
// so the inode tells whether it happened.
type entry struct {
	Change   change
	From, To string
	Inode    uint64 // of From
	Folder   uint64 // the inode of To's folder
	Replaced string // a link to the file that was at To before a rename
}

func record(what change, from, to string) {
	journal := os.Getenv(fault.JournalVariable)
	if journal == "" {
		return
	}
	if err := appendEntry(journal, what, from, to); err != nil {
		panic(fmt.Sprintf("disk journal: %v", err)) // the test would prove nothing
	}
}

func appendEntry(journal string, what change, from, to string) error {
	from, fromErr := filepath.Abs(from)
	to, toErr := filepath.Abs(to)
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	e := entry{Change: what, From: from, To: to, Inode: inode(from), Folder: inode(parent(to))}
	if keep := journal + "." + rand.Text(); what == renamed && os.Link(to, keep) == nil {
		e.Replaced = keep
	}
	file, err := os.OpenFile(journal, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(e), file.Close())
}

// inode returns 0 for a path that does not exist.
func inode(path string) uint64 {
	var stat syscall.Stat_t
	if syscall.Stat(path, &stat) != nil {
		return 0
	}
	return stat.Ino
}
