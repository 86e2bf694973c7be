package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// jitWarmUpMB is how much input an engine that compiles gets before it is timed, runs allowing.
const jitWarmUpMB = 1000

// trial is one way to run a workload.
type trial struct {
	variant string
	reset   func(context.Context) error // clears away what the last run left
	begin   func(context.Context) (running, error)
	read    func(context.Context, io.Writer) error // writes the output; nil if there is none
	servers []int                                  // standing processes whose work counts too
	// inputs are the files and folders that it reads, if not the workload's own.
	inputs []string
	// compiles says that the engine gets faster as it runs.
	compiles bool
	// slowStart says that no run is short enough to need many repeats.
	slowStart bool
}

// running is a run that has begun. Its wait returns the CPU seconds of its own processes.
type running struct {
	pids []int
	wait func() (cpu float64, err error)
}

// entrant is a trial and what has been measured of it.
type entrant struct {
	trial
	result
	best float64 // wall seconds, warm-ups included
}

// process times a command from its start to its end.
func process(command func(context.Context) *exec.Cmd) func(context.Context) (running, error) {
	return func(ctx context.Context) (running, error) {
		cmd := command(ctx)
		wait, err := begin(cmd)
		if err != nil {
			return running{}, err
		}
		return running{pids: []int{cmd.Process.Pid}, wait: func() (float64, error) {
			err := wait()
			return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), err
		}}, nil
	}
}

// repeats returns the numbers of untimed and timed runs. A long run of a new
// process gains nothing from one before it, once its input is cached.
func (b *bench) repeats(w workload, t trial) (warmUps, timed int) {
	switch {
	case t.slowStart:
		return 0, b.runs
	case w.data == tenLines:
		return 10, 10 * b.runs
	case t.compiles:
		return min(max(jitWarmUpMB/w.sizeMB, 1), b.runs), b.runs
	case w.sizeMB <= 100:
		return 1, b.runs
	}
	return 0, b.runs
}

func (b *bench) measure(ctx context.Context, p pairing) (result, error) {
	trials, err := p.engine.start(ctx, b, p.workload)
	if err != nil {
		return result{}, err
	}
	for i := range trials {
		if trials[i].inputs == nil {
			trials[i].inputs = b.inputs(p.workload)
		}
	}
	r, err := b.race(ctx, p.workload, trials)
	r.Version, r.Engine, r.SizeMB, r.Seed = resultVersion, p.engine.name, p.sizeMB, b.seed
	r.Commit, r.Time = b.commit, time.Now().UTC().Truncate(time.Second)
	r.Machine = fmt.Sprintf("%d cores, %s/%s, %s", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	return r, err
}

// race runs the trials in turn, and returns the result of the fastest.
func (b *bench) race(ctx context.Context, w workload, trials []trial) (result, error) {
	var field []*entrant
	for _, t := range trials {
		field = append(field, &entrant{trial: t, result: result{Variant: t.variant}, best: math.Inf(1)})
	}
	warmUps, timed := b.repeats(w, trials[0])
	limit := b.limit * time.Duration(max(1, w.sizeMB/1000))
	for round := range warmUps + timed {
		for _, e := range field {
			s, peak, err := e.run(ctx, limit, round < max(warmUps, 1))
			if err == nil && round == warmUps+timed-1 {
				e.Checksum, err = checksumOf(ctx, w, e.read)
			}
			if err != nil {
				return result{}, err
			}
			if e.best, e.PeakBytes = min(e.best, s.Wall), max(e.PeakBytes, peak); round >= warmUps {
				e.Samples = append(e.Samples, s)
			}
		}
		field = withoutStragglers(field)
	}
	winner := field[0]
	for _, e := range field[1:] {
		if e.Checksum != winner.Checksum {
			return result{}, fmt.Errorf("%s gives checksum %s, but %s gives %s", winner.variant, winner.Checksum, e.variant, e.Checksum)
		}
		if e.wall() < winner.wall() {
			winner = e
		}
	}
	return winner.result, nil
}

// withoutStragglers drops those that are too far behind for drift or compiling to explain it.
func withoutStragglers(field []*entrant) []*entrant {
	const drift, compileSeconds = 1.25, 2
	best := math.Inf(1)
	for _, e := range field {
		best = min(best, e.best)
	}
	return slices.DeleteFunc(field, func(e *entrant) bool { return e.best > drift*best+compileSeconds })
}

// run runs the trial once. Watching memory costs a little time, so only the first runs do it.
func (t trial) run(ctx context.Context, limit time.Duration, watch bool) (s sample, peak int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if err := t.reset(ctx); err != nil {
		return s, 0, err
	}
	// Some machines evict pages that have lain unread for a few seconds.
	for _, path := range t.inputs {
		if err := cache(path); err != nil {
			return s, 0, err
		}
	}
	syscall.Sync() // or this run would pay for the writes of the last
	before, start := usageOf(t.servers), time.Now()
	job, err := t.begin(ctx)
	if err != nil {
		return s, 0, err
	}
	stopWatching := func() int64 { return 0 }
	if watch {
		stopWatching = watchMemory(slices.Concat(job.pids, t.servers))
	}
	s.CPU, err = job.wait()
	s.Wall, peak = time.Since(start).Seconds(), stopWatching()
	s.CPU += (usageOf(t.servers).cpu - before.cpu).Seconds()
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("stopped after %.0f s: %w", s.Wall, ctx.Err())
	}
	return s, peak, err
}

// execute runs cmd, and shows its standard error only if it fails.
func execute(cmd *exec.Cmd) error {
	wait, err := begin(cmd)
	if err != nil {
		return err
	}
	return wait()
}

func begin(cmd *exec.Cmd) (wait func() error, err error) {
	var said strings.Builder
	cmd.Stderr, cmd.WaitDelay = &said, 5*time.Second
	return func() error {
		if err := cmd.Wait(); err != nil {
			return fmt.Errorf("%s: %w\n%s", cmd, err, said.String())
		}
		return nil
	}, cmd.Start()
}
