package mr

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/wire"
)

// Job collects the steps, parameters and counters of one run of a plan function.
type Job struct {
	config   plan.Config
	params   []string // the names that were asked for
	counters map[string]*int64

	steps   []*step
	stages  []*stage
	inputs  []input
	outputs map[string]*step
	planned bool // the plan function has returned
}

// step is one call that made or consumed a collection.
type step struct {
	flow.Step
	types    string
	consumer *step
	saves    bool
}

type stage struct {
	plan.Stage
	run flow.Stage
}

// Now returns the time of submission, in UTC. Unlike [time.Now], it is the same
// in every attempt.
func (j *Job) Now() time.Time { return time.Unix(0, j.config.Now).UTC() }

// Fail ends the plan function, and with it the job. It does not return.
func (j *Job) Fail(err error) {
	if err == nil {
		err = errors.New("Job.Fail was called with a nil error")
	}
	panic(flow.Abort{Err: err})
}

func (j *Job) failf(format string, args ...any) { j.Fail(fmt.Errorf(format, args...)) }

// refusef fails the job for a fault in how it was run, not in its code.
func (j *Job) refusef(format string, args ...any) { j.Fail(wire.Errorf(wire.Invalid, format, args...)) }

func (j *Job) mustBePlanning(what string) {
	if j.planned {
		j.failf("%s belongs in the plan function, not in a running step", what)
	}
}

// newStep must be called directly by the function that the user called.
func (j *Job) newStep(kind, types string) *step {
	_, file, line, _ := runtime.Caller(2)
	s := &step{types: types}
	s.Label = fmt.Sprintf("%s at %s:%d", kind, path.Base(file), line)
	if j == nil {
		panic(flow.Abort{Err: fmt.Errorf("%s: its collection is a zero value", s.Label)})
	}
	j.mustBePlanning(s.Label)
	j.steps = append(j.steps, s)
	return s
}

// finish checks what can only be known once the plan function has returned.
func (j *Job) finish() {
	j.planned = true
	if unknown := j.unknownParams(); len(unknown) > 0 {
		known := "none"
		if len(j.params) > 0 {
			known = strings.Join(j.params, ", ")
		}
		j.refusef("unknown parameter %s; the job takes %s", flow.Quote(unknown[0]), known)
	}
	if len(j.outputs) == 0 {
		j.failf("the job saves nothing; call Save on its last collection")
	}
	if i := slices.IndexFunc(j.steps, func(s *step) bool { return s.consumer == nil && !s.saves }); i >= 0 {
		j.failf("the result of %s is never used", j.steps[i].Label)
	}
	if len(j.stages) > plan.MaxStages {
		j.failf("the job has %d stages, and the limit is %d", len(j.stages), plan.MaxStages)
	}
}
