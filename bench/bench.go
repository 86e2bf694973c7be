package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// bench holds what the engines share.
type bench struct {
	options
	root    string // of the repository
	scratch string // programs, outputs and the engines' temporary files
}

func newBench(ctx context.Context, opts options) (*bench, error) {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return nil, fmt.Errorf("find the repository: %w", err)
	}
	if err := os.MkdirAll(opts.dataDir, 0o777); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(opts.dataDir, "scratch-")
	return &bench{options: opts, root: strings.TrimSpace(string(root)), scratch: scratch}, err
}

// prepare installs the rivals, builds the programs and makes the inputs.
func (b *bench) prepare(ctx context.Context) error {
	packages := []string{"./bench/gen"}
	if slices.ContainsFunc(b.engines, func(e engine) bool { return e.rival == "" }) {
		packages = append(packages, "./cmd/mrnode", "./bench/jobs/...", "./examples/...")
	}
	log.Print("building and installing")
	build := b.command(ctx, "go", append([]string{"build", "-ldflags=-s -w", "-o", b.scratch}, packages...)...)
	build.Env = append(build.Env, "CGO_ENABLED=0")
	if err := execute(build); err != nil {
		return err
	}
	for _, e := range b.engines {
		if e.rival == "" || e.rival == pipelineRival || !slices.ContainsFunc(b.workloads, func(w workload) bool { return w.runsOn(e) }) {
			continue
		}
		if err := execute(b.command(ctx, "bench/rivals/install.sh", e.rival)); err != nil {
			return err
		}
	}
	for _, w := range b.workloads {
		for _, in := range w.inputs() {
			if err := b.generate(ctx, in); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) measureAll(ctx context.Context) ([]result, error) {
	var results []result
	for _, w := range b.workloads {
		for _, e := range b.engines {
			if !w.runsOn(e) {
				continue
			}
			r, err := e.measure(ctx, b, w)
			if err != nil {
				return results, fmt.Errorf("%s on %s: %w", w, e, err)
			}
			r.workload, r.engine = w.name, e.name
			log.Printf("%s on %s: %.3f s, checksum %s", w, e, r.wall(), r.checksum)
			results = append(results, r)
		}
	}
	return results, nil
}

// program returns the path of a program that prepare built.
func (b *bench) program(name string) string { return filepath.Join(b.scratch, name) }

// output returns the folder to which engines write.
func (b *bench) output() string { return filepath.Join(b.scratch, "out") }

func (b *bench) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = b.root
	cmd.Env = append(cmd.Environ(), "TMPDIR="+b.scratch, "MRNODE_PEER=", "MRNODE_TOKEN=", "MRNODE_TOKEN_FILE=")
	return cmd
}
