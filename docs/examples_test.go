package docs

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/devmesh"
)

const hangLimit = 5 * time.Minute

func TestExamplesRun(t *testing.T) {
	pages := readPages(t, "README.md", "docs/*.md")
	built, settings := buildPrograms(t, pages), goSettings(t)
	for _, p := range pages {
		t.Run(filepath.Base(p.name), func(t *testing.T) {
			t.Parallel()
			r := newReader(t, built, settings)
			for _, b := range p.blocks {
				r.follow(b)
			}
		})
	}
}

// goSettings keeps Go's caches when the home folder changes, and forbids downloads.
func goSettings(t *testing.T) []string {
	out, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOROOT").Output()
	check(t, err)
	values := strings.Split(string(out), "\n")
	return []string{
		"GOCACHE=" + values[0], "GOMODCACHE=" + values[1], "GOPROXY=off", "GOTOOLCHAIN=local", "CGO_ENABLED=0",
		"GOFLAGS=-buildvcs=false -modfile=" + jobModFile(t),
		"PATH=" + filepath.Join(values[2], "bin") + ":" + os.Getenv("PATH"),
	}
}

// jobModFile returns a go.mod that gives a job this clone's mr. The copy that
// "mrnode new" writes lies in a new folder each time, and so would never be found
// in the build cache. The tests of cmd/mrnode build from that copy.
func jobModFile(t *testing.T) string {
	clone, err := filepath.Abs(root)
	check(t, err)
	dir := t.TempDir()
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join(clone, name))
		check(t, err)
		check(t, os.WriteFile(filepath.Join(dir, name), content, 0o666))
	}
	path := filepath.Join(dir, "go.mod")
	check(t, exec.Command("go", "mod", "edit", "-module=job", "-require="+module+"@v0.0.0", "-replace="+module+"="+clone, path).Run())
	return path
}

// reader does what one page says, in a folder and a home of its own.
type reader struct {
	*testing.T
	built programs
	dir   string
	env   []string
	mesh  *devmesh.Mesh
}

func newReader(t *testing.T, built programs, settings []string) *reader {
	r := &reader{T: t, built: built, dir: t.TempDir(), env: append(slices.Clone(settings), "HOME="+t.TempDir(), "TMPDIR="+t.TempDir())}
	check(t, os.CopyFS(filepath.Join(r.dir, "examples"), os.DirFS(filepath.Join(root, "examples"))))
	return r
}

func (r *reader) follow(b *block) {
	switch {
	case b.has("not run"):
		if b.marks["not run"] == "" {
			r.Errorf("%s: say why the block is not run", b.place)
		}
	case b.has("file"):
		check(r.T, os.WriteFile(filepath.Join(r.dir, b.marks["file"]), []byte(b.text), 0o666))
	case b.has("plan"):
		check(r.T, os.Rename(r.built.plans[b], filepath.Join(r.dir, b.marks["plan"])))
	case b.language == "sh":
		r.run(b)
	case slices.Contains([]string{"go", "python", "bash", "shell", "console"}, b.language):
		r.Errorf("%s: nothing runs this %s block; see go doc ./docs", b.place, b.language)
	}
}

func (r *reader) run(b *block) {
	ctx, cancel := context.WithTimeout(r.Context(), hangLimit)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", `PATH=$0:$PATH; `+b.text, filepath.Dir(r.built.mrnode))
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = r.dir, r.env, &stdout, &stderr, time.Second
	if b.has("on a mesh") {
		cmd.Env = slices.Concat(r.env, r.meshSettings())
	}
	err := cmd.Run()
	wantCode, shown := 0, stdout.String()
	if b.has("fails") {
		wantCode, shown = 1, stderr.String()
	}
	if cmd.ProcessState.ExitCode() != wantCode {
		r.Fatalf("%s: want exit code %d, got %v:\n%s%s", b.place, wantCode, err, &stdout, &stderr)
	}
	if b.output != nil && !outputPattern(b.output.text).MatchString(shown) {
		r.Errorf("%s shows:\n%sbut the output is:\n%s", b.output.place, b.output.text, shown)
	}
}

func (r *reader) meshSettings() []string {
	if r.mesh == nil {
		mesh, err := devmesh.Start(r.Context(), devmesh.Config{Executable: r.built.mrnode, Nodes: 3, Args: []string{"--slots", "1"}})
		check(r.T, err)
		r.Cleanup(func() { check(r.T, mesh.Close()) })
		r.mesh = mesh
	}
	return []string{"MRNODE_PEER=" + strings.Join(r.mesh.Peers(), ","), "MRNODE_TOKEN_FILE=" + r.mesh.TokenFile()}
}

func outputPattern(shown string) *regexp.Regexp {
	pattern := "^"
	for line := range strings.Lines(shown) {
		if line == "…\n" {
			pattern += `(.*\n)*`
		} else {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*")
		}
	}
	return regexp.MustCompile(pattern + "$")
}
