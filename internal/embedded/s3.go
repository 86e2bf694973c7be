package embedded

import (
	"context"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/driver"
	"github.com/mrmesh/mrnode/internal/executor"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/job/jobspec"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// S3 is s3job.Service, which is handed in so that job programs need not link it.
type S3 interface {
	Find(context.Context, tracker.Spec, jobspec.Search) (_ []catalog.File, passed string, _ error)
	SetOutput(ctx context.Context, spec *tracker.Spec, url string) error
	Submit(ctx context.Context, spec tracker.Spec, submit func() error) error
	Wrap(executor.Site) executor.Site
	Deliver(ctx context.Context, replica *driver.Replica, d *driver.Driver, confirm func(context.Context) error)
}

// noS3 is the S3 of a job program that is run by hand.
type noS3 struct{}

var errNoS3 = jobcli.Usagef("a job program cannot reach s3:// by itself; run it with `mrnode run PROGRAM`")

func (noS3) Find(context.Context, tracker.Spec, jobspec.Search) (_ []catalog.File, passed string, _ error) {
	return nil, "", errNoS3
}

func (noS3) SetOutput(context.Context, *tracker.Spec, string) error { return errNoS3 }

func (noS3) Submit(_ context.Context, _ tracker.Spec, submit func() error) error { return submit() }

func (noS3) Wrap(site executor.Site) executor.Site { return site }

func (noS3) Deliver(context.Context, *driver.Replica, *driver.Driver, func(context.Context) error) {}
