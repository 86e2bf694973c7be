package disk

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"reflect"
	"testing"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// start creates a file and leaves it open.
func start(t *testing.T, path, content string) *File {
	t.Helper()
	file, err := Create(path)
	check(t, err)
	_, err = file.Write([]byte(content))
	check(t, err)
	return file
}

// expect compares all files under the working folder with want.
func expect(t *testing.T, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	check(t, fs.WalkDir(os.DirFS("."), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		got[path] = string(data)
		return err
	}))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("files are %.20q, want %.20q", got, want)
	}
}

func TestCreateIsExclusiveAndAbortRemoves(t *testing.T) {
	t.Chdir(t.TempDir())
	large := string(bytes.Repeat([]byte("0123456"), writeBackEvery/3))
	check(t, start(t, "kept", large).Close())
	if _, err := Create("kept"); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating it again gave %v", err)
	}
	start(t, "aborted", "x").Abort()
	expect(t, map[string]string{"kept": large})
}

func TestWriteFileReplacesAndLeavesNothingElse(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, WriteFile("f", []byte("old"), 0o644), WriteFile("f", []byte("new"), 0o600), os.Mkdir("dir", 0o777))
	if WriteFile("dir", []byte("x"), 0o600) == nil {
		t.Error("a folder was replaced")
	}
	expect(t, map[string]string{"f": "new"})
	if info, err := os.Stat("f"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("Stat = %v, %v", info, err)
	}
}

func TestRenamesWithAndWithoutTheSystemsHelp(t *testing.T) {
	for _, way := range []struct{ noReplace, swap func(string, string) error }{
		{RenameNoReplace, Swap},
		{checkThenRename, exchangeInSteps},
	} {
		t.Chdir(t.TempDir())
		check(t, os.Mkdir("a", 0o777), os.Mkdir("b", 0o777), start(t, "a/f", "A").Close())
		if err := way.noReplace("a", "b"); !errors.Is(err, fs.ErrExist) {
			t.Errorf("renaming onto an empty folder gave %v", err)
		}
		check(t, start(t, "b/f", "B").Close(), way.swap("a", "b"), way.noReplace("a", "c"))
		if err := way.swap("absent", "b"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("swapping with nothing gave %v", err)
		}
		expect(t, map[string]string{"b/f": "A", "c/f": "B"})
	}
}
