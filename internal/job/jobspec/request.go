// Package jobspec owns the step from what a user asks for to what a tracker is
// given, for embedded and mesh runs alike: the job's spec, and its input files,
// whether they lie on this machine, in a mesh or in S3.
package jobspec

import (
	"cmp"
	"io"
	"time"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// Request is a job as its user describes it. It is client.Job, which explains
// the fields; the compiler holds the two alike.
type Request struct {
	Program   string
	Inputs    []string
	Excludes  []string
	Output    string
	Overwrite bool
	Printed   bool

	Name      string
	Params    map[string]string
	Delimiter string
	Now       time.Time

	Reducers, Replicas, Slots, SkipBad int
	SplitSize, Memory                  int64
	Timeout, TaskTimeout               time.Duration

	Profile bool
	Log     io.Writer
}

// Draft has describe ask the job's program for its plan. It returns the spec of
// a new job, less its program and output, and the searches for its input files.
func (r Request) Draft(describe func(plan.Config) (plan.Plan, error)) (tracker.Spec, []Search, error) {
	spec := tracker.Spec{
		ID: wire.NewJobID(), Name: r.Name, Overwrite: r.Overwrite, Replicas: r.Replicas, Profile: r.Profile,
		Config: plan.Config{
			Params: r.Params, Now: cmp.Or(r.Now, time.Now()).UnixNano(), Delimiter: r.Delimiter, SkipBad: r.SkipBad, Printed: r.Printed,
		},
		Reducers: r.Reducers, SplitSize: r.SplitSize, Slots: r.Slots, Memory: r.Memory, Timeout: r.Timeout, TaskTimeout: r.TaskTimeout,
	}
	described, err := describe(spec.Config)
	if err != nil {
		return spec, nil, err
	}
	if err := spec.Adopt(described); err != nil {
		return spec, nil, err
	}
	searches, err := searchesFor(spec.Plan, r.Inputs, r.Excludes)
	return spec, searches, err
}
