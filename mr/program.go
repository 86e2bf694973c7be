package mr

import (
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

// program is a plan function as a worker sees it.
type program struct {
	name   string
	define func(*Job)
	runner flow.Runner

	// sides has the side inputs that were loaded for the job with this ID.
	sidesOf string
	sides   map[int]any
}

func newProgram(name string, define func(*Job)) engine.Program {
	return &program{name: name, define: define}
}

func (p *program) plan(config plan.Config) (*Job, error) {
	job := &Job{config: config, counters: counters{byName: make(map[string]*int64)}, outputs: make(map[string]*step)}
	return job, flow.Catch(func() {
		p.define(job)
		job.finish()
	})
}

func (p *program) Describe(config plan.Config) (plan.Plan, error) {
	job, err := p.plan(config)
	if err != nil {
		return plan.Plan{}, err
	}
	description := plan.Plan{Name: p.name, Fingerprint: job.fingerprint()}
	for _, in := range job.inputs {
		description.Inputs = append(description.Inputs, in.Input)
	}
	for _, s := range job.stages {
		description.Stages = append(description.Stages, s.Stage)
	}
	return description, nil
}

func (p *program) Run(task *plan.Task, env engine.Env) (plan.Result, error) {
	job, err := p.plan(task.Config)
	if err != nil {
		return plan.Result{}, err
	}
	if job.fingerprint() != task.Fingerprint || task.Stage < 0 || task.Stage >= len(job.stages) {
		return plan.Result{}, errors.New("the plan function made other steps than at submission; " +
			"they may depend only on parameters and job.Now")
	}
	// The plan function runs in every attempt, so what it counted would multiply.
	for _, c := range job.counters.all {
		c.n = 0
	}
	if p.sides == nil || p.sidesOf != task.Job {
		p.sidesOf, p.sides = task.Job, make(map[int]any)
	}
	s := job.stages[task.Stage]
	result, err := p.runner.Run(func(a *flow.Attempt) {
		job.attempt, job.sides = a, p.sides
		s.run(a)
	}, s.ReadsFiles(), task, env)
	if err != nil {
		return plan.Result{}, err
	}
	if task.SampleBytes > 0 {
		return plan.Result{Bounds: result.Bounds}, nil
	}
	for _, c := range job.counters.all {
		if c.n != 0 || !c.late { // a skipped record may have made it
			result.Counters[c.name] = c.n
		}
	}
	return result, nil
}

func (p *program) Progress() uint64 { return p.runner.Progress() }

func (j *Job) fingerprint() uint64 {
	var text []byte
	for _, s := range j.steps {
		text = fmt.Appendln(text, s.Label, s.types)
	}
	for _, s := range j.stages {
		text = fmt.Appendln(text, s.Stage)
	}
	return xxh3.Hash(text)
}
