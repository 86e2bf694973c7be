package jobprog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/wire"
)

// build compiles a package folder, or one .go file, for a platform such as
// "linux/amd64", and returns the program's path in the user's cache folder.
// That file never changes, and stays at least until this process ends.
func build(ctx context.Context, packageDir, platform string) (string, error) {
	job, err := locate(packageDir)
	if err != nil {
		return "", err
	}
	cache, err := lockCache(ctx)
	if err != nil {
		return "", err
	}
	defer cache.Close()

	// The go command does not link again if its output is up to date.
	output := cache.outputFor(job, platform)
	if err := job.compile(ctx, platform, output); err != nil {
		return "", err
	}
	program, err := os.ReadFile(output)
	if err != nil {
		return "", err
	}
	if err := job.check(program); err != nil {
		return "", errors.Join(err, os.Remove(output))
	}
	return cache.publish(output, filepath.Base(job.dir), program)
}

// source is what the go command is asked to build.
type source struct {
	given  string // as the user wrote it
	dir    string
	target string // "." or a file in dir
}

func locate(given string) (source, error) {
	path, err := disk.Abs(given)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return source{}, wire.Errorf(wire.NotFound, "job %q does not exist", given)
	}
	if err != nil {
		return source{}, err
	}
	job := source{given: given, dir: path, target: "."}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		if filepath.Ext(path) != ".go" {
			return source{}, wire.Errorf(wire.Invalid, "job %q is neither a folder nor a .go file", given)
		}
		job.dir, job.target = filepath.Dir(path), "./"+filepath.Base(path)
	}
	if !inModule(job.dir) {
		return source{}, wire.Errorf(wire.Invalid, "job %q has no go.mod in its folder or above; `mrnode new DIR` makes a module for a job", given)
	}
	return job, nil
}

func inModule(dir string) bool {
	if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
		return true
	}
	return filepath.Dir(dir) != dir && inModule(filepath.Dir(dir))
}

func (s source) compile(ctx context.Context, platform, output string) error {
	goos, goarch, _ := strings.Cut(platform, "/")
	if goos == "" || goarch == "" {
		return wire.Errorf(wire.Invalid, "%q is not a platform such as linux/amd64", platform)
	}
	// Without debug tables the program links and ships faster. Stack traces keep their lines.
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", output, s.target)
	cmd.Dir = s.dir
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	cmd.WaitDelay = time.Second
	said, err := cmd.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("job %q is Go source, and there is no go command on PATH to build it; install Go, or run a program built elsewhere", s.given)
	case len(said) == 0:
		return fmt.Errorf("build job %q: %w", s.given, err)
	}
	return fmt.Errorf("job %q does not compile:\n%s", s.given, s.fromUsersFolder(string(said)))
}

// fromUsersFolder respells the compiler's file names so that they can be opened
// from where the user is, and drops its headings.
func (s source) fromUsersFolder(said string) string {
	dir := s.given
	if s.target != "." {
		dir = filepath.Dir(dir)
	}
	var lines strings.Builder
	for line := range strings.Lines(said) {
		if rest, ok := strings.CutPrefix(line, "./"); ok {
			line = filepath.Clean(dir) + "/" + rest
		}
		if !strings.HasPrefix(line, "# ") {
			lines.WriteString(line)
		}
	}
	return strings.TrimSpace(lines.String())
}

func (s source) check(program []byte) error {
	if bytes.HasPrefix(program, []byte("!<arch>")) { // what go build makes of a library
		return wire.Errorf(wire.Invalid, "job %q is not package main; a job is a program that calls mr.Main", s.given)
	}
	if !callsMain(program) {
		return wire.Errorf(wire.Invalid, "%q is not a job: it must import %s and call mr.Main", s.given, mrPackage)
	}
	return nil
}
