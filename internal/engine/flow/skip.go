package flow

import (
	"strings"

	"github.com/mrmesh/mrnode/internal/plan"
)

// Skip reports whether --skip-bad has absorbed the attempt's failure, so that
// the source may go on with its next record. Only a failure with a step can be
// absorbed: Fail(step, err), while place describes the record. One without, such
// as a read error or any after which the next record cannot be found, stays.
//
// A source's loop is
//
//	for a.err == nil || a.Skip() { /* read one record; Emit it, or Fail and continue */ }
//
// That is all it takes for the steps' panics too: when records may be skipped,
// Emit does not panic. A source that calls the user's code to parse a record
// does so inside Catch, and passes that error to Fail.
func (a *Attempt) Skip() bool {
	if a.err == nil || a.failed == nil || a.skipped >= a.task.Config.SkipBad {
		return false
	}
	if a.skipped++; a.task.SampleBytes == 0 {
		a.count(plan.SkippedRecords, 1)
		if len(a.result.Skipped) < plan.MaxListedSkips {
			line, _, _ := strings.Cut(a.explain().Error(), "\n")
			a.result.Skipped = append(a.result.Skipped, line)
		}
	}
	a.err, a.failed, a.Step = nil, nil, nil
	return true
}
