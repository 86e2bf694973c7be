package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// sample is one run, in seconds.
type sample struct{ wall, cpu float64 }

// result is one workload on one engine.
type result struct {
	workload, engine string
	samples          []sample
	peakMemory       int64 // 0 if it could not be measured
	checksum         string
}

func (r result) wall() float64 { return r.median(func(s sample) float64 { return s.wall }) }
func (r result) cpu() float64  { return r.median(func(s sample) float64 { return s.cpu }) }

func (r result) median(of func(sample) float64) float64 {
	sorted := slices.SortedFunc(slices.Values(r.samples), func(a, b sample) int { return cmp.Compare(of(a), of(b)) })
	return (of(sorted[(len(sorted)-1)/2]) + of(sorted[len(sorted)/2])) / 2
}

// trial is a job that is timed as a whole process.
type trial struct {
	reset   func() error // clears the last run's output
	command func() *exec.Cmd
	read    func(*checksum) error // writes the output
	servers []int                 // standing processes whose work counts too
}

// repeat measures memory during the warm-up, where polling disturbs no timing.
func (b *bench) repeat(w workload, t trial) (r result, err error) {
	warmUps, timed := b.repeats(w)
	for i := range warmUps + timed {
		if err := t.reset(); err != nil {
			return r, err
		}
		syscall.Sync() // or this run would pay for the writes of the last
		if i < warmUps {
			var peak int64
			peak, err = t.watchMemory()
			r.peakMemory = max(r.peakMemory, peak)
		} else {
			var s sample
			s, err = t.time()
			r.samples = append(r.samples, s)
		}
		if err != nil {
			return r, err
		}
	}
	r.checksum, err = checksumOf(w, t.read)
	return r, err
}

func (t trial) time() (sample, error) {
	cmd, before := t.command(), usageOf(t.servers)
	start := time.Now()
	if err := execute(cmd); err != nil {
		return sample{}, err
	}
	wall := time.Since(start)
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime() + usageOf(t.servers).cpu - before.cpu
	return sample{wall: wall.Seconds(), cpu: cpu.Seconds()}, nil
}

func (t trial) watchMemory() (peak int64, err error) {
	cmd := t.command()
	wait, err := begin(cmd)
	if err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() { done <- wait() }()
	for roots := append([]int{cmd.Process.Pid}, t.servers...); ; {
		select {
		case err := <-done:
			return peak, err
		case <-time.After(5 * time.Millisecond):
			peak = max(peak, usageOf(roots).resident)
		}
	}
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
