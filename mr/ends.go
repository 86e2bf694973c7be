package mr

import (
	"slices"

	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

// input is a set of files, and the first step that reads it.
type input struct {
	plan.Input
	reader *step
}

// reading says which files a stage reads.
type reading struct{ input int }

// fromFiles returns the records that source reads from an input. If survey is
// not nil, it first goes over the same files.
func fromFiles[K, V any](job *Job, s *step, input plan.Input, survey flow.Stage, source flow.Source[K, V]) Collection[K, V] {
	c := Collection[K, V]{job: job, step: s, source: source, files: &reading{job.addInput(s, input)}}
	if survey != nil {
		c.inputs = []int{len(job.stages)}
		job.stages = append(job.stages, &stage{plan.Stage{Label: s.Label, Files: c.files.input, Sink: plan.ToSurvey}, survey})
	}
	return c
}

// addInput returns the input's index in the plan.
func (j *Job) addInput(s *step, in plan.Input) int {
	at := slices.IndexFunc(j.inputs, func(known input) bool { return known.Name == in.Name })
	if at < 0 {
		j.inputs = append(j.inputs, input{in, s})
		return len(j.inputs) - 1
	}
	if known := j.inputs[at]; known.Input != in {
		j.failf("%s and %s read one input in two formats; give each an input with its own name", known.reader.Label, s.Label)
	}
	return at
}

// save ends the stage with write, whose parts go to the named output.
func (c Collection[K, V]) save(s *step, output, suffix string, write func(flow.Source[K, V]) flow.Stage) {
	if first := c.job.outputs[output]; first != nil {
		c.job.failf("%s: its output is taken by %s; give each its own name", s.Label, first.Label)
	}
	c.job.outputs[output], s.saves = s, true
	c = c.consume(s).settle()
	c.endStage(plan.Stage{Sink: plan.ToOutput, Output: output, Suffix: suffix}, write(c.source))
}
