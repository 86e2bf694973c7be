package embedded

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/executor"
	"github.com/mrmesh/mrnode/internal/job/inputs"
	"github.com/mrmesh/mrnode/internal/job/jobspec"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/internal/worker"
)

// findInputs lists the files of each of the job's inputs.
func findInputs(ctx context.Context, s3 S3, spec tracker.Spec, searches []jobspec.Search) (tracker.Submit, tracker.Outline, error) {
	submit := tracker.Submit{Spec: spec}
	outline, err := jobspec.Gather(&submit, searches, func(search jobspec.Search) ([]catalog.File, string, error) {
		if search.Place == jobspec.S3 {
			return s3.Find(ctx, spec, search)
		}
		files, passed, err := jobspec.FindLocal(search)
		for i := 0; err == nil && i < len(files); i++ {
			err = jobspec.MarkWhole(spec, &files[i], func() (io.ReadCloser, error) { return os.Open(files[i].Path) })
		}
		return files, passed, err
	})
	return submit, outline, err
}

// sideChecker makes sure that every worker read the same side files, as they are read in place.
type sideChecker struct{ executor.Site }

// KeepPart is late enough, since all other work is done for some part.
func (s sideChecker) KeepPart(ctx context.Context, a *tracker.Assignment, order *worker.Order, reply worker.Reply) (*tracker.Part, error) {
	for _, files := range a.Side {
		for _, file := range files {
			if file.ETag != "" {
				continue
			}
			if now, err := inputs.Local.Stat(file.Path); err != nil || now.Size != file.Size || now.Modified != file.Modified {
				return nil, &executor.Failure{Cause: tracker.JobError, Err: fmt.Errorf("%s changed while the job was reading it", file.Path)}
			}
		}
	}
	return s.Site.KeepPart(ctx, a, order, reply)
}
