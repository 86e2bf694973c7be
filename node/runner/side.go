package runner

import (
	"context"
	"fmt"
	"io"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/executor"
	"github.com/mrmesh/mrnode/internal/job/sidefile"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/node/blocks"
)

// fetchSideFiles copies a job's side files from the mesh into its folder. Those in S3 are s3job's to fetch.
func (r *Runner) fetchSideFiles(ctx context.Context, a *tracker.Assignment) (side map[string][]engine.SideFile, err error) {
	side = map[string][]engine.SideFile{}
	for name, files := range a.Side {
		for i, file := range files {
			fetched := engine.SideFile{Name: file.Path}
			if file.ETag == "" {
				fetched.Path, err = sidefile.Fetch(r.files.JobDir(a.Job), name, i, func(w io.Writer) error { return copyFile(ctx, r.config.Blocks, a, file, w) })
			}
			if err != nil {
				return nil, &executor.Failure{Cause: tracker.Interrupted, Err: fmt.Errorf("fetch %s: %w", file.Path, err)}
			}
			side[name] = append(side[name], fetched)
		}
	}
	return side, nil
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
