//go:build faults

package disk

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/mrmesh/mrnode/internal/base/fault"
)

func journalled(t *testing.T) string {
	journal := filepath.Join(t.TempDir(), "journal")
	t.Setenv(fault.JournalVariable, journal)
	t.Chdir(t.TempDir())
	return journal
}

func TestAPowerCutKeepsOnlyWhatWasSynced(t *testing.T) {
	journal := journalled(t)
	check(t, os.Mkdir("staging", 0o777), os.Mkdir("unsynced", 0o777))
	check(t, WriteFile("state", []byte("1"), 0o600), WriteFile("state", []byte("2"), 0o600))
	check(t, start(t, "unsynced/whole", "x").Close(), Rename("unsynced/whole", "moved"))
	check(t, start(t, "unsynced/nameless", "x").Close())
	defer start(t, "staging/open", "x").Close()
	check(t, start(t, "staging/closed", "x").Close(), SyncDir("staging"), RenameNoReplace("staging", "out"))

	check(t, DropUnsynced(journal))
	expect(t, map[string]string{"state": "2", "moved": "x", "out/open": "", "out/closed": "x"})
}

func TestAPowerCutUndoesRenamesWhoseFolderWasNotSynced(t *testing.T) {
	journal := journalled(t)
	for _, name := range []string{"old", "new", "a", "b", "untried"} {
		check(t, WriteFile(name, []byte(name), 0o600))
	}
	record(renamed, "new", "old")
	check(t, os.Rename("new", "old"))
	record(swapped, "a", "b")
	check(t, exchange("a", "b"))
	record(renamed, "untried", "a")

	check(t, DropUnsynced(journal))
	expect(t, map[string]string{"old": "old", "new": "new", "a": "a", "b": "b", "untried": "untried"})
}
