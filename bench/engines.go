package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/mrmesh/mrnode/internal/devmesh"
)

const (
	clusterSize = 3
	rivalRunner = "bench/rivals/run.sh"
)

type measurer func(context.Context, *bench, workload) (result, error)

type engine struct {
	name, title string
	// rival is what install.sh must install, and empty for mrnode.
	rival string
	// versus names the engines of which this one's speed is reported as a multiple.
	versus  []string
	measure measurer
}

var engines = []engine{
	{name: "embedded", title: "mrnode, embedded", versus: []string{"duckdb", "spark", "pipeline"}, measure: embedded},
	{name: "mesh", title: "mrnode, three nodes", versus: []string{"spark-3"}, measure: onMesh(1)},
	{name: "mesh-replicated", title: "mrnode, three nodes, three output copies", versus: []string{"spark-3"}, measure: onMesh(3)},
	{name: "duckdb", title: "DuckDB", rival: "duckdb", measure: duckDB},
	{name: "spark", title: "warm Spark, local", rival: "spark", measure: onSpark(0)},
	{name: "spark-3", title: "warm Spark, three executors", rival: "spark", measure: onSpark(clusterSize)},
	{name: "pipeline", title: "the same commands around sort", rival: pipelineRival, measure: inPipeline},
}

func (e engine) String() string { return e.name }

func embedded(ctx context.Context, b *bench, w workload) (result, error) {
	return b.repeat(w, trial{
		reset: func() error { return os.RemoveAll(b.output()) },
		command: func() *exec.Cmd {
			return b.command(ctx, b.program("mrnode"), b.run(w, b.input, "-o", b.output())...)
		},
		read: b.readOutput,
	})
}

func duckDB(ctx context.Context, b *bench, w workload) (result, error) {
	args := []string{"duckdb", w.name, b.input(w), b.output()}
	for _, in := range w.inputs()[1:] {
		args = append(args, b.input(in))
	}
	return b.repeat(w, trial{
		reset:   func() error { return errors.Join(os.RemoveAll(b.output()), os.Mkdir(b.output(), 0o777)) },
		command: func() *exec.Cmd { return b.command(ctx, rivalRunner, args...) },
		read:    b.readOutput,
	})
}

// onMesh starts a mesh for each workload, so that no node runs while a rival is timed.
func onMesh(outputCopies int) measurer {
	return func(ctx context.Context, b *bench, w workload) (_ result, err error) {
		dir := filepath.Join(b.scratch, "mesh")
		mesh, err := devmesh.Start(ctx, devmesh.Config{
			Executable: b.program("mrnode"), Nodes: clusterSize, Dir: dir, Args: []string{"--slots", "1"},
		})
		if err != nil {
			return result{}, err
		}
		defer func() { err = errors.Join(err, mesh.Close(), os.RemoveAll(dir)) }()
		return b.runOnMesh(ctx, mesh, w, outputCopies)
	}
}

func (b *bench) runOnMesh(ctx context.Context, mesh *devmesh.Mesh, w workload, outputCopies int) (result, error) {
	client := func(args ...string) *exec.Cmd {
		cmd := b.command(ctx, b.program("mrnode"), args...)
		cmd.Env = append(cmd.Env, "MRNODE_PEER="+strings.Join(mesh.Peers(), ","), "MRNODE_TOKEN_FILE="+mesh.TokenFile())
		return cmd
	}
	stored := func(in workload) string { return "mesh:/in/" + filepath.Base(b.input(in)) }
	for _, in := range w.inputs() {
		if err := execute(client("fs", "put", b.input(in), strings.TrimPrefix(stored(in), "mesh:"))); err != nil {
			return result{}, err
		}
	}
	written := false
	t := trial{
		reset: func() error {
			if !written {
				written = true
				return nil
			}
			return execute(client("fs", "rm", "-r", "/out"))
		},
		command: func() *exec.Cmd {
			return client(b.run(w, stored, "-o", "mesh:/out", "--replicas", fmt.Sprint(outputCopies))...)
		},
		read: func(sum *checksum) error {
			cat := client("fs", "cat", "/out")
			cat.Stdout = sum
			return execute(cat)
		},
	}
	for _, node := range mesh.Nodes() {
		t.servers = append(t.servers, node.Pid())
	}
	return b.repeat(w, t)
}

// onSpark keeps the better of Spark's two interfaces. No executors means local mode.
func onSpark(executors int) measurer {
	return func(ctx context.Context, b *bench, w workload) (result, error) {
		rdd, err := b.spark(ctx, w, "rdd", executors)
		if err != nil {
			return result{}, err
		}
		sql, err := b.spark(ctx, w, "sql", executors)
		switch {
		case err != nil:
			return result{}, err
		case rdd.checksum != sql.checksum:
			return result{}, fmt.Errorf("RDD gives checksum %s, but SQL gives %s", rdd.checksum, sql.checksum)
		case sql.wall() < rdd.wall():
			return sql, nil
		}
		return rdd, nil
	}
}

// spark lets the JVM time its own runs, so that its start is not counted.
func (b *bench) spark(ctx context.Context, w workload, api string, executors int) (r result, err error) {
	warmUps, timed := b.repeats(w)
	var printed strings.Builder
	cmd := b.command(ctx, rivalRunner, "spark", api, w.name, b.input(w), b.output(), fmt.Sprint(warmUps+timed), fmt.Sprint(executors))
	cmd.Stdout = &printed
	syscall.Sync()
	if err := execute(cmd); err != nil {
		return r, err
	}
	for line := range strings.Lines(printed.String()) {
		var s sample
		if _, err := fmt.Sscan(line, &s.wall, &s.cpu, &r.peakMemory); err != nil {
			return r, fmt.Errorf("unexpected line %q: %w", line, err)
		}
		r.samples = append(r.samples, s)
	}
	if len(r.samples) != warmUps+timed {
		return r, fmt.Errorf("%d runs were reported, not %d", len(r.samples), warmUps+timed)
	}
	r.samples = r.samples[warmUps:]
	r.checksum, err = checksumOf(w, b.readOutput)
	return r, err
}
