package tracker

import (
	"slices"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/plan"
)

// JobState is where a job is in its life.
type JobState string

// The states of a job.
const (
	Queued    JobState = "queued"
	Running   JobState = "running"
	Succeeded JobState = "succeeded"
	Failed    JobState = "failed"
	Cancelled JobState = "cancelled"
)

// Ended reports whether the state is final.
func (s JobState) Ended() bool { return s == Succeeded || s == Failed || s == Cancelled }

// Job is a submitted Spec and what has become of it.
type Job struct {
	Spec
	State       JobState
	Error       string
	SubmittedAt int64
	EndedAt     int64
	Attempts    []*Attempt
	// TaskMemory is the same on every node, so that a task repeats its digest.
	TaskMemory int64
	// Lease covers the blocks that the job's attempts write.
	Lease catalog.Lease
	// Skipped sums the records that the tasks' winners passed over.
	Skipped int64
	// CounterNames holds the job's own, in order, until it ends.
	CounterNames []string
	// Uncollected says that an unnamed output is waiting for its client.
	Uncollected bool
	// Closing is set from the end of a job's tasks until its S3Output is settled.
	Closing *Closing `cbor:",omitempty"`
	// EventsAfter and EventsUntil are the numbers of the mesh's last event at the job's start and end.
	EventsAfter, EventsUntil uint64
	// Culprit is the attempt that failed the job, for as long as its input is kept.
	Culprit AttemptID `cbor:",omitempty"`

	// Inputs and Stages give way to Summary when the job ends and has no Culprit.
	Inputs  []catalog.File
	Stages  []*Stage
	Summary *Summary

	running int
}

// filesOf returns the range of Inputs that belong to one of the plan's inputs.
func (j *Job) filesOf(input int) plan.Range {
	if len(j.Files) == 0 {
		return plan.Range{To: len(j.Inputs)}
	}
	return j.Files[input]
}

// format returns how a stage that reads files reads them.
func (j *Job) format(stage int) plan.Input {
	input := j.Plan.AllInputs()[j.Plan.Stages[stage].Files]
	input.Whole = input.Whole || !j.Config.SplitsFiles()
	input.SpansLines = input.SpansLines || j.Config.Delimiter != ""
	return input
}

// Ended reports whether the job has succeeded, failed or been cancelled.
func (j *Job) Ended() bool { return j.State.Ended() }

// active reports whether the job may still run tasks.
func (j *Job) active() bool { return !j.Ended() && j.Closing == nil }

// inputsHeld reports whether all that a stage reads from other stages is at hand.
func (j *Job) inputsHeld(stage int) bool {
	return !slices.ContainsFunc(j.Plan.Stages[stage].Inputs, func(input int) bool { return !j.Stages[input].complete() })
}

// writesOutput reports whether a stage's tasks write parts.
func (j *Job) writesOutput(stage int) bool { return j.Plan.Stages[stage].Sink == plan.ToOutput }

func (j *Job) outputsHeld() bool {
	for i, stage := range j.Stages {
		if j.writesOutput(i) && !stage.complete() {
			return false
		}
	}
	return true
}

// SamplerIndex stands for a stage's sampling run where a task's number is expected.
const SamplerIndex = -1

// Stage is the progress of one plan.Stage.
type Stage struct {
	// Tasks is empty until the stage is opened.
	Tasks  []Task
	Layout plan.Layout
	// Sampler, if there is one, finds Layout.Bounds before any task starts.
	Sampler     *Task
	SampleBytes int64
	// Epoch counts the re-runs that gave other output than the run before.
	Epoch int
	// Start is when the first attempt began, and End when the last task was last won.
	Start, End int64

	splits, held, pending, running int
	bytes                          int64
	// local, took and tookBytes sum over the held tasks.
	local           int
	took, tookBytes int64
	// reopened lists each time that a task has had to run again.
	reopened []int
	census   census
}

func (s *Stage) opened() bool   { return len(s.Tasks) > 0 }
func (s *Stage) complete() bool { return s.opened() && s.held == len(s.Tasks) }
func (s *Stage) sampling() bool { return s.Sampler != nil && s.Sampler.Winner == nil }

func (s *Stage) task(index int) *Task {
	switch {
	case index == SamplerIndex:
		return s.Sampler
	case index < 0 || index >= len(s.Tasks):
		return nil
	}
	return &s.Tasks[index]
}

// change runs edit, which alters task, and keeps the stage's tallies right.
func (s *Stage) change(task *Task, edit func()) {
	wasPending := task.pending()
	s.tally(task, -1)
	edit()
	s.tally(task, +1)
	if task.pending() && !wasPending {
		s.reopened = append(s.reopened, task.index)
	}
}

func (s *Stage) tally(task *Task, sign int) {
	s.running += sign * len(task.running)
	switch {
	case task == s.Sampler:
	case task.held():
		if s.held += sign; task.Winner.Local {
			s.local += sign
		}
		s.took += int64(sign) * task.Winner.Took
		s.tookBytes += int64(sign) * task.Bytes
	case task.pending():
		s.pending += sign
	}
}

func (s *Stage) recount() {
	s.splits, s.held, s.pending, s.running, s.local, s.bytes, s.took, s.tookBytes = 0, 0, 0, 0, 0, 0, 0, 0
	if s.Sampler != nil {
		s.Sampler.index = SamplerIndex
		s.tally(s.Sampler, +1)
	}
	for i := range s.Tasks {
		s.Tasks[i].index = i
		s.splits += len(s.Tasks[i].Splits)
		s.bytes += s.Tasks[i].Bytes
		s.tally(&s.Tasks[i], +1)
	}
}

// Task is one piece of a stage.
type Task struct {
	Splits  []Split    `cbor:",omitempty"`
	Buckets plan.Range `cbor:",omitempty"`
	// Reads lists the tasks that this one reads, if not all of its stage's inputs'.
	Reads []TaskID `cbor:",omitempty"`
	// Bytes is about how much the task reads.
	Bytes  int64
	Winner *Winner `cbor:",omitempty"`
	// Failures counts the job's own errors, and Losses everything else.
	Failures int `cbor:",omitempty"`
	Losses   int `cbor:",omitempty"`
	// Avoid lists nodes to pass over while there are others.
	Avoid     []string `cbor:",omitempty"`
	NotBefore int64    `cbor:",omitempty"`

	index   int
	running []*Attempt
}

func (t *Task) held() bool    { return t.Winner != nil && !t.Winner.Lost }
func (t *Task) hasRun() bool  { return t.Failures+t.Losses > 0 || t.Winner != nil }
func (t *Task) pending() bool { return !t.held() && len(t.running) == 0 }

// TaskID names a task within its job.
type TaskID struct{ Stage, Task int }

// Split is a range of one of the job's Inputs.
type Split struct {
	_                    struct{} `cbor:",toarray"`
	File, Order          int
	Offset, Length       int64
	Extent               int   // the index of the extent that Offset lies in
	OffsetOfExtentInFile int64 // where that extent starts
	Before, Skip, Take   int64 // as in plan.Split
}

// Winner is the one attempt of a task that counts.
type Winner struct {
	Attempt AttemptID
	Node    string
	Local   bool `cbor:",omitempty"`
	Took    int64
	Result  plan.Result
	Part    *Part `cbor:",omitempty"`
	// Lost says that the output is out of reach. The digest and counters stay,
	// because consumers may have read it already.
	Lost bool `cbor:",omitempty"`
}

// Part is a task's share of the job's output. Only one in a mesh has blocks.
type Part struct {
	Size    int64
	Extents []catalog.Extent
	Blocks  []catalog.Block
	Upload  *Upload `cbor:",omitempty"`
}

// AttemptID is unique in a mesh and never reused.
type AttemptID uint64

// AttemptState is where an attempt is in its life.
type AttemptState string

// The states of an attempt.
const (
	AttemptRunning   AttemptState = "running"
	AttemptSucceeded AttemptState = "succeeded"
	AttemptFailed    AttemptState = "failed"
	AttemptLost      AttemptState = "lost"   // through no fault of the job
	AttemptKilled    AttemptState = "killed" // no longer needed
)

// Attempt is one run of a task on one node.
type Attempt struct {
	ID          AttemptID
	Stage, Task int
	Node        string
	// Local says that the node held all of a map's input.
	Local      bool
	State      AttemptState
	Start, End int64
	// Bytes is the task's, kept here because tasks go when the job ends.
	Bytes int64
	Error string `cbor:",omitempty"`

	job *Job
}

func (a *Attempt) stage() *Stage { return a.job.Stages[a.Stage] }
func (a *Attempt) task() *Task   { return a.stage().task(a.Task) }
