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

// fromFiles returns the records that source reads from an input. If survey is
// not nil, it first goes over the same files.
func fromFiles[K, V any](job *Job, s *step, input plan.Input, survey flow.Stage, source flow.Source[K, V]) Collection[K, V] {
	h := head{reader: s, files: job.addInput(s, input), survey: survey}
	s.rereads = true
	return derive(s, func() stream[K, V] { return streamOf(h, source) })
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
	c.job.outputs[output], s.final = s, true
	open := c.use(s)
	c.job.saves = append(c.job.saves, func() {
		b := open().settle(s).single(s)
		b.end(s, plan.Stage{Sink: plan.ToOutput, Output: output, Suffix: suffix}, write(b.records()))
	})
}
