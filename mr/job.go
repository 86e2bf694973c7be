package mr

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/engine/fields"
	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Job collects the steps, parameters and counters of one run of a plan function.
type Job struct {
	config   plan.Config
	params   []string // the names that were asked for
	counters counters

	steps   []*step
	stages  []*stage
	inputs  []input
	outputs map[string]*step
	saves   []func() // each adds the stages behind an output
	planned bool     // the plan function has returned

	attempt *flow.Attempt
	sides   map[int]any // loaded side inputs, by their steps' numbers
}

// step is one call that made or consumed a collection.
type step struct {
	flow.Step
	job    *Job
	number int
	types  string
	uses   int
	// final says that the step has no collection for another to use.
	final bool
	// rereads says that reading its files again is better than storing its records.
	rereads bool
}

func (s *step) require(holds bool, otherwise string) {
	if !holds {
		s.job.failf("%s: %s", s.Label, otherwise)
	}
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
	s := &step{job: j, types: types}
	s.Label = fmt.Sprintf("%s at %s:%d", kind, path.Base(file), line)
	if j == nil {
		panic(flow.Abort{Err: fmt.Errorf("%s: its collection is a zero value", s.Label)})
	}
	j.mustBePlanning(s.Label)
	s.number, j.steps = len(j.steps), append(j.steps, s)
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
		j.refusef("unknown parameter %s; the job takes %s", fields.Quote(unknown[0]), known)
	}
	if len(j.outputs) == 0 {
		j.failf("the job saves nothing; call Save on its last collection")
	}
	if i := slices.IndexFunc(j.steps, func(s *step) bool { return s.uses == 0 && !s.final }); i >= 0 {
		j.failf("the result of %s is never used", j.steps[i].Label)
	}
	for _, save := range j.saves {
		save()
	}
}

func (j *Job) addStage(description plan.Stage, run flow.Stage) {
	if len(j.stages) == plan.MaxStages {
		j.failf("the job has more stages than the limit of %d", plan.MaxStages)
	}
	j.stages = append(j.stages, &stage{description, run})
}
