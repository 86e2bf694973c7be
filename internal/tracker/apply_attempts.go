package tracker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/plan"
)

// A job fails when one task or stage uses up one of these, and has no attempt
// left that might yet succeed.
const (
	maxFailures = 4
	maxLosses   = 25
	maxEpochs   = 25

	retryPauseStep = 50 * time.Millisecond
)

func (c change) openStage(cmd *OpenStage) error {
	job := c.activeJob(cmd.Job)
	if job == nil || cmd.Stage < 0 || cmd.Stage >= len(job.Stages) || job.Stages[cmd.Stage].opened() || len(cmd.Tasks) == 0 {
		return errStale
	}
	stage := job.Stages[cmd.Stage]
	stage.Tasks, stage.Layout, stage.Sampler, stage.SampleBytes = cmd.Tasks, cmd.Layout, cmd.Sampler, cmd.SampleBytes
	stage.recount()
	return nil
}

// mayStart allows one attempt and one backup, within the task's budgets.
func (t *Task) mayStart() bool {
	return len(t.running) == 0 || len(t.running) == 1 && t.Failures < maxFailures && t.Losses < maxLosses
}

func (c change) start(cmd *Start) error {
	job, node := c.activeJob(cmd.Job), c.Node(cmd.Node)
	if job == nil || node == nil || !node.Alive || node.Boot != cmd.Boot || cmd.Stage < 0 || cmd.Stage >= len(job.Stages) {
		return errStale
	}
	stage := job.Stages[cmd.Stage]
	task := stage.task(cmd.Task)
	if task == nil || task.held() || !task.mayStart() || !job.inputsHeld(cmd.Stage) || stage.sampling() != (task == stage.Sampler) {
		return errStale
	}
	job.surveyInputs(cmd.Stage)
	c.LastAttempt++
	attempt := &Attempt{
		ID: c.LastAttempt, Stage: cmd.Stage, Task: cmd.Task, Node: cmd.Node, Local: cmd.Local,
		State: AttemptRunning, Start: c.now, Bytes: task.Bytes, job: job,
	}
	job.State, job.Attempts, stage.Start = Running, append(job.Attempts, attempt), cmp.Or(stage.Start, c.now)
	stage.change(task, func() { c.index(attempt) })
	return nil
}

// awaited returns an attempt only while it is running. It stops running when
// its node is lost or restarts, so this refuses every late report.
func (s *State) awaited(id AttemptID) *Attempt {
	if fault.Unguarded("late-report") {
		for _, job := range s.active {
			if at := slices.IndexFunc(job.Attempts, func(a *Attempt) bool { return a.ID == id && a.State == AttemptLost }); at >= 0 {
				return job.Attempts[at]
			}
		}
	}
	return s.running[id]
}

func (c change) finish(outcome *Outcome) error {
	attempt := c.awaited(outcome.Attempt)
	if attempt == nil {
		return errStale
	}
	task := attempt.task()
	triedEverywhere := slices.Contains(task.Avoid, attempt.Node)
	if outcome.Cause != Done && outcome.Cause != SourceGone && !triedEverywhere {
		task.Avoid = append(task.Avoid, attempt.Node)
	}
	switch {
	case outcome.Cause == Done:
		c.win(attempt, outcome)
	case outcome.Cause == JobError, outcome.Cause == NodeError && triedEverywhere:
		c.fail(attempt, outcome.Cause, outcome.Message)
	case outcome.Cause == SourceGone && outcome.Source != nil:
		c.end(attempt, AttemptLost, outcome.Message)
		c.disownFiles(attempt, outcome)
	default:
		// One reducer's word does not condemn a node that the leader still hears.
		if outcome.Cause == SourceUnreachable && outcome.Source != nil && triedEverywhere {
			for _, input := range attempt.job.Plan.Stages[attempt.Stage].Inputs {
				c.disown(attempt, BadSource{Node: outcome.Source.Node, Stage: input})
			}
		}
		task.NotBefore = c.now + int64(retryPauseStep)*int64(task.Losses+1)
		c.lose(attempt, outcome.Message)
	}
	return nil
}

func (c change) end(attempt *Attempt, state AttemptState, message string) {
	attempt.State, attempt.End, attempt.Error = state, c.now, message
	attempt.stage().change(attempt.task(), func() { c.unindex(attempt) })
}

func (c change) killAttempts(task *Task) {
	for _, attempt := range task.running {
		c.end(attempt, AttemptKilled, "")
	}
}

func (c change) fail(attempt *Attempt, cause Cause, message string) {
	task := attempt.task()
	c.end(attempt, AttemptFailed, message)
	switch task.Failures++; {
	case task.Failures >= maxFailures && len(task.running) == 0:
		if cause == JobError { // a full disk is nothing to replay, and needs the room
			attempt.job.Culprit = attempt.ID
		}
		c.endJob(attempt.job, Failed, fmt.Sprintf("%s failed %d times: %s", attempt.label(), task.Failures, message))
	case task.Failures == 1:
		node := c.nodeName(attempt.Node)
		c.note(Event{Kind: EventRetry, Node: node, Job: attempt.job.ID, Text: fmt.Sprintf("%s failed on %s and will be tried again: %s", attempt.label(), node, message)})
	}
}

func (c change) lose(attempt *Attempt, message string) {
	c.end(attempt, AttemptLost, message)
	if task := attempt.task(); task.countLoss() {
		c.endJob(attempt.job, Failed, fmt.Sprintf("%s was cut short %d times, last because: %s", attempt.label(), task.Losses, message))
	}
}

func (t *Task) countLoss() (usedUp bool) {
	t.Losses++
	return t.Losses >= maxLosses && len(t.running) == 0
}

// disownFiles counts a bad shuffle file against the task that made it, because
// one consumer may meet any number of them.
func (c change) disownFiles(consumer *Attempt, outcome *Outcome) {
	for _, producer := range c.disown(consumer, *outcome.Source) {
		if producer.countLoss() && consumer.job.active() {
			c.endJob(consumer.job, Failed, fmt.Sprintf("an input of %s was lost %d times, last because: %s", consumer.label(), producer.Losses, outcome.Message))
		}
	}
}

func (c change) win(attempt *Attempt, outcome *Outcome) {
	job, stage, task := attempt.job, attempt.stage(), attempt.task()
	if job.Plan.Stages[attempt.Stage].Sink == plan.ToSurvey && len(outcome.Result.Counts) != len(task.Splits) {
		c.fail(attempt, JobError, "the worker did not survey every split")
		return
	}
	winner := &Winner{Attempt: attempt.ID, Node: attempt.Node, Local: attempt.Local, Took: c.now - attempt.Start, Result: outcome.Result}
	switch {
	case task == stage.Sampler:
		stage.Layout.Bounds, winner.Result = outcome.Result.Bounds, plan.Result{}
	case job.writesOutput(attempt.Stage):
		if outcome.Part == nil || job.S3Output != "" && outcome.Part.Upload == nil {
			c.fail(attempt, JobError, "the worker reported no output")
			return
		}
		winner.Part, winner.Lost = outcome.Part, !c.reachable(outcome.Part)
	}
	differs := task.Winner != nil && winner.Part == nil && task.Winner.Result.Digest != winner.Result.Digest
	job.setWinner(stage, task, winner)
	c.end(attempt, AttemptSucceeded, "")
	c.killAttempts(task)
	if stage.complete() {
		stage.End = c.now
	}
	if differs && !fault.Unguarded("epoch") {
		c.raiseEpoch(job, attempt.Stage)
	}
	if job.active() {
		c.checkTotals(job, winner)
	}
}

// checkTotals enforces the limits that no one task can.
func (c change) checkTotals(job *Job, winner *Winner) {
	for name := range winner.Result.Counters {
		if at, known := slices.BinarySearch(job.CounterNames, name); !known && !plan.IsBuiltinCounter(name) {
			job.CounterNames = slices.Insert(job.CounterNames, at, name)
		}
	}
	if len(job.CounterNames) > plan.MaxCounters {
		c.endJob(job, Failed, fmt.Sprintf("the job's tasks have made more than %d counters between them", plan.MaxCounters))
	} else if job.Skipped > int64(job.Config.SkipBad) {
		c.endJob(job, Failed, fmt.Sprintf("more than %d records are bad (--skip-bad); among them:\n%s",
			job.Config.SkipBad, strings.Join(winner.Result.Skipped[:min(len(winner.Result.Skipped), 3)], "\n")))
	}
}

func (j *Job) setWinner(stage *Stage, task *Task, winner *Winner) {
	skipped := func(w *Winner) int64 {
		if w == nil {
			return 0
		}
		return w.Result.Counters[plan.SkippedRecords]
	}
	j.Skipped += skipped(winner) - skipped(task.Winner)
	stage.census.current = false
	stage.change(task, func() { task.Winner = winner })
}

// raiseEpoch forgets all work, finished or running, that has read a stage's
// earlier output, directly or not. What remains has read one version of everything.
func (c change) raiseEpoch(job *Job, changed int) {
	stale := map[int]bool{changed: true}
	for i, stage := range job.Stages {
		if !slices.ContainsFunc(job.Plan.Stages[i].Inputs, func(input int) bool { return stale[input] }) {
			continue
		}
		stale[i] = true
		if stage.Sampler != nil {
			c.killAttempts(stage.Sampler)
		}
		for t := range stage.Tasks {
			task := &stage.Tasks[t]
			c.killAttempts(task)
			job.setWinner(stage, task, nil)
		}
	}
	// Re-runs that nothing has read in between are one change.
	stage := job.Stages[changed]
	if !stage.complete() {
		return
	}
	if stage.Epoch++; stage.Epoch >= maxEpochs {
		c.endJob(job, Failed, fmt.Sprintf("stage %d (%s) lost its output %d times and gave different records each time",
			changed, job.Plan.Stages[changed].Label, stage.Epoch))
	}
}

func (a *Attempt) label() string {
	if a.Task == SamplerIndex {
		return "sampling the keys"
	}
	return fmt.Sprintf("%s task %d", a.job.kind(a.Stage, a.Task), a.Task)
}
