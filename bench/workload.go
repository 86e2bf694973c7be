package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/plan"
)

// tenLines stands for examples/weather.txt, whatever the size.
const tenLines = "ten lines"

type workload struct {
	name string
	// data and second are the inputs, as kinds that bench/gen makes. packing is a key of packings.
	data, second, packing string
	sizeMB                int

	// args are mrnode's. In them {in}, {second} and {out} stand for paths where
	// the engine keeps its files, and {local-in} and {local-out} for local ones.
	args []string
	// program is the package for whose executable {program} stands.
	program string
	// onlyLocal and onlyMesh say where args can run.
	onlyLocal, onlyMesh bool

	// sql is the same job for DuckDB, and shell for Unix tools, from the file $IN to standard output.
	sql, shell string
	// copyOptions, if DuckDB is not to write plain text, say how.
	copyOptions string
	// saved is how the output is compressed.
	saved plan.Encoding
	// core says that Spark, Hadoop and bench/plain have a job of this name.
	core bool
	// ordered says that the order of the output's lines counts, and opaque that
	// its bytes depend on how it is divided into parts, so that none are compared.
	ordered, opaque bool

	// overDuckDB and overSpark are targets, in times as fast. Without the first, it is 1.
	overDuckDB, overSpark float64
	// streaming has CPU time judged, not wall time.
	streaming bool
	// maxPeakMiB is a target, unless it is 0.
	maxPeakMiB int64
}

type group struct {
	name      string
	workloads []workload
}

func (w workload) String() string { return w.name }
func (g group) String() string    { return g.name }

func allWorkloads() (all []workload) {
	for _, g := range groups {
		all = append(all, g.workloads...)
	}
	return all
}

// on names a job and gives it an input.
func (w workload) on(name, data string) workload {
	w.name, w.data = name, data
	return w
}

// with adds flags for mrnode.
func (w workload) with(flags ...string) workload {
	w.args = slices.Concat(w.args, flags)
	return w
}

func (w workload) beside(sql, shell string) workload {
	w.sql, w.shell = sql, shell
	return w
}

func (w workload) but(change func(*workload)) workload {
	change(&w)
	return w
}

func ordered(w *workload) { w.ordered = true }
func opaque(w *workload)  { w.opaque = true }

func builtin(name string) workload {
	return workload{args: []string{"run", name, "-i", "{in}", "-o", "{out}"}}
}

func program(pkg string) workload {
	w := builtin("{program}")
	w.program = pkg
	return w
}

func core(name string, w workload, overSpark float64) workload {
	w.name, w.core, w.overDuckDB, w.overSpark = name, true, 2, overSpark
	return w
}

// obvious replaces w's job by one that parses with strings and strconv.
func obvious(w workload) workload {
	job := program("bench/jobs/obvious").with("-p", "run="+w.name)
	w.name, w.args, w.program, w.overDuckDB = "obvious-"+w.name, job.args, job.program, 1.5
	return w
}

func withReducers(w workload, n int) workload {
	return w.on(fmt.Sprintf("%s-%d", w.name, n), w.data).with("--reducers", fmt.Sprint(n))
}

func grep(name, pattern, condition, flags string) workload {
	return builtin("grep").on(name, "text").with("-p", "pattern="+pattern).
		beside("SELECT l FROM "+lines+" WHERE "+condition, "LC_ALL=C grep "+flags+` "$IN"`)
}

func reading(name, format, data string) workload {
	return program("bench/jobs/formats").on(name, data).with("-p", "read="+format)
}

// unpacking adds up the lengths of lines, which the shell command prints.
func unpacking(name, packing, sql, shell string) workload {
	w := reading(name, "lines", "records").beside(sql, shell+` | wc -lc | awk '{ printf "%.0f\n", $2 - $1 }'`)
	w.packing = packing
	return w
}

func saving(format, copyOptions string) workload {
	w := program("bench/jobs/formats").on("save-"+format, "visits").with("-p", "save="+format).but(ordered)
	w.sql, w.copyOptions = `SELECT ip "IP", url "URL", day "Day", cents "Cents" FROM `+visits, copyOptions
	return w
}

func compressing(encoding plan.Encoding) workload {
	w := saving(string(encoding), tabbed+", COMPRESSION "+string(encoding))
	w.saved = encoding
	return w
}

// model runs the job that has the rest of the name after its first hyphen.
func model(name, sql string) workload {
	_, job, _ := strings.Cut(name, "-")
	return program("bench/jobs/model").on(name, "visits").with("-p", "run="+job).beside(sql, "")
}

func joining(name, pkg string) workload {
	return workload{
		name: name, data: "orders", second: "customers", program: pkg,
		args: []string{"run", "{program}", "-i", "orders={in}", "-i", "customers={second}", "-o", "{out}"},
	}
}

func stream(name, data, mapper, reducer string) workload {
	return workload{
		name: name, data: data, streaming: true, shell: mapper + ` < "$IN" | LC_ALL=C sort | ` + reducer,
		args: []string{"stream", "--mapper", mapper, "--reducer", reducer, "--reducers", "auto", "-i", "{in}", "-o", "{out}"},
	}
}

// viaHadoop gives a streaming job as Hadoop's command line.
func viaHadoop(name string, w workload, flags ...string) workload {
	w.name, w.onlyLocal = name, true
	w.args = slices.Concat([]string{"hadoop", "streaming", "-fs", "local"}, flags, []string{"-input", "{in}", "-output", "{out}", "-numReduceTasks", "2"})
	return w
}

func fileCommand(name string, args ...string) workload {
	return workload{name: name, data: "records", args: args, onlyMesh: true, shell: `cat "$IN"`, ordered: true}
}
