package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
)

type workload struct {
	name string
	// data is a kind that bench/gen makes, or empty for the ten lines of the
	// examples. packing is a key of packings.
	data, packing string
	// second is the kind of a second input. Both are then named after their kinds.
	second string
	// builtin names a job of mrnode. If it is empty, the job is the one in
	// bench/jobs or examples that has the name of program, or else of the workload.
	builtin, program string
	// scripts, if not nil, make it a streaming job instead.
	scripts *scripts
	// param is a NAME=VALUE for the job, if it takes one.
	param string
	// rivals are those that rivals/run.sh can run it on.
	rivals []string
	// ordered says that the order of the output's lines counts, and opaque that
	// its bytes depend on how it is divided into parts, so that none are compared.
	ordered, opaque bool
}

var allRivals, onlyDuckDB = []string{"duckdb", "spark"}, []string{"duckdb"}

var coreWorkloads = []workload{
	{name: "maxtemp", data: "weather", builtin: "maxtemp", rivals: allRivals},
	{name: "wordcount", data: "text", builtin: "wordcount", rivals: allRivals},
	{name: "sort", data: "records", builtin: "sort", rivals: allRivals, ordered: true},
	{name: "aggregate", data: "visits", rivals: allRivals},
	{name: "invert", data: "visits", rivals: allRivals},
	{name: "tiny", builtin: "maxtemp", rivals: allRivals},
}

var formatWorkloads = []workload{
	{name: "csv", data: "csv", program: "formats", param: "read=csv", rivals: onlyDuckDB},
	{name: "quoted-csv", data: "quoted-csv", program: "formats", param: "read=csv", rivals: onlyDuckDB},
	{name: "jsonl", data: "jsonl", program: "formats", param: "read=jsonl", rivals: onlyDuckDB},
	reading("lines", "lines", ""),
	reading("delimited", "delimited", ""),
	reading("keyvalues", "keyvalues", ""),
	reading("permap", "permap", ""),
	reading("fixed", "fixed", ""),
	reading("own", "own", ""),
	reading("small-files", "lines", ".files"),
	reading("whole-files", "whole", ".files"),
	reading("gzip", "lines", ".gz"),
	reading("zstd", "lines", ".zst"),
	reading("bzip2", "lines", ".bz2"),
	reading("utf16", "lines", ".utf16"),
	saving("text", false),
	saving("csv", true),
	saving("jsonl", false),
	saving("own", false),
	saving("gzip", true),
	saving("zstd", true),
}

func reading(name, format, packing string) workload {
	return workload{name: name, data: "records", packing: packing, program: "formats", param: "read=" + format}
}

func saving(format string, opaque bool) workload {
	return workload{name: "save-" + format, data: "visits", program: "formats", param: "save=" + format, ordered: true, opaque: opaque}
}

var exampleWorkloads = []workload{
	{name: "csvjoin", data: "orders", second: "customers", rivals: onlyDuckDB},
	{name: "topwords", data: "text", rivals: onlyDuckDB, ordered: true},
	{name: "join", data: "orders", second: "customers", opaque: true},
	{name: "index", data: "text"},
	{name: "visits", data: "hits"},
	{name: "pagerank", data: "links", param: "rounds=3", ordered: true},
}

var modelWorkloads = slices.Concat(
	modelRuns("key-", "string", "bytes", "int", "float", "time", "glued", "struct", "mixed"),
	modelRuns("by-", "join", "left-join", "full-join", "reduce", "combine", "values", "descending", "partition"),
)

func modelRuns(prefix string, runs ...string) (list []workload) {
	for _, run := range runs {
		list = append(list, workload{name: prefix + run, data: "visits", program: "model", param: "run=" + run})
	}
	return list
}

var workloads = slices.Concat(coreWorkloads, formatWorkloads, exampleWorkloads, modelWorkloads, streamingWorkloads)

// groups are further names that -workloads takes.
var groups = map[string][]workload{
	"core": coreWorkloads, "formats": formatWorkloads, "examples": exampleWorkloads, "model": modelWorkloads,
	"streaming": streamingWorkloads, "all": workloads,
}

func (w workload) runsOn(e engine) bool { return e.rival == "" || slices.Contains(w.rivals, e.rival) }

func (w workload) String() string { return w.name }

// repeats returns the numbers of untimed and timed runs. A short job is noisy,
// and takes more runs to warm a JVM.
func (b *bench) repeats(w workload) (warmUps, timed int) {
	if w.data == "" {
		return 10, 10 * b.runs
	}
	return 1, b.runs
}

// inputs returns w once for each of its inputs.
func (w workload) inputs() []workload {
	if w.second == "" {
		return []workload{w}
	}
	other := w
	other.data = w.second
	return []workload{w, other}
}

// run returns the arguments of mrnode that run w, given where each input is.
func (b *bench) run(w workload, locate func(workload) string, more ...string) []string {
	args := []string{"run", cmp.Or(w.builtin, b.program(cmp.Or(w.program, w.name)))}
	if w.scripts != nil {
		args = w.scripts.args()
	}
	if w.param != "" {
		args = append(args, "-p", w.param)
	}
	for _, in := range w.inputs() {
		name := ""
		if w.second != "" {
			name = in.data + "="
		}
		args = append(args, "-i", name+locate(in))
	}
	return append(args, more...)
}

func (b *bench) input(w workload) string {
	if w.data == "" {
		return filepath.Join(b.root, "examples", "weather.txt")
	}
	return filepath.Join(b.dataDir, fmt.Sprintf("%s-%dMB-seed%d.txt%s", w.data, b.sizeMB, b.seed, w.packing))
}

// generate makes w's input unless it is there already.
func (b *bench) generate(ctx context.Context, w workload) error {
	if _, err := os.Stat(b.input(w)); err == nil || w.data == "" {
		return err
	}
	log.Print("making ", b.input(w))
	gen := b.command(ctx, b.program("gen"), w.data, fmt.Sprint(b.sizeMB), fmt.Sprint(b.seed))
	lines, err := gen.StdoutPipe()
	if err != nil {
		return err
	}
	wait, err := begin(gen)
	if err != nil {
		return err
	}
	unfinished := filepath.Join(b.scratch, "unfinished-input")
	if err := errors.Join(packings[w.packing](ctx, unfinished, lines), lines.Close(), wait()); err != nil {
		return err
	}
	return os.Rename(unfinished, b.input(w))
}
