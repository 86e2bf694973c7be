package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/devmesh"
)

const (
	weatherMaxima = "1937\t1\n1945\t78\n1949\t111\n1950\t22\n"
	hangLimit     = 3 * time.Minute
)

// The real binaries, built once, and the sample readings.
var mrnodePath, probePath, poisonPath, weatherPath string

// testsAtOnce exceeds the cores, because many tests mostly wait.
const testsAtOnce = "6"

func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", testsAtOnce); err != nil {
		panic(err)
	}
	dir, err := os.MkdirTemp("", "mrnode-test")
	if err != nil {
		panic(err)
	}
	mrnodePath, probePath, poisonPath = filepath.Join(dir, "mrnode"), filepath.Join(dir, "probe"), filepath.Join(dir, "poison")
	weatherPath, _ = filepath.Abs("../../examples/weather.txt")
	code := 1
	if err := build(dir, ".", "./testdata/probe", "./testdata/poison"); err != nil {
		fmt.Println(err)
	} else {
		code = m.Run()
	}
	if shared.mesh != nil {
		_ = shared.mesh.Close()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// build leaves out the debug tables, which halves the time to link.
func build(output string, packages ...string) error {
	cmd := exec.Command("go", append([]string{"build", "-ldflags=-s -w", "-o", output}, packages...)...)
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, said)
	}
	return nil
}

// builtOnDemand returns a function that gives the path of a job in testdata.
func builtOnDemand(name string) func(*user) string {
	once := sync.OnceValue(func() error { return build(filepath.Dir(mrnodePath), "./testdata/"+name) })
	return func(u *user) string {
		u.Helper()
		u.check(once())
		return filepath.Join(filepath.Dir(mrnodePath), name)
	}
}

// user runs commands in a folder of its own, with none of the tester's settings.
type user struct {
	*testing.T
	dir string
	env []string
}

func newUser(t *testing.T) *user {
	t.Parallel()
	return &user{T: t, dir: t.TempDir(), env: []string{
		"MRNODE_PEER=", "MRNODE_TOKEN=", "MRNODE_TOKEN_FILE=", "XDG_CONFIG_HOME=" + t.TempDir(), "XDG_DATA_HOME=" + t.TempDir(),
	}}
}

var shared struct {
	once sync.Once
	mesh *devmesh.Mesh
	err  error
}

// newMeshUser returns a user of a three-node mesh that all tests share.
func newMeshUser(t *testing.T) (*user, *devmesh.Mesh) {
	u := newUser(t)
	shared.once.Do(func() {
		shared.mesh, shared.err = devmesh.Start(context.Background(), devmesh.Config{
			Executable: mrnodePath, Nodes: 3, Args: []string{"--slots", "2"},
			Env: func(string) []string { return []string{"PLANTED=secret-marker"} },
		})
	})
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	u.use(shared.mesh)
	return u, shared.mesh
}

// ownMesh starts a mesh that no other test uses.
func (u *user) ownMesh(nodes int) *devmesh.Mesh {
	mesh, err := devmesh.Start(u.Context(), devmesh.Config{Executable: mrnodePath, Nodes: nodes, Args: []string{"--slots", "2"}})
	u.check(err)
	u.Cleanup(func() { u.check(mesh.Close()) })
	return mesh
}

func (u *user) use(mesh *devmesh.Mesh) {
	u.env = append(u.env, "MRNODE_PEER="+mesh.Peers()[1], "MRNODE_TOKEN_FILE="+mesh.TokenFile())
}

// everywhere runs a test once embedded and once on a mesh.
func everywhere(t *testing.T, test func(*user)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) { test(newUser(t)) })
	t.Run("mesh", func(t *testing.T) {
		u, _ := newMeshUser(t)
		test(u)
	})
}

// output is what a process has printed so far.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

type process struct {
	*exec.Cmd
	stdout, stderr output
}

func (u *user) startProgram(program string, args ...string) *process {
	u.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), hangLimit)
	p := &process{Cmd: exec.CommandContext(ctx, program, args...)}
	p.Dir, p.Env, p.Stdout, p.Stderr = u.dir, slices.Concat(os.Environ(), u.env), &p.stdout, &p.stderr
	u.Cleanup(func() {
		cancel()
		_ = p.Wait()
	})
	u.check(p.Start())
	return p
}

func (u *user) start(args ...string) *process { return u.startProgram(mrnodePath, args...) }

// exits waits for a process, and checks its exit code and what its messages say.
func (u *user) exits(p *process, code int, says ...string) string {
	u.Helper()
	if err := p.Wait(); err != nil {
		if _, ran := errors.AsType[*exec.ExitError](err); !ran {
			u.Fatal(err)
		}
	}
	stderr := p.stderr.String()
	if p.ProcessState.ExitCode() != code || slices.ContainsFunc(says, func(text string) bool { return !strings.Contains(stderr, text) }) {
		u.Fatalf("%q: want exit code %d and %q, got %v and:\n%s", p.Args[1:], code, says, p.ProcessState, stderr)
	}
	return p.stdout.String()
}

// ok returns the output of a command that must succeed.
func (u *user) ok(args ...string) string {
	u.Helper()
	return u.exits(u.start(args...), 0)
}

func (u *user) fails(code int, says string, args ...string) {
	u.Helper()
	if stdout := u.exits(u.start(args...), code, says); stdout != "" {
		u.Fatalf("%q failed, yet printed %q", args, stdout)
	}
}

func (u *user) json(target any, args ...string) {
	u.Helper()
	u.decode(u.ok(append(args, "--json")...), target)
}

func (u *user) decode(text string, target any) {
	u.Helper()
	u.check(json.Unmarshal([]byte(text), target))
}

func (u *user) check(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) equal(got, want string) {
	u.Helper()
	if got != want {
		u.Fatalf("got %.500q, want %.500q", got, want)
	}
}

func (u *user) eventually(what string, holds func() bool) {
	u.Helper()
	for deadline := time.Now().Add(hangLimit); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (u *user) write(name, text string) {
	u.Helper()
	path := filepath.Join(u.dir, name)
	u.check(os.MkdirAll(filepath.Dir(path), 0o777))
	u.check(os.WriteFile(path, []byte(text), 0o666))
}

// read returns the files that a pattern matches, end to end.
func (u *user) read(pattern string) string {
	u.Helper()
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(u.dir, pattern)
	}
	paths, err := filepath.Glob(pattern)
	u.check(err)
	var all strings.Builder
	for _, path := range paths {
		text, err := os.ReadFile(path)
		u.check(err)
		all.Write(text)
	}
	return all.String()
}

func (u *user) list(dir string) string {
	u.Helper()
	entries, err := os.ReadDir(filepath.Join(u.dir, dir))
	u.check(err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func sortedLines(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }
