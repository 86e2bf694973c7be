package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// kinds returns the kind of each input.
func (w workload) kinds() []string {
	if w.second == "" {
		return []string{w.data}
	}
	return []string{w.data, w.second}
}

// inputs returns the local path of each input.
func (b *bench) inputs(w workload) (paths []string) {
	if w.data == tenLines {
		return []string{filepath.Join(b.root, "examples", "weather.txt")}
	}
	for _, kind := range w.kinds() {
		paths = append(paths, filepath.Join(b.dataDir, fmt.Sprintf("%s-%dMB-seed%d.txt%s", kind, w.sizeMB, b.seed, w.packing)))
	}
	return paths
}

// generateAll makes the inputs that are not there yet.
func (b *bench) generateAll(ctx context.Context, plan []pairing) error {
	making, ctx := errgroup.WithContext(ctx)
	making.SetLimit(runtime.NumCPU())
	begun := map[string]bool{}
	for _, p := range plan {
		for i, path := range b.inputs(p.workload) {
			if _, err := os.Stat(path); err != nil && !begun[path] {
				begun[path] = true
				making.Go(func() error { return b.generate(ctx, p.workload, p.kinds()[i], path) })
			}
		}
	}
	return making.Wait()
}

func (b *bench) generate(ctx context.Context, w workload, kind, path string) error {
	log.Print("making ", path)
	gen := b.command(ctx, b.program("gen"), kind, fmt.Sprint(w.sizeMB), fmt.Sprint(b.seed))
	lines, err := gen.StdoutPipe()
	if err != nil {
		return err
	}
	wait, err := begin(gen)
	if err != nil {
		return err
	}
	unfinished := filepath.Join(b.scratch, filepath.Base(path))
	if err := errors.Join(packings[w.packing](ctx, unfinished, lines), lines.Close(), wait()); err != nil {
		return err
	}
	return os.Rename(unfinished, path)
}

// cache reads a file, or those of a folder, into the page cache.
func cache(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if err := copyFile(io.Discard, path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil // a node has deleted an old block
	})
}

func copyFile(to io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// The wrappers keep both sides from copying in their own way, in small pieces.
	_, err = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{file}, copyBuffer)
	return err
}

// copyBuffer serves one copy at a time.
var copyBuffer = make([]byte, 256<<10)
