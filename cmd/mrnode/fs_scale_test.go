package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/devmesh"
)

var manyFiles = flag.Int("files", 1_000_000, "how many files BenchmarkManyFiles stores")

// scaleMesh is a mesh of real nodes, and a stopwatch whose readings become a benchmark's results.
type scaleMesh struct {
	*testing.B
	*devmesh.Mesh
}

func startScaleMesh(b *testing.B, nodes int) scaleMesh {
	mesh, err := devmesh.Start(b.Context(), devmesh.Config{Executable: mrnodePath, Nodes: nodes})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = mesh.Close() }) // its folder is temporary
	return scaleMesh{b, mesh}
}

func (m scaleMesh) time(step string, run func() error) {
	start := time.Now()
	if err := run(); err != nil {
		m.Fatalf("%s: %v", step, err)
	}
	m.ReportMetric(time.Since(start).Seconds(), step+"-s")
}

func (m scaleMesh) command(args ...string) func() error {
	return func() error {
		cmd := exec.CommandContext(m.Context(), mrnodePath, args...)
		cmd.Env = append(os.Environ(), "MRNODE_TOKEN=", "MRNODE_PEER="+m.Peers()[0], "MRNODE_TOKEN_FILE="+m.TokenFile())
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		return nil
	}
}

func (m scaleMesh) reportMemory(name string, node *devmesh.Node) {
	out, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(node.Pid())).Output()
	kib, parseErr := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	if err != nil || parseErr != nil {
		m.Fatalf("ps printed %q: %v", out, err)
	}
	m.ReportMetric(kib/1024, name+"-MiB")
}

// BenchmarkSmallFiles puts 10,000 files of 4 KB on three nodes, puts them again, and gets them.
func BenchmarkSmallFiles(b *testing.B) {
	m, dir := startScaleMesh(b, 3), b.TempDir()
	for i := range 10_000 {
		if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), fmt.Appendf(nil, "%03999d\n", i), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	for i := 0; b.Loop(); i++ {
		dest := fmt.Sprint("/small/", i)
		m.time("put", m.command("fs", "put", dir, dest))
		m.time("put-again", m.command("fs", "put", dir, dest))
		m.time("get", m.command("fs", "get", dest, b.TempDir()))
	}
}

// BenchmarkManyFiles stores a million files on a node in ten puts, and works with them.
func BenchmarkManyFiles(b *testing.B) {
	for b.Loop() {
		m := startScaleMesh(b, 1)
		node := m.Nodes()[0]
		m.time("put", func() error { return m.putMany(*manyFiles) })
		m.reportMemory("after-put", node)
		m.time("ls", m.command("fs", "ls", "/data/0/000"))
		m.time("du", m.command("fs", "du", "/"))
		m.time("glob", m.command("fs", "ls", "/**/file-007.txt"))
		m.time("mv", m.command("fs", "mv", "/data", "/moved"))
		time.Sleep(3 * time.Second) // in which the node takes a snapshot, if it wants one
		node.Kill()
		m.time("restart", func() error {
			if err := node.Restart(b.Context()); err != nil {
				return err
			}
			return m.command("fs", "ls", "/moved/0/000")()
		})
		m.reportMemory("after-restart", node)
		m.time("rm-glob", m.command("fs", "rm", "/moved/**/*.txt"))
		m.time("trash-empty", m.command("fs", "trash", "empty"))
	}
}

func (m scaleMesh) putMany(files int) error {
	mesh, err := m.Dial(m.Context())
	if err != nil {
		return err
	}
	defer mesh.Close()
	const line = "a small file\n"
	open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(line)), nil }
	sources := make([]client.Source, files/10)
	for i := range sources {
		sources[i] = client.Source{Path: fmt.Sprintf("%03d/file-%03d.txt", i/1000, i%1000), Size: int64(len(line)), Open: open}
	}
	for i := range 10 {
		if _, err := mesh.PutSources(m.Context(), sources, fmt.Sprint("/data/", i), client.PutOptions{}); err != nil {
			return err
		}
	}
	return nil
}
