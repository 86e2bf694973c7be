package client

import (
	"context"
	"fmt"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/job/jobspec"
	"github.com/mrmesh/mrnode/internal/s3/s3job"
	"github.com/mrmesh/mrnode/internal/tracker"
)

func isLocal(file catalog.File) bool { return jobspec.PlaceOf(file.Path) == jobspec.Local }

// meshPatterns returns the searches that the leader has to carry out.
func meshPatterns(searches []jobspec.Search) (patterns [][]string) {
	for _, search := range searches {
		if search.Place == jobspec.Mesh {
			patterns = append(patterns, search.Patterns)
		}
	}
	return patterns
}

// gatherInputs adds the job's files, given the leader's answers to meshPatterns. Those get the mesh's prefix.
func gatherInputs(ctx context.Context, submit *tracker.Submit, searches []jobspec.Search, stored []api.Matched) (Outline, error) {
	return jobspec.Gather(submit, searches, func(search jobspec.Search) (files []catalog.File, passed string, err error) {
		switch search.Place {
		case jobspec.S3:
			return s3job.Service{}.Find(ctx, submit.Spec, search)
		case jobspec.Mesh:
			files, passed, stored = stored[0].Files, stored[0].Passed, stored[1:]
			for i := range files {
				files[i].Path = string(jobspec.Mesh) + files[i].Path
			}
			if passed != "" {
				passed = string(jobspec.Mesh) + passed
			}
			return files, passed, nil
		}
		if files, passed, err = jobspec.FindLocal(search); wire.KindOf(err) == wire.NotFound {
			err = fmt.Errorf("%w; a path is local unless it starts with %s or %s", err, jobspec.Mesh, jobspec.S3)
		}
		return files, passed, err
	})
}
