package tracker

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/wire"
)

const (
	maxName        = 256
	maxConfigBytes = 256 << 10
)

// Check refuses a Spec that no tracker could run.
func (s Spec) Check() error {
	configBytes := len(s.Config.Delimiter)
	for name, value := range s.Config.Params {
		configBytes += len(name) + len(value)
	}
	var err error
	switch {
	case !isHex(s.ID):
		err = errors.New("a job's ID must be hexadecimal")
	case len(s.Name) > maxName:
		err = fmt.Errorf("the job's name is longer than %d bytes", maxName)
	case configBytes > maxConfigBytes:
		err = fmt.Errorf("the job's parameters exceed %d KiB", maxConfigBytes>>10)
	case s.Reducers < 0 || s.Reducers > plan.MaxReducers:
		err = fmt.Errorf("the number of reducers must be between 1 and %d", plan.MaxReducers)
	case s.Replicas < 0 || s.Replicas > catalog.MaxReplicas:
		err = fmt.Errorf("the number of copies must be between 1 and %d", catalog.MaxReplicas)
	case s.SplitSize < 0 || s.Slots < 0 || s.Memory < 0 || s.Timeout < 0 || s.TaskTimeout < 0:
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
	for i, stage := range p.Stages {
		if stage.Sink > plan.ToRange || (stage.Sink == plan.ToOutput) != (i == len(p.Stages)-1) {
			return errors.New("the last stage of a job, and no other, must write its output")
		}
		if len(stage.Inputs) > 1 || slices.ContainsFunc(stage.Inputs, func(input int) bool { return input < 0 || input >= i }) {
			return fmt.Errorf("stage %d must read the input files or one earlier stage", i)
		}
	}
	return nil
}
