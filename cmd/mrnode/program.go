package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/examples/builtin"
	"github.com/mrmesh/mrnode/internal/jobbuild"
	"github.com/mrmesh/mrnode/internal/machine"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/worker"
)

// program is the JOB of a command line. One of builtin, source and built is set.
type program struct {
	builtin, source, built string
	// local runs the job on this machine.
	local worker.Command
}

func builtinNames() string { return strings.Join(slices.Sorted(maps.Keys(builtin.Jobs)), ", ") }

// loadProgram builds the job for this machine, if it needs building.
func loadProgram(ctx context.Context, job string) (p *program, err error) {
	if _, is := builtin.Jobs[job]; is {
		p = &program{builtin: job, local: worker.Command{Builtin: job}}
		p.local.Executable, err = os.Executable()
		return p, err
	}
	info, err := os.Stat(job)
	if err != nil {
		return nil, usageErrorf("there is no job %q: name a built-in (%s), a Go package folder or a built job program", job, builtinNames())
	}
	if info.IsDir() || strings.HasSuffix(job, ".go") {
		p = &program{source: job}
		p.local.Executable, err = jobbuild.Build(ctx, job, machine.Platform)
		return p, err
	}
	platform, err := jobbuild.Platform(job)
	if err != nil {
		return nil, err
	}
	if platform != machine.Platform {
		return nil, fmt.Errorf("%s was built for %s and cannot run on %s; %s", job, platform, machine.Platform, howToBuild(machine.Platform))
	}
	p = &program{built: job}
	p.local.Executable, err = filepath.Abs(job)
	return p, err
}

func howToBuild(platform string) string {
	system, processor, _ := strings.Cut(platform, "/")
	return fmt.Sprintf("build it with `GOOS=%s GOARCH=%s go build`, or give mrnode its source folder", system, processor)
}

func (p *program) describe(ctx context.Context, config plan.Config, log io.Writer) (plan.Plan, error) {
	w, err := p.local.Start()
	if err != nil {
		return plan.Plan{}, err
	}
	defer w.Close()
	return w.Describe(ctx, config, log)
}

// forPlatforms returns the job's program for each of the platforms that it can be had for.
func (p *program) forPlatforms(ctx context.Context, platforms []string) (map[string]string, error) {
	programs := map[string]string{}
	for _, platform := range platforms {
		switch {
		case platform == machine.Platform:
			programs[platform] = p.local.Executable
		case p.source != "":
			path, err := jobbuild.Build(ctx, p.source, platform)
			if err != nil {
				return nil, err
			}
			programs[platform] = path
		}
	}
	if len(programs) == 0 {
		return nil, fmt.Errorf("%s was built for %s and the nodes run %s; give mrnode its source folder, which it builds for both",
			p.built, machine.Platform, strings.Join(platforms, " and "))
	}
	return programs, nil
}
