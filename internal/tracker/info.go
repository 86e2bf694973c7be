package tracker

import (
	"cmp"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/plan"
)

// Summary is a job's progress and counters.
type Summary struct {
	Stages   []StageInfo
	Counters map[string]int64
	Skipped  []string
	// Parts lists an output that has no folder in the catalog or in S3, once all of it is in.
	Parts []NamedPart
}

// NamedPart says which attempt wrote a file of the output folder.
type NamedPart struct {
	Name    string
	Attempt AttemptID
}

// JobInfo describes a job to users.
type JobInfo struct {
	ID    string   `json:"id"`
	Name  string   `json:"name"`
	State JobState `json:"state"`
	Error string   `json:"error"`
	// Waiting says what holds the job up, if anything does.
	Waiting string `json:"waiting,omitempty"`
	// Replayable says that the mesh still has the input of the task that failed the job.
	Replayable bool             `json:"replayable,omitempty"`
	Output     string           `json:"output,omitempty"`
	Submitted  Time             `json:"submitted"`
	Ended      Time             `json:"ended,omitzero"`
	Stages     []StageInfo      `json:"stages"`
	Counters   map[string]int64 `json:"counters,omitzero"`
	// Skipped describes the first of the records that --skip-bad passed over.
	Skipped  []string      `json:"skipped,omitempty"`
	Attempts []AttemptInfo `json:"attempts,omitzero"`
	// Events lists what happened to the mesh and the job while it ran, oldest first.
	Events []Event `json:"events,omitempty"`
}

// StageInfo describes a stage. Tasks is zero until they are planned.
type StageInfo struct {
	Kind  string `json:"kind"`
	Steps string `json:"steps"`
	// Inputs are the stages that this one reads.
	Inputs []int `json:"inputs,omitempty"`
	Tasks  int   `json:"tasks"`
	Done   int   `json:"done"`
	// Running counts the attempts under way, and Local the done maps that ran beside their input.
	Running int `json:"running"`
	Local   int `json:"local"`
	// Bytes is about how much the tasks have to read, and Read how much of that they have.
	Bytes int64 `json:"bytes"`
	Read  int64 `json:"read"`
	// Start is when the first attempt began, and End when the stage was last complete.
	Start Time `json:"start,omitzero"`
	End   Time `json:"end,omitzero"`
	// Heaviest has the keys with the most records among those that the done tasks read.
	Heaviest []plan.HeavyKey `json:"heaviest_keys,omitempty"`
}

// AttemptInfo describes an attempt.
type AttemptInfo struct {
	ID    AttemptID    `json:"id"`
	Stage int          `json:"stage"`
	Kind  string       `json:"kind"`
	Task  int          `json:"task"`
	Node  string       `json:"node"`
	Local bool         `json:"local"`
	State AttemptState `json:"state"`
	Error string       `json:"error,omitempty"`
	// Status is what a running attempt last said of itself.
	Status string `json:"status,omitempty"`
	Start  Time   `json:"start"`
	End    Time   `json:"end,omitzero"`
	// NodeID tells apart nodes that have had the same name.
	NodeID string `json:"node_id"`
	// Bytes is about how much the task has to read.
	Bytes int64 `json:"bytes"`
}

// Time is Unix nanoseconds that appear in JSON as RFC 3339.
type Time int64

// Time returns t in the local zone.
func (t Time) Time() time.Time { return time.Unix(0, int64(t)) }

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) { return t.Time().UTC().MarshalJSON() }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(text []byte) error {
	var parsed time.Time
	err := parsed.UnmarshalJSON(text)
	*t = Time(parsed.UnixNano())
	return err
}

// stages describes the stages before any has tasks.
func (s Spec) stages() []StageInfo {
	stages := make([]StageInfo, len(s.Plan.Stages))
	for i, stage := range s.Plan.Stages {
		stages[i] = StageInfo{Kind: s.kind(i, 0), Steps: stage.Label, Inputs: stage.Inputs}
	}
	return stages
}

func (s Spec) kind(stage, task int) string {
	switch {
	case task == SamplerIndex:
		return "sample"
	case s.Plan.Stages[stage].Sink == plan.ToSurvey:
		return "survey"
	case s.Plan.Stages[stage].ReadsFiles() || s.readsForwarded(stage):
		return "map"
	}
	return "reduce"
}

func (s Spec) readsForwarded(stage int) bool {
	inputs := s.Plan.Stages[stage].Inputs
	return len(inputs) > 0 && s.Plan.Stages[inputs[0]].Sink == plan.ToForward
}

func (j *Job) progress() []StageInfo {
	if j.Summary != nil {
		return j.Summary.Stages
	}
	stages := j.stages()
	for i, stage := range j.Stages {
		info := &stages[i]
		info.Tasks, info.Done, info.Running, info.Local = len(stage.Tasks), stage.held, stage.running, stage.local
		info.Bytes, info.Read, info.Start = stage.bytes, stage.tookBytes, Time(stage.Start)
		if stage.complete() {
			info.End = Time(stage.End)
		}
	}
	return stages
}

// summarize sums the counters of the winners, so that each task counts once.
func (j *Job) summarize() *Summary {
	if j.Summary != nil {
		return j.Summary
	}
	summary := &Summary{Stages: j.progress(), Counters: map[string]int64{
		plan.MapInputRecords: 0, plan.MapOutputRecords: 0, plan.ReduceInputGroups: 0,
		plan.ReduceOutputRecords: 0, plan.ShuffleRemoteBytes: 0,
	}}
	for i, stage := range j.Stages {
		// Output that was lost after its use still counts as done.
		info := &summary.Stages[i]
		info.Done, info.Local, info.Read = 0, 0, 0
		for t := range stage.Tasks {
			winner := stage.Tasks[t].Winner
			if winner == nil {
				continue
			}
			info.add(&stage.Tasks[t])
			for name, count := range winner.Result.Counters {
				summary.Counters[name] += count
			}
			room := plan.MaxListedSkips - len(summary.Skipped)
			summary.Skipped = append(summary.Skipped, winner.Result.Skipped[:min(room, len(winner.Result.Skipped))]...)
		}
		if info.Done == info.Tasks {
			info.End = Time(stage.End)
		}
	}
	if j.outputsHeld() && j.Output == "" && j.S3Output == "" {
		for name, winner := range j.parts() {
			summary.Parts = append(summary.Parts, NamedPart{name, winner.Attempt})
		}
	}
	return summary
}

// add counts a task that has a winner.
func (s *StageInfo) add(task *Task) {
	if s.Done, s.Read = s.Done+1, s.Read+task.Bytes; task.Winner.Local {
		s.Local++
	}
	s.Heaviest = append(s.Heaviest, task.Winner.Result.Heaviest...)
	slices.SortStableFunc(s.Heaviest, func(a, b plan.HeavyKey) int { return cmp.Compare(b.Records, a.Records) })
	s.Heaviest = s.Heaviest[:min(len(s.Heaviest), plan.MaxHeavyKeys)]
}

// Brief describes a job without its counters and attempts.
func (j *Job) Brief() JobInfo {
	return JobInfo{
		ID: j.ID, Name: j.Name, State: j.State, Error: j.Error, Output: cmp.Or(j.Output, j.S3Output), Waiting: j.Closing.describe(),
		Submitted: Time(j.SubmittedAt), Ended: Time(j.EndedAt), Stages: j.progress(), Replayable: j.Culprit != 0,
	}
}

// Progress is Brief with the job's events.
func (s *State) Progress(job *Job) JobInfo {
	info := job.Brief()
	info.Events = s.eventsOf(job)
	return info
}

// Describe describes a job in full.
func (s *State) Describe(job *Job) JobInfo {
	info, summary := s.Progress(job), job.summarize()
	info.Counters, info.Skipped = summary.Counters, summary.Skipped
	info.Attempts = make([]AttemptInfo, len(job.Attempts))
	for i, attempt := range job.Attempts {
		info.Attempts[i] = s.describeAttempt(job, attempt)
	}
	return info
}

func (s *State) describeAttempt(job *Job, a *Attempt) AttemptInfo {
	return AttemptInfo{
		ID: a.ID, Stage: a.Stage, Kind: job.kind(a.Stage, a.Task), Task: a.Task, Node: s.nodeName(a.Node), NodeID: a.Node,
		Local: a.Local, State: a.State, Error: a.Error, Start: Time(a.Start), End: Time(a.End), Bytes: a.Bytes,
	}
}
