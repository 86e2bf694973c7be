package scaffold

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode"
	"github.com/mrmesh/mrnode/internal/base/wire"
)

const self = "github.com/mrmesh/mrnode"

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var said strings.Builder
	cmd.Stderr = &said
	printed, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &said)
	}
	return string(printed)
}

func TestAllThatMrImportsIsCarried(t *testing.T) {
	needed := map[string]bool{}
	for _, platform := range [][]string{{"GOOS=linux", "GOARCH=amd64"}, {"GOOS=darwin", "GOARCH=arm64"}} {
		list := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{.Path}} {{$.ImportPath}}{{end}}", self+"/mr/...")
		list.Env = append(os.Environ(), platform...)
		for line := range strings.Lines(output(t, list)) {
			module, pkg, _ := strings.Cut(strings.TrimSpace(line), " ")
			if module != self {
				needed[module] = true
			} else if files, _ := fs.Glob(mrnode.Source, pkg[len(self)+1:]+"/*.go"); len(files) == 0 {
				t.Errorf("mr imports %s: add it to embed.go", pkg)
			}
		}
	}
	for module := range needed {
		if !slices.Contains(dependencies, module) {
			t.Errorf("mr needs %s: add it to dependencies", module)
		}
	}
}

func TestTestsAreNotCopied(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "sort")
	if err := Write(dir); err != nil {
		t.Fatal(err)
	}
	mr := filepath.Join(dir, copyDir, "mr")
	if _, err := os.Stat(mr); err != nil {
		t.Fatal(err)
	}
	if tests, _ := filepath.Glob(mr + "/*_test.go"); len(tests) > 0 {
		t.Errorf("tests were copied: %v", tests)
	}
}

func TestNothingIsOverwritten(t *testing.T) {
	dir := t.TempDir()
	mine := filepath.Join(dir, "main.go")
	if err := os.WriteFile(mine, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, target := range []string{dir, mine} {
		if err := Write(target); wire.KindOf(err) != wire.Exists {
			t.Errorf("Write(%s) = %v", target, err)
		}
	}
	if content, err := os.ReadFile(mine); string(content) != "mine" {
		t.Errorf("main.go holds %q, %v", content, err)
	}
}

func TestAnyFolderGivesAValidName(t *testing.T) {
	for folder, want := range map[string]string{"top_ten": "top_ten", `my "job".v2`: "my-job-v2", "日本": "job", "nul": "job"} {
		if got := jobName(folder); got != want {
			t.Errorf("jobName(%q) = %q, want %q", folder, got, want)
		}
	}
}
