package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// bench holds what the engines share.
type bench struct {
	options
	root, commit string // of the repository
	scratch      string // outputs and the engines' temporary files
	// At most one server runs, so that none is in the way of another engine.
	mesh  *standingMesh
	spark *sparkCluster
}

// pairing is one measurement to make.
type pairing struct {
	workload
	engine engine
}

func newBench(ctx context.Context, opts options) (*bench, error) {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return nil, fmt.Errorf("find the repository: %w", err)
	}
	commit, _ := exec.CommandContext(ctx, "git", "describe", "--always", "--dirty").Output() // an export has none
	b := &bench{options: opts, root: strings.TrimSpace(string(root)), commit: strings.TrimSpace(string(commit))}
	if err := os.MkdirAll(b.programs(), 0o777); err != nil {
		return nil, err
	}
	b.scratch, err = os.MkdirTemp(opts.dataDir, "scratch-")
	return b, err
}

// plan keeps together the measurements that share a server, and among them those
// that are compared, since a machine's speed drifts.
func (b *bench) plan() (batches [][]pairing) {
	var all []pairing
	for _, size := range b.sizes {
		for _, w := range b.workloads {
			if w.data != tenLines {
				w.sizeMB = size
			} else if size != b.sizes[0] {
				continue
			}
			for _, e := range b.engines {
				if e.takes(w) {
					all = append(all, pairing{w, e})
				}
			}
		}
	}
	all = slices.Concat(groupBy(all, func(p pairing) string { return b.question(p.workload) })...)
	return groupBy(all, func(p pairing) string { return p.engine.serverFor(p.workload) })
}

// groupBy returns the groups in the order of their first members.
func groupBy[T any](all []T, key func(T) string) (groups [][]T) {
	index := map[string]int{}
	for _, one := range all {
		i, seen := index[key(one)]
		if !seen {
			i, index[key(one)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], one)
	}
	return groups
}

// question is the same for workloads that look the same to a rival.
func (b *bench) question(w workload) string {
	return fmt.Sprint(b.inputs(w), w.sql, w.copyOptions, w.shell, w.ordered)
}

// prepare builds the programs, installs the rivals and makes the inputs.
func (b *bench) prepare(ctx context.Context) error {
	plan := slices.Concat(b.plan()...)
	if len(plan) == 0 {
		return errors.New("none of these engines takes any of these workloads")
	}
	log.Print("building and installing")
	if err := b.build(ctx, plan); err != nil {
		return err
	}
	for _, same := range groupBy(plan, func(p pairing) string { return p.engine.install }) {
		if rival := same[0].engine.install; rival != "" {
			if err := execute(b.command(ctx, "bench/rivals/install.sh", rival)); err != nil {
				return err
			}
		}
	}
	return b.generateAll(ctx, plan)
}

func (b *bench) build(ctx context.Context, plan []pairing) error {
	args := []string{"build", "-ldflags=-s -w", "-o", b.programs()}
	if b.contention != "" {
		args = append(args, "-tags", contentionTag)
	}
	args = append(args, "./bench/gen", "./bench/plain", "./cmd/mrnode")
	for _, p := range plan {
		if p.program != "" && !slices.Contains(args, "./"+p.program) {
			args = append(args, "./"+p.program)
		}
	}
	build := b.command(ctx, "go", args...)
	build.Env = append(build.Env, "CGO_ENABLED=0")
	return execute(build)
}

// measureAll goes on after a measurement that fails, since the others are still wanted.
func (b *bench) measureAll(ctx context.Context) (measured results, failures error) {
	answered := map[string]result{} // by a rival, which need not be asked twice
	for _, batch := range b.plan() {
		for _, p := range batch {
			key := p.engine.name + b.question(p.workload)
			r, known := answered[key]
			var err error
			if !known || !p.engine.rival {
				r, err = b.measure(ctx, p)
			}
			if err == nil {
				answered[key], r.Workload = r, p.name
				measured = append(measured, r)
				err = b.record(r)
			}
			if err != nil {
				log.Printf("FAILED: %s on %s: %v", p.name, p.engine, err)
				failures = errors.Join(failures, fmt.Errorf("%s on %s failed", p.name, p.engine), b.stopServers())
			}
			if ctx.Err() != nil {
				return measured, errors.Join(failures, ctx.Err(), b.stopServers())
			}
		}
		failures = errors.Join(failures, b.stopServers())
	}
	return measured, failures
}

func (b *bench) record(r result) error {
	log.Printf("%s, %s, on %s: %.3f s, %.2f CPU-s, %d MiB, checksum %s",
		r.Workload, sizeName(r.SizeMB), strings.TrimSpace(r.Engine+" "+r.Variant), r.wall(), r.cpu(), r.PeakBytes>>20, r.Checksum)
	if b.contention != "" {
		return nil
	}
	return r.appendTo(b.resultsFile)
}

func (b *bench) stopServers() (err error) {
	if b.mesh != nil {
		err = b.mesh.close()
	}
	if b.spark != nil {
		b.spark.close()
	}
	b.mesh, b.spark = nil, nil
	return err
}

// programs is kept, so that a program is linked again only when it has changed.
func (b *bench) programs() string {
	return filepath.Join(b.dataDir, "programs", url.PathEscape(b.root))
}

func (b *bench) program(pkg string) string { return filepath.Join(b.programs(), filepath.Base(pkg)) }

// output returns the local folder to which engines write.
func (b *bench) output() string { return filepath.Join(b.scratch, "out") }

func (b *bench) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = b.root
	cmd.Env = append(cmd.Environ(), "TMPDIR="+b.scratch, "MRNODE_PEER=", "MRNODE_TOKEN=", "MRNODE_TOKEN_FILE=")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}
