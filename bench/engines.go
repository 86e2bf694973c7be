package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

const (
	clusterSize = 3
	rivalRunner = "bench/rivals/run.sh"

	// The quick form has no JVM: one that had little to warm up on would flatter mrnode.
	quickEngines = "embedded,duckdb,unix,plain,read,mesh"
	fullEngines  = quickEngines + ",mesh-replicated,spark-3,spark,hadoop"
)

// A starter readies an engine for a workload. It returns a trial for each of the
// engine's ways to run it, of which the fastest counts.
type starter func(context.Context, *bench, workload) ([]trial, error)

type engine struct {
	name, title string
	rival       bool
	// install is what rivals/install.sh must install, if anything.
	install string
	// server names the standing processes that it needs, if any.
	server string
	takes  func(workload) bool
	start  starter
}

var engines = []engine{
	{name: "embedded", title: "mrnode", takes: runsLocally, start: embedded()},
	{name: "one-core", title: "mrnode, one core", takes: runsLocally, start: embedded("taskset", "-c", "0")},
	{name: "s3", title: "mrnode, S3", takes: isCore, start: onS3},
	{name: "mesh", title: "mrnode, 3 nodes", server: "mesh", takes: runsOnMesh, start: onMesh(1)},
	{name: "mesh-replicated", title: "mrnode, 3 nodes, 3 copies", server: "mesh", takes: writesToMesh, start: onMesh(3)},
	{name: "duckdb", title: "DuckDB", rival: true, install: "duckdb", takes: func(w workload) bool { return w.sql != "" }, start: duckDB},
	{name: "unix", title: "Unix tools", rival: true, takes: func(w workload) bool { return w.shell != "" }, start: unixTools},
	{name: "spark", title: "Spark, local", rival: true, install: "spark", server: "spark", takes: isCore, start: onSpark(0)},
	{name: "spark-3", title: "Spark, 3 executors", rival: true, install: "spark", server: "spark-3", takes: isCore, start: onSpark(clusterSize)},
	{name: "hadoop", title: "Hadoop, local", rival: true, install: "spark", takes: isCore, start: hadoop},
	{name: "plain", title: "Plain Go, one thread", rival: true, takes: isCore, start: plainGo},
	{name: "read", title: "Reading alone", rival: true, takes: isCore, start: readAlone},
	{name: "s3-read", title: "Reading S3 alone", rival: true, takes: isCore, start: readS3Alone},
}

func (e engine) String() string { return e.name }

// serverFor is the same for measurements that can share their standing processes.
// A JVM is at its best with code compiled for one workload alone.
func (e engine) serverFor(w workload) string {
	if e.server != "" && e.rival {
		return e.server + ", " + w.name
	}
	return e.server
}

func isCore(w workload) bool       { return w.core }
func runsLocally(w workload) bool  { return !w.onlyMesh }
func runsOnMesh(w workload) bool   { return !w.onlyLocal }
func writesToMesh(w workload) bool { return !w.onlyLocal && !w.mentions("{local-out}") }

func (w workload) mentions(placeholder string) bool {
	return slices.ContainsFunc(w.args, func(arg string) bool { return strings.Contains(arg, placeholder) })
}

// args fills in the arguments for mrnode.
func (b *bench) args(w workload, inputs []string, output string) (args []string) {
	paths := strings.NewReplacer("{in}", inputs[0], "{second}", inputs[len(inputs)-1], "{out}", output,
		"{local-in}", b.inputs(w)[0], "{local-out}", b.output(), "{program}", b.program(w.program))
	for _, arg := range w.args {
		args = append(args, paths.Replace(arg))
	}
	return args
}

func (b *bench) removeOutput(context.Context) error { return os.RemoveAll(b.output()) }

func (b *bench) emptyOutput(ctx context.Context) error {
	return errors.Join(b.removeOutput(ctx), os.Mkdir(b.output(), 0o777))
}

// local is a command that writes parts into the local output.
func (b *bench) local(reset func(context.Context) error, line ...string) []trial {
	command := func(ctx context.Context) *exec.Cmd { return b.command(ctx, line[0], line[1:]...) }
	return []trial{{reset: reset, begin: process(command), read: b.readOutput}}
}

func embedded(wrapper ...string) starter {
	return func(_ context.Context, b *bench, w workload) ([]trial, error) {
		line := slices.Concat(wrapper, []string{b.program("mrnode")}, b.args(w, b.inputs(w), b.output()))
		if b.contention != "" {
			line = append(line, "--slots", contentionSlots)
		}
		return b.local(b.removeOutput, line...), nil
	}
}

func duckDB(_ context.Context, b *bench, w workload) ([]trial, error) {
	inputs, escape := b.inputs(w), strings.NewReplacer("'", "''").Replace
	script := fmt.Sprintf(`SET autoinstall_known_extensions=false; SET enable_progress_bar=false;
		SET temp_directory='{scratch}/duckdb'; SET preserve_insertion_order=%t;
		COPY (%s) TO '{out}/part-0' (%s)`, w.ordered, w.sql, cmp.Or(w.copyOptions, tabbed))
	paths := strings.NewReplacer("{in}", escape(inputs[0]), "{second}", escape(inputs[len(inputs)-1]),
		"{out}", escape(b.output()), "{scratch}", escape(b.scratch))
	return b.local(b.emptyOutput, rivalRunner, "duckdb", paths.Replace(script)), nil
}

// unixTools get few variables, as in a job, so that none like PYTHONUNBUFFERED slows only this side.
func unixTools(_ context.Context, b *bench, w workload) ([]trial, error) {
	line := []string{"env", "-i", "TMPDIR=" + b.scratch, "IN=" + b.inputs(w)[0], "OUT=" + b.output()}
	for _, name := range []string{"PATH", "HOME", "LANG", "LC_ALL"} {
		line = append(line, name+"="+os.Getenv(name))
	}
	return b.local(b.emptyOutput, append(line, "bash", "-o", "pipefail", "-c", w.shell+` > "$OUT/part-0"`)...), nil
}

func hadoop(_ context.Context, b *bench, w workload) ([]trial, error) {
	trials := b.local(b.removeOutput, rivalRunner, "hadoop", w.name, b.inputs(w)[0], b.output())
	trials[0].slowStart = true
	return trials, nil
}

func plainGo(_ context.Context, b *bench, w workload) ([]trial, error) {
	return b.local(b.emptyOutput, b.program("plain"), w.name, b.inputs(w)[0], b.output()+"/part-0"), nil
}

func readAlone(_ context.Context, b *bench, w workload) ([]trial, error) {
	trials := b.local(b.removeOutput, "dd", "bs=256k", "if="+b.inputs(w)[0], "of="+os.DevNull)
	trials[0].read = nil
	return trials, nil
}

// printed reads what a command prints as the output.
func printed(command func(context.Context) *exec.Cmd) func(context.Context, io.Writer) error {
	return func(ctx context.Context, to io.Writer) error {
		cmd := command(ctx)
		cmd.Stdout = to
		return execute(cmd)
	}
}
