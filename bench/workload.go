package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

type workload struct {
	name string
	// data is a kind that bench/gen makes, or empty for the ten lines of the examples.
	data string
	// builtin names a job of mrnode. If it is empty, the job is in bench/jobs.
	builtin string
	// ordered says that the order of the output's lines counts.
	ordered bool
}

var workloads = []workload{
	{name: "maxtemp", data: "weather", builtin: "maxtemp"},
	{name: "wordcount", data: "text", builtin: "wordcount"},
	{name: "sort", data: "records", builtin: "sort", ordered: true},
	{name: "aggregate", data: "visits"},
	{name: "invert", data: "visits"},
	{name: "tiny", builtin: "maxtemp"},
}

func (w workload) String() string { return w.name }

// repeats returns the numbers of untimed and timed runs. A short job is noisy,
// and takes more runs to warm a JVM.
func (b *bench) repeats(w workload) (warmUps, timed int) {
	if w.data == "" {
		return 10, 10 * b.runs
	}
	return 1, b.runs
}

func (b *bench) job(w workload) string {
	if w.builtin != "" {
		return w.builtin
	}
	return b.program(w.name)
}

func (b *bench) input(w workload) string {
	if w.data == "" {
		return filepath.Join(b.root, "examples", "weather.txt")
	}
	return filepath.Join(b.dataDir, fmt.Sprintf("%s-%dMB-seed%d.txt", w.data, b.sizeMB, b.seed))
}

// generate makes w's input unless it is there already.
func (b *bench) generate(ctx context.Context, w workload) error {
	if _, err := os.Stat(b.input(w)); err == nil || w.data == "" {
		return err
	}
	log.Print("making ", b.input(w))
	file, err := os.Create(filepath.Join(b.scratch, "unfinished-input"))
	if err != nil {
		return err
	}
	gen := b.command(ctx, b.program("gen"), w.data, fmt.Sprint(b.sizeMB), fmt.Sprint(b.seed))
	gen.Stdout = file
	if err := errors.Join(execute(gen), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), b.input(w))
}
