package mr

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

// stream is a collection while its stages are built: one unfinished stage, or
// several after a union, and what has been asked of the next shuffle.
type stream[K, V any] struct {
	branches []branch[K, V]

	// asked is the last step that set up the shuffle, or nil if none is due.
	asked    *step
	rules    flow.Rules[K, V]
	reducers int
}

// branch is a stage that has no sink yet.
type branch[K, V any] struct {
	head
	source flow.Source[K, V]
	// guarded says that source ends in mappers whose records may be skipped.
	guarded bool
}

// head says what a stage reads, and names its steps.
type head struct {
	inputs []int
	labels []string
	// stored says that inputs are ToForward stages, and no step has followed.
	stored bool

	// For a stage that reads files.
	reader *step
	files  int
	survey flow.Stage
	maps   int
}

func (h head) with(s *step) head {
	h.labels, h.stored = append(slices.Clip(h.labels), s.Label), false
	return h
}

func streamOf[K, V any](h head, source flow.Source[K, V]) stream[K, V] {
	return stream[K, V]{branches: []branch[K, V]{{head: h, source: source}}}
}

// extend adds a step to each branch of a settled stream.
func extend[K, V, K2, V2 any](in stream[K, V], add func(branch[K, V]) branch[K2, V2]) (out stream[K2, V2]) {
	for _, b := range in.branches {
		out.branches = append(out.branches, add(b))
	}
	return out
}

// records returns the source for any step but a mapper.
func (b branch[K, V]) records() flow.Source[K, V] {
	if b.guarded {
		return flow.Hold(b.source)
	}
	return b.source
}

// end adds a stage to the job, and returns its number.
func (h head) end(by *step, description plan.Stage, run flow.Stage) int {
	job, name := by.job, by.Label
	description.Inputs, description.Files, description.Maps = h.inputs, h.files, h.maps
	if h.reader != nil {
		name = h.reader.Label
	}
	if h.survey != nil {
		job.addStage(plan.Stage{Label: "survey for " + name, Files: h.files, Maps: h.maps, Sink: plan.ToSurvey}, h.survey)
		description.Inputs, description.Surveyed = []int{len(job.stages) - 1}, true
	}
	description.Label = cmp.Or(strings.Join(h.labels, ", "), name)
	job.addStage(description, run)
	return len(job.stages) - 1
}

// settle gives rules that found no reducer to share a shuffle with one of their own.
func (s stream[K, V]) settle(by *step) stream[K, V] {
	if s.asked == nil {
		return s
	}
	if s.rules.Combine != nil {
		by.job.failf("%s must be followed by Reduce or ReduceAll, not by %s", s.rules.CombineStep.Label, by.Label)
	}
	link, inputs := s.shuffle(s.asked, plan.BySize)
	return streamOf(head{inputs: inputs, labels: []string{cmp.Or(s.rules.CombineStep, &s.asked.Step).Label}}, link.Read)
}

// group ends the stream with a shuffle for a reducer.
func (s stream[K, V]) group(by *step, partition plan.Partition) (*flow.Shuffle[K, V], head) {
	s.rules.Grouped = true
	link, inputs := s.shuffle(by, partition)
	return link, head{inputs: inputs}.with(by)
}

// shuffle ends the stream's stages, and returns what the next one reads.
func (s stream[K, V]) shuffle(by *step, partition plan.Partition) (link *flow.Shuffle[K, V], inputs []int) {
	link = flow.NewShuffle(pairsFor[K, V](by), s.rules)
	description := plan.Stage{Sink: plan.ToHash, Folds: s.rules.CombineStep != nil, Reducers: s.reducers, Partition: partition}
	if s.rules.Partition != nil {
		description.Partition = plan.InAdvance
	}
	if s.rules.Ranged {
		// One sampling run must see all the keys.
		description.Sink, s.branches = plan.ToRange, []branch[K, V]{s.single(by)}
	}
	for _, b := range s.branches {
		inputs = append(inputs, b.end(by, description, link.Write(b.records())))
	}
	return link, inputs
}

// single returns the stream's branches as one.
func (s stream[K, V]) single(by *step) branch[K, V] {
	if len(s.branches) == 1 {
		return s.branches[0]
	}
	return s.store(by)
}

// store ends the stream's stages, and returns a branch that reads their records back.
func (s stream[K, V]) store(by *step) branch[K, V] {
	pairs, reader := pairsFor[K, V](by), head{stored: true}
	for _, b := range s.branches {
		if b.stored && !slices.ContainsFunc(b.inputs, func(input int) bool { return slices.Contains(reader.inputs, input) }) {
			reader.inputs = append(reader.inputs, b.inputs...)
		} else {
			reader.inputs = append(reader.inputs, b.end(by, plan.Stage{Sink: plan.ToForward}, pairs.Forward(b.records())))
		}
	}
	return branch[K, V]{head: reader, source: pairs.Forwarded}
}

// fork returns a stream that any number of steps can use. Each gets the rules
// for its own shuffle, but a plain fold is done first, as it leaves less to store.
func (s stream[K, V]) fork(by *step) stream[K, V] {
	if s.rules.Fold != nil && !s.rules.Ranged && s.rules.Partition == nil && s.reducers == 0 {
		s = s.settle(by)
	}
	s.branches = []branch[K, V]{s.store(by)}
	return s
}
