//go:build faults

package disk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// DropUnsynced does the worst that a power cut may do to the work of the dead
// processes that wrote journal: files that were not synced lose their bytes,
// and creations and renames whose folder was not synced are undone. It then
// removes the journal. Files written by other means are left alone.
func DropUnsynced(journal string) error {
	entries, err := readJournal(journal)
	if err != nil || entries == nil {
		return err
	}
	syncedLater := map[uint64]bool{}
	var kept []entry // the later renames that survive, newest first
	for _, e := range slices.Backward(entries) {
		switch {
		case e.Change == synced:
			syncedLater[e.Inode] = true
		case e.Change == created:
			err = undoCreate(e, kept, syncedLater[e.Inode], syncedLater[e.Folder])
			delete(syncedLater, e.Inode) // before this, the number was another file's
		case syncedLater[e.Folder]:
			kept = append(kept, e)
		default:
			err = undoRename(e, kept)
		}
		if err != nil {
			return err
		}
		if e.Replaced != "" {
			_ = os.Remove(e.Replaced) // gone already if it was put back
		}
	}
	return os.Remove(journal)
}

func readJournal(journal string) ([]entry, error) {
	data, err := os.ReadFile(journal)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var entries []entry
	for line := range bytes.Lines(data) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // its writer was killed midway
		}
		var e entry
		if err := json.Unmarshal(line, &e); err != nil {
			return nil, fmt.Errorf("%s: %w", journal, err)
		}
		entries = append(entries, e)
	}
	return entries, err
}

func undoCreate(e entry, kept []entry, bytesSynced, nameSynced bool) error {
	if bytesSynced && nameSynced {
		return nil
	}
	path, renamedItself := follow(e.To, kept)
	switch {
	case inode(path) != e.Inode || e.Inode == 0:
		return nil
	case !nameSynced && !renamedItself:
		return os.Remove(path)
	case !bytesSynced:
		return os.Truncate(path, 0)
	}
	return nil
}

func undoRename(e entry, kept []entry) error {
	from, _ := follow(e.From, kept)
	to, renamedAgain := follow(e.To, kept)
	if renamedAgain || inode(to) != e.Inode || e.Inode == 0 {
		return nil
	}
	if e.Change == swapped && inode(from) != 0 {
		return exchange(from, to)
	}
	err := os.Rename(to, from)
	if errors.Is(err, fs.ErrNotExist) { // the old folder has been removed
		err = os.RemoveAll(to)
	}
	if err != nil || e.Replaced == "" {
		return err
	}
	return os.Rename(e.Replaced, to)
}

// follow returns where path is after the given renames, and whether one of
// them named it rather than a folder above it.
func follow(path string, newestFirst []entry) (now string, named bool) {
	for _, e := range slices.Backward(newestFirst) {
		from, to := e.From, e.To
		if e.Change == swapped && within(path, to) {
			from, to = to, from
		}
		if within(path, from) {
			named = named || path == from
			path = to + path[len(from):]
		}
	}
	return path, named
}

func within(path, dir string) bool { return strings.HasPrefix(path+"/", dir+"/") }
