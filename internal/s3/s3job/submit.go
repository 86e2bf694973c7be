// Package s3job owns what S3 means for a job, on a mesh or embedded: its inputs
// and claim at submission, its attempts' reads and uploads, and the leader's
// duty to publish or clear its output. Job programs do not link it.
package s3job

import (
	"context"
	"io"
	"time"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/job/jobspec"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/s3/s3store"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// unclaimPatience is how long a submission that failed may take to free its prefix.
const unclaimPatience = 5 * time.Second

// Service is S3 as this process's environment describes it. It looks at that
// only once a job has a path there. It is an embedded.S3.
type Service struct{}

// Find carries out a search, and pins each object to its present state.
func (Service) Find(ctx context.Context, spec tracker.Spec, search jobspec.Search) (_ []catalog.File, passed string, _ error) {
	store, err := s3store.Default()
	if err != nil {
		return nil, "", err
	}
	objects, passed, err := store.Find(ctx, search.Patterns, search.Excludes)
	if err != nil {
		return nil, "", err
	}
	files := make([]catalog.File, len(objects))
	return files, passed, s3store.Each(ctx, len(objects), func(ctx context.Context, i int) error {
		object := objects[i]
		if object.ETag == "" {
			return wire.Errorf(wire.Failed, "the server gives %s no ETag, so a change to it would go unnoticed", object.URL)
		}
		files[i] = catalog.File{Path: object.URL, Size: object.Size, ETag: object.ETag}
		return jobspec.MarkWhole(spec, &files[i], func() (io.ReadCloser, error) {
			return store.Open(ctx, object, 0, min(object.Size, plan.HeadSize)), nil
		})
	})
}

// SetOutput makes url the job's output, if it may become that. It writes nothing.
func (Service) SetOutput(ctx context.Context, spec *tracker.Spec, url string) (err error) {
	if spec.S3Output, err = s3store.CleanOutput(url); err != nil {
		return err
	}
	output, err := openOutput(spec.S3Output, spec.ID, spec.Overwrite)
	if err != nil {
		return err
	}
	return output.Check(ctx)
}

// Submit claims the job's S3Output, if it has one, and calls submit. From then on the claim is the leader's care.
func (Service) Submit(ctx context.Context, spec tracker.Spec, submit func() error) error {
	if spec.S3Output == "" {
		return submit()
	}
	output, err := openOutput(spec.S3Output, spec.ID, spec.Overwrite)
	if err != nil {
		return err
	}
	if err = output.Claim(ctx); err == nil {
		// Whether a submission that went unanswered has arrived is not known, so its claim is left to expire.
		if err = submit(); ctx.Err() == nil && wire.KindOf(err) == wire.Unavailable {
			return err
		}
	}
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), unclaimPatience)
		defer cancel()
		_ = output.Unclaim(ctx) // or else it expires
	}
	return err
}

func openOutput(url, job string, overwrite bool) (*s3store.Output, error) {
	store, err := s3store.Default()
	return &s3store.Output{Store: store, URL: url, Job: job, Overwrite: overwrite}, err
}
