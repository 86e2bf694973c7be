package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/executor"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/node/blocks"
)

// fetchSideFiles copies a job's side files into its folder, unless an earlier
// attempt has. They are not synced, and a restart removes them.
func (r *Runner) fetchSideFiles(ctx context.Context, a *tracker.Assignment) (map[string][]engine.SideFile, error) {
	side := map[string][]engine.SideFile{}
	for name, files := range a.Side {
		for i, file := range files {
			path := filepath.Join(r.files.JobDir(a.Job), fmt.Sprintf("side-%x-%d", xxh3.HashString(name), i))
			_, err, _ := r.sideFetches.Do(path, func() (any, error) { return nil, r.fetchSideFile(ctx, a, file, path) })
			if err != nil {
				return nil, &executor.Failure{Cause: tracker.Interrupted, Err: fmt.Errorf("fetch %s: %w", file.Path, err)}
			}
			side[name] = append(side[name], engine.SideFile{Name: file.Path, Path: path})
		}
	}
	return side, nil
}

func (r *Runner) fetchSideFile(ctx context.Context, a *tracker.Assignment, file catalog.File, path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	partial, err := os.Create(path + ".partial")
	if err != nil {
		return err
	}
	if err := errors.Join(copyFile(ctx, r.config.Blocks, a, file, partial), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

// copyFile writes all of one of an assignment's files to w.
func copyFile(ctx context.Context, store *blocks.Store, a *tracker.Assignment, file catalog.File, w io.Writer) error {
	for _, extent := range file.Extents {
		if err := store.Read(ctx, a.Block(extent.Block), extent.Offset, extent.Length, w); err != nil {
			return err
		}
	}
	return nil
}
