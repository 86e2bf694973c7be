package tracker

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/plan"
)

const (
	maxName        = 256
	maxConfigBytes = 256 << 10
)

// Check refuses a Spec that no tracker could run.
func (s Spec) Check() error {
	configBytes := 0
	for name, value := range s.Config.Params {
		configBytes += len(name) + len(value)
	}
	var err error
	switch {
	case !isHex(s.ID):
		err = errors.New("a job's ID must be hexadecimal")
	case s.Output != "" && s.S3Output != "":
		err = errors.New("a job has one output folder")
	case len(s.Name) > maxName:
		err = fmt.Errorf("the job's name is longer than %d bytes", maxName)
	case len(s.Config.Delimiter) > plan.MaxDelimiter:
		err = fmt.Errorf("the delimiter is longer than %d bytes", plan.MaxDelimiter)
	case configBytes > maxConfigBytes:
		err = fmt.Errorf("the job's parameters exceed %d KiB", maxConfigBytes>>10)
	case len(s.Files) > 0 && len(s.Files) != len(s.Plan.AllInputs()):
		err = errors.New("the job's files do not match its inputs")
	case s.Reducers < 0 || s.Reducers > plan.MaxReducers:
		err = fmt.Errorf("the number of reducers must be between 1 and %d", plan.MaxReducers)
	case s.Replicas < 0 || s.Replicas > catalog.MaxReplicas:
		err = fmt.Errorf("the number of copies must be between 1 and %d", catalog.MaxReplicas)
	case s.Config.SkipBad < 0 || s.SplitSize < 0 || s.Slots < 0 || s.Memory < 0 || s.Timeout < 0 || s.TaskTimeout < 0:
		err = errors.New("sizes, slots and timeouts cannot be negative")
	default:
		err = errors.Join(checkProgram(s.Program), checkPlan(s.Plan))
	}
	if err != nil {
		return wire.Errorf(wire.Invalid, "%v", err)
	}
	return nil
}

// isHex matters because IDs and hashes become file names on the nodes.
func isHex(text string) bool {
	return text != "" && len(text) <= 64 && strings.Trim(text, "0123456789abcdef") == ""
}

func checkProgram(program Program) error {
	for _, hash := range program.Hashes {
		if !isHex(hash) {
			return errors.New("a program's hash must be hexadecimal")
		}
	}
	return nil
}

func checkPlan(p plan.Plan) error {
	if len(p.Stages) == 0 || len(p.Stages) > plan.MaxStages {
		return fmt.Errorf("a job must have between 1 and %d stages", plan.MaxStages)
	}
	readers, outputs := make([]int, len(p.Stages)), map[string]bool{}
	for i, stage := range p.Stages {
		if err := checkStage(p, i); err != nil {
			return fmt.Errorf("stage %d (%s) %w", i, stage.Label, err)
		}
		for _, input := range stage.Inputs {
			readers[input]++
		}
		if stage.Sink == plan.ToOutput {
			if outputs[stage.Output] {
				return fmt.Errorf("two stages write the output %q", stage.Output)
			}
			outputs[stage.Output] = true
		}
	}
	for i, stage := range p.Stages {
		if (stage.Sink == plan.ToOutput) != (readers[i] == 0) || readers[i] > 1 && stage.Sink != plan.ToForward {
			return fmt.Errorf("stage %d (%s) cannot have %d readers", i, stage.Label, readers[i])
		}
	}
	return nil
}

func checkStage(p plan.Plan, index int) error {
	stage := p.Stages[index]
	switch {
	case stage.Sink > plan.ToSurvey || stage.Reducers < 0 || stage.Reducers > plan.MaxReducers || stage.Maps < 0:
		return errors.New("has an impossible sink or number of tasks")
	case stage.Files < 0 || stage.Files >= len(p.AllInputs()):
		return errors.New("reads an input that the job does not have")
	case slices.ContainsFunc(stage.Inputs, func(input int) bool { return input < 0 || input >= index }):
		return errors.New("reads a stage that does not come before it")
	case strings.Contains(stage.Output+stage.Suffix, "/") || strings.IndexAny(stage.Output, "._") == 0 || catalog.CheckPath("/"+partName(stage, 0, 1)) != nil:
		return fmt.Errorf("cannot name its output %q", partName(stage, 0, 1))
	case len(stage.Inputs) == 0:
		return nil
	}
	reads := p.Stages[stage.Inputs[0]].Sink
	mixed := slices.ContainsFunc(stage.Inputs, func(input int) bool { return p.Stages[input].Sink != reads })
	if mixed || stage.Surveyed != (reads == plan.ToSurvey) || len(stage.Inputs) > 1 && reads != plan.ToHash && reads != plan.ToForward {
		return errors.New("reads stages that do not go together")
	}
	return nil
}
