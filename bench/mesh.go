package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/internal/devmesh"
)

const (
	// leftoverSlack is too little for its deletion to disturb a run.
	leftoverSlack = 64 << 10
	heldBlocks    = "blocks/held" // in a data directory
)

// standingMesh serves one workload after another, and holds only the input of the latest.
type standingMesh struct {
	*devmesh.Mesh
	bench     *bench
	dir       string
	loaded    []string // local paths
	hasOutput bool
}

func onMesh(outputCopies int) starter {
	return func(ctx context.Context, b *bench, w workload) ([]trial, error) {
		if b.mesh == nil {
			if err := b.startMesh(ctx); err != nil {
				return nil, err
			}
		}
		m := b.mesh
		stored, err := m.load(ctx, b.inputs(w))
		if err != nil {
			return nil, err
		}
		args := b.args(w, stored, "mesh:/out")
		t := trial{reset: b.emptyOutput, read: b.readOutput}
		if writesToMesh(w) {
			args = append(args, "--replicas", fmt.Sprint(outputCopies))
			t.reset = func(ctx context.Context) error {
				defer func() { m.hasOutput = true }()
				return m.removeOutput(ctx)
			}
			t.read = printed(func(ctx context.Context) *exec.Cmd { return m.client(ctx, "fs", "cat", "/out") })
		}
		t.begin = process(func(ctx context.Context) *exec.Cmd { return m.client(ctx, args...) })
		for _, node := range m.Nodes() {
			t.servers = append(t.servers, node.Pid())
			if !w.mentions("{local-in}") {
				t.inputs = append(t.inputs, filepath.Join(node.DataDir, heldBlocks))
			}
		}
		return []trial{t}, nil
	}
}

func (b *bench) startMesh(ctx context.Context) error {
	slots, dir := "1", filepath.Join(b.scratch, "mesh")
	if b.contention != "" {
		slots = contentionSlots
	}
	mesh, err := devmesh.Start(ctx, devmesh.Config{
		Executable: b.program("mrnode"), Nodes: clusterSize, Dir: dir, Args: []string{"--slots", slots},
		Env: func(string) []string { return []string{"TMPDIR=" + b.scratch} },
	})
	if err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	b.mesh = &standingMesh{Mesh: mesh, bench: b, dir: dir}
	return nil
}

func (m *standingMesh) close() error { return errors.Join(m.Close(), os.RemoveAll(m.dir)) }

func (m *standingMesh) client(ctx context.Context, args ...string) *exec.Cmd {
	cmd := m.bench.command(ctx, m.bench.program("mrnode"), args...)
	cmd.Env = append(cmd.Env, "MRNODE_PEER="+strings.Join(m.Peers(), ","), "MRNODE_TOKEN_FILE="+m.TokenFile())
	return cmd
}

// load leaves the inputs in the mesh and nothing else, and returns their paths there.
func (m *standingMesh) load(ctx context.Context, inputs []string) (stored []string, err error) {
	for _, path := range inputs {
		stored = append(stored, "mesh:/in/"+filepath.Base(path))
	}
	if err := m.removeOutput(ctx); err != nil || slices.Equal(inputs, m.loaded) {
		return stored, err
	}
	if m.loaded != nil {
		if err := m.remove(ctx, "/in"); err != nil {
			return nil, err
		}
	}
	for i, path := range inputs {
		if err := execute(m.client(ctx, "fs", "put", path, stored[i])); err != nil {
			return nil, err
		}
	}
	m.loaded = inputs
	return stored, nil
}

func (m *standingMesh) removeOutput(ctx context.Context) error {
	if !m.hasOutput {
		return nil
	}
	m.hasOutput = false
	return m.remove(ctx, "/out")
}

// remove returns once the nodes, which delete in the background, are rid of a
// folder's blocks and of all shuffle files.
func (m *standingMesh) remove(ctx context.Context, folder string) error {
	doomed, err := m.blockFiles(ctx, folder)
	if err != nil {
		return err
	}
	if err := execute(m.client(ctx, "fs", "rm", "-r", "--skip-trash", folder)); err != nil {
		return err
	}
	doomed = append(doomed, "jobs")
	for deadline := time.Now().Add(time.Minute); ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		left := m.bytesIn(doomed)
		if left <= leftoverSlack {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("a minute after %s was removed, the nodes still hold %d bytes of it or of shuffles", folder, left)
		}
	}
	return ctx.Err()
}

// blockFiles returns the paths, within a node's data directory, of a folder's blocks.
func (m *standingMesh) blockFiles(ctx context.Context, folder string) (paths []string, err error) {
	c, err := m.Dial(ctx)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	files, err := c.Stat(ctx, folder+"/**")
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		for _, block := range file.Blocks {
			paths = append(paths, filepath.Join(heldBlocks, block.ID))
		}
	}
	slices.Sort(paths)
	if paths = slices.Compact(paths); m.bytesIn(paths) == 0 {
		return nil, fmt.Errorf("no block of %s is where nodes are thought to keep them", folder)
	}
	return paths, nil
}

// bytesIn adds up files and folders in every node's data directory.
func (m *standingMesh) bytesIn(paths []string) (total int64) {
	add := func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil // files vanish during the walk
	}
	for _, node := range m.Nodes() {
		for _, path := range paths {
			_ = filepath.WalkDir(filepath.Join(node.DataDir, path), add)
		}
	}
	return total
}
