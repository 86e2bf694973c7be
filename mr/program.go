package mr

import (
	"errors"

	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/plan"
)

type program struct{}

func newProgram(name string, define func(*Job)) engine.Program { return program{} }

func (program) Describe(plan.Config) (plan.Plan, error) { return plan.Plan{}, errors.ErrUnsupported }
func (program) Run(*plan.Task, engine.Env) (plan.Result, error) {
	return plan.Result{}, errors.ErrUnsupported
}
func (program) Progress() uint64 { return 0 }
