package client

import (
	"context"
	"fmt"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/job/jobinput"
	"github.com/mrmesh/mrnode/internal/s3/s3job"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// MeshPrefix marks a job's path as one in the mesh.
const MeshPrefix = string(jobinput.Mesh)

// IsMeshPath reports whether a job's path has [MeshPrefix].
func IsMeshPath(path string) bool { return jobinput.PlaceOf(path) == jobinput.Mesh }

func isLocal(file catalog.File) bool { return jobinput.PlaceOf(file.Path) == jobinput.Local }

// meshPatterns returns the searches that the leader has to carry out.
func meshPatterns(searches []jobinput.Search) (patterns [][]string) {
	for _, search := range searches {
		if search.Place == jobinput.Mesh {
			patterns = append(patterns, search.Patterns)
		}
	}
	return patterns
}

// gatherInputs adds the job's files, given the leader's answers to meshPatterns. Those get MeshPrefix.
func gatherInputs(ctx context.Context, submit *tracker.Submit, searches []jobinput.Search, stored [][]catalog.File) error {
	return jobinput.Gather(submit, searches, func(search jobinput.Search) (files []catalog.File, err error) {
		switch search.Place {
		case jobinput.S3:
			return s3job.Service{}.Find(ctx, submit.Spec, search)
		case jobinput.Mesh:
			files, stored = stored[0], stored[1:]
			for i := range files {
				files[i].Path = MeshPrefix + files[i].Path
			}
			return files, nil
		}
		if files, err = jobinput.FindLocal(search); wire.KindOf(err) == wire.NotFound {
			err = fmt.Errorf("%w; a path is local unless it starts with %s or %s", err, jobinput.Mesh, jobinput.S3)
		}
		return files, err
	})
}
