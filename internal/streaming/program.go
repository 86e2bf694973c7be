package streaming

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/mrmesh/mrnode/internal/base/machine"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

// program runs any Spec. It must have a worker process to itself, since it ends
// all of that process's children after each task.
type program struct{ runner flow.Runner }

// NewProgram returns the built-in job.
func NewProgram() engine.Program { return new(program) }

func (p *program) Progress() uint64 { return p.runner.Progress() }

func (p *program) Describe(config plan.Config) (plan.Plan, error) {
	j, err := newJob(config)
	if err != nil {
		return plan.Plan{}, wire.Errorf(wire.Invalid, "%v", err)
	}
	return j.plan, nil
}

func (p *program) Run(task *plan.Task, env engine.Env) (plan.Result, error) {
	j, err := newJob(task.Config)
	if err != nil {
		return plan.Result{}, err
	}
	if j.plan.Fingerprint != task.Fingerprint || task.Stage < 0 || task.Stage >= len(j.stages) {
		return plan.Result{}, errors.New("this node's mrnode plans the job otherwise than the client's; run one version on both")
	}
	defer machine.EndOwnDescendants()
	j.scratch = env.ScratchDir
	result, err := p.runner.Run(j.stages[task.Stage], j.plan.Stages[task.Stage].ReadsFiles(), task, env)
	if err != nil {
		return plan.Result{}, err
	}
	for name, n := range j.counters {
		result.Counters[name] = n
	}
	return result, nil
}

// job is a Spec made into stages, for one attempt.
type job struct {
	Spec
	config plan.Config
	plan   plan.Plan
	stages []flow.Stage

	scratch  string
	folder   *folder // nil until a command needs it
	counters map[string]int64
}

func newJob(config plan.Config) (*job, error) {
	j := &job{config: config, counters: map[string]int64{}}
	encoded, err := base64.StdEncoding.DecodeString(config.Params[Param])
	if err != nil || len(config.Params) != 1 || wire.Unmarshal(encoded, &j.Spec) != nil {
		return nil, errors.New("a streaming job takes no -p, and is started with `mrnode stream`")
	}
	j.Rejoin = j.Rejoin || j.Aggregate
	if err := cmp.Or(j.check(), j.addStages()); err != nil {
		return nil, err
	}
	j.plan.Name = Name
	for n := range j.Files {
		j.plan.Inputs = append(j.plan.Inputs, plan.Input{Name: SideInput(n), Side: true})
	}
	j.plan.Fingerprint = xxh3.Hash(wire.Marshal(j.plan))
	return j, nil
}

func (j *job) check() error {
	switch {
	case j.Reducers < AutoReducers || j.Reducers > plan.MaxReducers:
		return fmt.Errorf("the number of reducers must be between 1 and %d", plan.MaxReducers)
	case j.Input.Format == Whole && !j.Mapper.given():
		return errors.New("whole files need a mapper")
	case j.Output.Codec != "" && compressors[j.Output.Codec] == nil:
		return fmt.Errorf("there is no codec for %s files", j.Output.Codec)
	}
	return checkFiles(j.Files)
}

func (j *job) add(description plan.Stage, run flow.Stage) {
	j.plan.Stages, j.stages = append(j.plan.Stages, description), append(j.stages, run)
}

func (j *job) addStages() error {
	in, err := j.newInput()
	if err != nil {
		return err
	}
	j.plan.Inputs = []plan.Input{in.Input}
	maps := plan.Stage{Label: j.Mapper.label("mapper"), Maps: j.Input.Maps}
	if in.survey != nil {
		j.add(plan.Stage{Label: "survey of the input", Maps: j.Input.Maps, Sink: plan.ToSurvey}, in.survey)
		maps.Inputs, maps.Surveyed = []int{0}, true
	}
	mapped := j.mapped(in)
	if j.MapOnly {
		j.addOutput(maps, mapped)
		return nil
	}
	link, err := j.newShuffle(in)
	if err != nil {
		return err
	}
	maps.Sink, maps.Folds = plan.ToHash, j.Aggregate || j.Combiner.given()
	maps.Reducers, maps.Partition = max(j.Reducers, 0), link.partition
	j.add(maps, link.Write(link.stored(mapped.records)))

	reduces := plan.Stage{Label: j.Reducer.label("reducer"), Inputs: []int{len(j.stages) - 1}}
	if j.Aggregate {
		reduces.Label = "aggregate"
		j.addOutput(reduces, flowing{records: link.aggregated})
	} else {
		j.addOutput(reduces, j.reduced("reducer", j.Reducer.Command, link.loaded(link.Read)))
	}
	return nil
}

// flowing is what comes out of a step.
type flowing struct {
	records records
	// text, if not nil, has the same as lines that can go into a part as they are.
	text flow.Text
}

// printed reads the lines that a step prints.
func (j *job) printed(step Step, text flow.Text) flowing {
	out := flowing{records: cut(text, step, j.Rejoin)}
	if !j.Rejoin || step.KeyOnlyOut {
		out.text = text
	}
	return out
}

// joint returns what goes between a key and its value.
func (j *job) joint(separator string) string {
	if !j.Rejoin {
		return "" // the value has kept its own
	}
	return orTab(separator)
}

func (j *job) mapped(in input) flowing {
	if j.Input.None {
		return flowing{records: func(*flow.Attempt, flow.Consumer[string, string]) {}}
	}
	if !j.Mapper.given() && j.Rejoin {
		return flowing{records: in.records}
	}
	text := in.text
	if j.Input.Keyed {
		text = join(in.records, orTab(j.Mapper.InSeparator), j.Mapper.KeyOnlyIn)
	}
	if j.Mapper.given() {
		text = j.splitBySplit(j.piped("mapper", j.Mapper, text))
	}
	return j.printed(j.Mapper, text)
}

// splitBySplit starts a mapper for each split, so that what it sees does not
// depend on which splits the scheduler has put together.
func (j *job) splitBySplit(text flow.Text) flow.Text {
	return func(a *flow.Attempt, write func(string)) {
		splits, each := len(a.Task().Splits), 1
		if j.Input.Combine {
			each = splits
		}
		for from := 0; from < splits && !a.Failed(); from += each {
			a.Narrow(from, from+each, func() { text(a, write) })
		}
	}
}

// reduced passes sorted records through a command, under the reducer's rules.
func (j *job) reduced(role string, command Command, sorted records) flowing {
	if !command.given() {
		return flowing{records: sorted}
	}
	step := j.Reducer
	step.Command = command
	return j.printed(step, j.piped(role, step, join(sorted, j.joint(step.InSeparator), step.KeyOnlyIn)))
}

func (j *job) addOutput(description plan.Stage, out flowing) {
	if out.text == nil {
		out.text = join(out.records, j.joint(j.Output.Separator), false)
	}
	codec := j.Output.Codec
	if j.config.Printed {
		codec = ""
	}
	description.Sink, description.Suffix, description.Lazy = plan.ToOutput, string(codec), j.Output.Lazy
	j.add(description, flow.SaveText(out.text, compressors[codec], j.Output.Lazy))
}

func (s Step) forgives(exit int) bool {
	return exit == 0 || s.AnyExit || slices.Contains(s.GoodExits, exit)
}

func orTab(separator string) string { return cmp.Or(separator, "\t") }
