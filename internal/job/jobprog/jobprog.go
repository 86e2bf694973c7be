// Package jobprog owns what a user means by a job's name: a built-in, a folder
// of Go source or a built program, and how to get code to run from each. It
// builds source, and keeps a cache of the programs.
package jobprog

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/examples/builtin"
	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/machine"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/streaming"
	"github.com/mrmesh/mrnode/internal/worker"
	"github.com/mrmesh/mrnode/mr"
)

// Program is a job's code.
type Program struct {
	// Builtin is empty for a job of the user's own.
	Builtin string

	name     string
	isSource bool
	// executable runs a job of the user's own on this machine.
	executable string
}

// Builtins lists the built-in jobs for a message.
func Builtins() string { return strings.Join(slices.Sorted(maps.Keys(builtin.Jobs)), ", ") }

// Builtin returns the job of that name that is part of mrnode, or nil.
func Builtin(name string) engine.Program {
	if name == streaming.Name {
		return streaming.NewProgram()
	} else if define, is := builtin.Jobs[name]; is {
		return mr.Compile(name, define)
	}
	return nil
}

// Load finds a job, and builds it for this machine if it needs building.
func Load(ctx context.Context, name string) (p *Program, err error) {
	p = &Program{name: name}
	if Builtin(name) != nil {
		p.Builtin = name
		return p, nil
	}
	info, err := os.Stat(name)
	if err != nil {
		return nil, wire.Errorf(wire.Invalid, "there is no job %q: name a built-in (%s), a Go package folder or a built job program", name, Builtins())
	}
	if p.isSource = info.IsDir() || strings.HasSuffix(name, ".go"); p.isSource {
		p.executable, err = build(ctx, name, machine.Platform)
		return p, err
	}
	platform, err := platformOf(name)
	if err != nil {
		return nil, err
	}
	if platform != machine.Platform {
		system, processor, _ := strings.Cut(machine.Platform, "/")
		return nil, fmt.Errorf("%s was built for %s and cannot run on %s; build it with `GOOS=%s GOARCH=%s go build`, or give mrnode its source folder",
			name, platform, machine.Platform, system, processor)
	}
	p.executable, err = disk.Abs(name)
	return p, err
}

// Launcher returns how to start workers on this machine, for a job with that
// many slots. For a built-in, the calling program must be mrnode.
func (p *Program) Launcher(slots int) func() (worker.Worker, error) {
	return func() (worker.Worker, error) {
		switch {
		case p.Builtin == "":
			return worker.Command{Executable: p.executable}.Start()
		case slots == 1 && p.Builtin != streaming.Name: // only a worker process can be killed with all its children
			return worker.InProcess{Program: Builtin(p.Builtin)}, nil
		}
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		return worker.Command{Executable: self, Builtin: p.Builtin}.Start()
	}
}

// Describe returns the job's plan. What its plan function prints goes to log.
func (p *Program) Describe(ctx context.Context, config plan.Config, log io.Writer) (plan.Plan, error) {
	if p.Builtin != "" {
		return Builtin(p.Builtin).Describe(config)
	}
	w, err := p.Launcher(1)()
	if err != nil {
		return plan.Plan{}, err
	}
	defer w.Close()
	return w.Describe(ctx, config, log)
}

// ForPlatforms returns the path of a user's job for each of the platforms that
// it can be had for.
func (p *Program) ForPlatforms(ctx context.Context, platforms []string) (map[string]string, error) {
	programs := map[string]string{}
	for _, platform := range platforms {
		switch {
		case platform == machine.Platform:
			programs[platform] = p.executable
		case p.isSource:
			path, err := build(ctx, p.name, platform)
			if err != nil {
				return nil, err
			}
			programs[platform] = path
		}
	}
	if len(programs) == 0 {
		return nil, fmt.Errorf("%s was built for %s and the nodes run %s; give mrnode its source folder, which it builds for both",
			p.name, machine.Platform, strings.Join(platforms, " and "))
	}
	return programs, nil
}

// Replay runs, in one process on this machine, the task that was saved in dir.
func (p *Program) Replay(ctx context.Context, dir string, log io.Writer) error {
	if p.Builtin != "" {
		return worker.Replay(ctx, Builtin(p.Builtin), dir, log)
	}
	process := exec.CommandContext(ctx, p.executable, "--replay", dir)
	process.Stdout, process.Stderr = log, log
	if err := process.Run(); err != nil {
		return fmt.Errorf("the task failed again (%w)", err)
	}
	return nil
}
