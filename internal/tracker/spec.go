package tracker

import (
	"cmp"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Spec is what a user asks for.
type Spec struct {
	// ID is drawn by the client, so that a repeated submission is recognised.
	ID      string
	Name    string
	Program Program
	Plan    plan.Plan
	Config  plan.Config

	// Files says which of the job's input files belong to each of Plan.Inputs.
	// Without it they all belong to the first.
	Files []plan.Range

	// Output is a folder in the catalog, and S3Output the URL of a prefix that
	// has been claimed for the job. With neither the parts are kept, unnamed,
	// until the client has collected them.
	Output    string
	S3Output  string `cbor:",omitempty"`
	Overwrite bool
	Replicas  int

	// Zero leaves each of these to the tracker.
	Reducers    int
	SplitSize   int64
	Slots       int   // on each node
	Memory      int64 // on each node
	Timeout     time.Duration
	TaskTimeout time.Duration
	// Profile has every attempt leave a CPU profile on its node.
	Profile bool `cbor:",omitempty"`
}

// Program says what code a job runs.
type Program struct {
	// Builtin names a job in every node's own executable.
	Builtin string
	// Hashes has the SHA-256 of a stored program for each platform.
	Hashes map[string]string
}

func (p Program) runsOn(platform string) bool {
	return len(p.Hashes) == 0 || p.Hashes[platform] != ""
}

// Adopt completes a Spec with the plan that its program described, and checks it.
func (s *Spec) Adopt(described plan.Plan) error {
	s.Plan, s.Name = described, cmp.Or(s.Name, described.Name)
	outputs := 0
	for _, stage := range described.Stages {
		if stage.Sink == plan.ToOutput {
			outputs++
		}
	}
	if s.Config.Printed && outputs > 1 {
		return wire.Errorf(wire.Invalid, "the job has %d outputs, which cannot all be printed; name a folder with -o", outputs)
	}
	return s.Check()
}

// AddInput adds the files of the plan's next input.
func (s *Submit) AddInput(files []catalog.File) {
	s.Spec.Files = append(s.Spec.Files, plan.Range{From: len(s.Inputs), To: len(s.Inputs) + len(files)})
	s.Inputs = append(s.Inputs, files...)
}

// Outline describes a job that has yet to run.
type Outline struct {
	Name   string      `json:"name"`
	Stages []StageInfo `json:"stages"`
	// Files and Bytes leave out side files, such as a job's scripts.
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
	// PassedOver is one of the hidden files and folders that the inputs would otherwise have taken in.
	PassedOver string `json:"passed_over,omitempty"`
	// Ordered says that each output has one order from its first part to its
	// last, that of the input or of the keys, however the work is divided.
	Ordered bool `json:"ordered"`
	// OneReducer says that a stage gets one reducer only because no number was asked for.
	OneReducer bool `json:"-"`
}

// Outline describes the job.
func (s *Submit) Outline() Outline {
	outline := Outline{Name: s.Spec.Name, Stages: s.Spec.stages(), Ordered: true}
	job := &Job{Spec: s.Spec, Inputs: s.Inputs}
	for i, input := range s.Spec.Plan.AllInputs() {
		if input.Side {
			continue
		}
		files := job.filesOf(i)
		for _, file := range s.Inputs[files.From:files.To] {
			outline.Files, outline.Bytes = outline.Files+1, outline.Bytes+file.Size
		}
	}
	stages := s.Spec.Plan.Stages
	ordered := make([]bool, len(stages))
	for i, stage := range stages {
		outline.OneReducer = outline.OneReducer || s.Spec.Reducers == 0 && stage.Partition == plan.Single && stage.Reducers == 0
		ordered[i] = !slices.ContainsFunc(stage.Inputs, func(input int) bool { return stages[input].Sink == plan.ToHash || !ordered[input] })
		outline.Ordered = outline.Ordered && (ordered[i] || stage.Sink != plan.ToOutput)
	}
	return outline
}
