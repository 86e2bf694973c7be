package jobprog

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

const host = runtime.GOOS + "/" + runtime.GOARCH

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

func jobSaying(word string) string {
	return fmt.Sprintf("package main\nimport %q\nfunc main() { mr.Main(%q) }\n", mrPackage, word)
}

// enterModule moves to a module with a stand-in for mr, and to an empty cache.
func enterModule(t *testing.T) {
	t.Setenv("GOCACHE", strings.TrimSpace(string(must(exec.Command("go", "env", "GOCACHE").Output()))))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	if runtime.GOOS == "darwin" {
		t.Setenv("HOME", t.TempDir())
	}
	t.Chdir(t.TempDir())
	write(t, "go.mod", "module "+filepath.Dir(mrPackage)+"\ngo 1.26\n")
	write(t, "mr/mr.go", "package mr\nfunc Main(word string) { print(word) }\n")
	write(t, "job/main.go", jobSaying("one"))
}

func TestAnEditMakesANewProgramAndLeavesTheOld(t *testing.T) {
	enterModule(t)
	var paths [3]string
	var builds sync.WaitGroup
	for i := range paths {
		builds.Go(func() { paths[i] = must(build(t.Context(), "job", host)) })
	}
	builds.Wait()
	if paths[0] != paths[1] || paths[0] != paths[2] {
		t.Errorf("one source gave %q", paths)
	}
	write(t, "job/main.go", jobSaying("two"))
	edited := must(build(t.Context(), "job", host))
	single := must(build(t.Context(), "job/main.go", host))
	for _, c := range [][2]string{{paths[0], "one"}, {edited, "two"}, {single, "two"}} {
		if got := string(must(exec.Command(c[0]).CombinedOutput())); got != c[1] {
			t.Errorf("%s says %q, want %q", c[0], got, c[1])
		}
	}
	if got, err := platformOf(edited); got != host {
		t.Errorf("Platform = %q, %v", got, err)
	}
}

func TestTheCacheIsBoundedButKeepsProgramsInUse(t *testing.T) {
	enterModule(t)
	inUse := must(build(t.Context(), "job", host))
	for i := range 2 * keepFiles {
		write(t, filepath.Join(filepath.Dir(inUse), fmt.Sprint("other", i)), "")
	}
	if err := os.Chtimes(inUse, time.Time{}, time.Unix(1, 0)); err != nil {
		t.Fatal(err)
	}
	write(t, "job/main.go", jobSaying("two"))
	must(build(t.Context(), "job", host))
	if n := len(must(os.ReadDir(filepath.Dir(inUse)))); n != keepFiles+1 {
		t.Errorf("the cache holds %d files, want %d", n, keepFiles+1)
	}
	if _, err := os.Stat(inUse); err != nil {
		t.Error(err)
	}
}

func TestWhatCannotBeBuiltSaysWhy(t *testing.T) {
	enterModule(t)
	write(t, "broken/main.go", "package main\nfunc main() { nothing() }\n")
	write(t, "plain/main.go", "package main\nfunc main() {}\n")
	for job, want := range map[string]string{
		"broken":    "does not compile:\nbroken/main.go:2:15: undefined: nothing",
		"mr":        "is not package main",
		"plain":     "must import " + mrPackage,
		"absent":    "does not exist",
		"go.mod":    "neither a folder nor a .go file",
		t.TempDir(): "has no go.mod",
	} {
		if _, err := build(t.Context(), job, host); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", job, err, want)
		}
	}
	if _, err := build(t.Context(), "job", "linux/abacus"); err == nil || !strings.Contains(err.Error(), "linux/abacus") {
		t.Errorf("an unknown platform: got %v", err)
	}
	t.Setenv("PATH", "")
	if _, err := build(t.Context(), "job", host); err == nil || !strings.Contains(err.Error(), "no go command") {
		t.Errorf("without Go: got %v", err)
	}
}

func TestPlatformRefusesOtherFiles(t *testing.T) {
	for path, want := range map[string]string{
		"build.go":            "not built by Go",
		must(os.Executable()): "does not call mr.Main",
		".":                   "not a regular file",
		"absent":              "does not exist",
	} {
		if _, err := platformOf(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}
