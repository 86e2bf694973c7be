package tracker

import (
	"fmt"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/base/term"
)

// worthExplaining is how long a job stands still before it says why.
const worthExplaining = 700 * time.Millisecond

// Gauges returns what a node last reported of its machine.
func (s *Scheduler) Gauges(node string) Gauges {
	if contact := s.heard[node]; contact != nil {
		return contact.gauges
	}
	return Gauges{}
}

// Annotate adds to a job's description what the log does not hold.
func (s *Scheduler) Annotate(state *State, info *JobInfo, now int64) {
	job := state.activeJob(info.ID)
	if job == nil {
		return
	}
	info.Waiting = s.whyWaiting(state, job, now)
	furthest := map[*Task]int64{}
	for _, attempt := range state.running {
		if contact := s.heard[attempt.Node]; attempt.job == job && attempt.Task != SamplerIndex && contact != nil {
			more := max(0, min(contact.read[attempt.ID], attempt.Bytes)-furthest[attempt.task()])
			furthest[attempt.task()] += more
			info.Stages[attempt.Stage].Read += more
		}
	}
	for i, attempt := range info.Attempts {
		if contact := s.heard[attempt.NodeID]; contact != nil && attempt.State == AttemptRunning {
			info.Attempts[i].Status = contact.status[attempt.ID]
		}
	}
}

func (s *Scheduler) whyWaiting(state *State, job *Job, now int64) string {
	if notes := s.jobs[job.ID]; notes != nil && notes.waiting != "" {
		return notes.waiting
	}
	for _, node := range state.Nodes {
		if s.Silence(node.ID, now) > 2*ReportInterval && slices.ContainsFunc(node.attempts, func(a *Attempt) bool { return a.job == job }) {
			return fmt.Sprintf("node %s does not answer; its tasks move after %v of silence", node.Name, LossTimeout)
		}
	}
	if job.running > 0 || now-job.idleSince() < int64(worthExplaining) {
		return ""
	}
	if others := len(state.running); others > 0 {
		return "no node has room for it beside " + term.Count(others, "task") + " of other jobs"
	}
	if last := len(job.Attempts) - 1; last >= 0 && job.Attempts[last].State == AttemptLost {
		return "a task is to be tried again: " + job.Attempts[last].Error
	}
	return ""
}

// idleSince returns when a job that has nothing running last had.
func (j *Job) idleSince() int64 {
	if last := len(j.Attempts) - 1; last >= 0 {
		return j.Attempts[last].End
	}
	return j.SubmittedAt
}
