package tracker

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/internal/base/term"
)

const (
	keptEvents   = 2000
	maxEventText = 300
	// activityOverlap covers entries that were stamped before an answer and applied after it.
	activityOverlap = 5 * time.Second
	// maxActivity bounds the attempts of one answer. The newest jobs come first.
	maxActivity = 50_000
)

// EventKind says what an Event is about.
type EventKind string

// The kinds of event.
const (
	EventNodeUp    EventKind = "node_up"
	EventNodeLost  EventKind = "node_lost"
	EventNewLeader EventKind = "new_leader"
	// EventMoved says that tasks must run again elsewhere.
	EventMoved EventKind = "tasks_moved"
	// EventRetry says that a task failed and will be tried again.
	EventRetry EventKind = "task_retried"
)

// Event is something that a user who watches a job or the mesh should hear of.
type Event struct {
	// Number counts up in a mesh, so that a watcher can tell which events are new.
	Number uint64    `json:"number"`
	Time   Time      `json:"time"`
	Kind   EventKind `json:"kind"`
	// Node is a name. Job is an ID, or empty for an event of the whole mesh.
	Node string `json:"node,omitempty"`
	Job  string `json:"job,omitempty"`
	Text string `json:"text"`
}

// Activity is what all jobs have done since some time.
type Activity struct {
	// Now is the leader's time. Next is the time to ask for next, and what the
	// answer then repeats is recognised by its ID or Number.
	Now  Time `json:"now"`
	Next Time `json:"next"`
	// Jobs has those that are running or have ended since, each with only the
	// attempts that are running or have ended since, and without counters.
	Jobs   []JobInfo `json:"jobs"`
	Events []Event   `json:"events"`
}

func (c change) note(event Event) {
	c.LastEvent++
	event.Number, event.Time = c.LastEvent, Time(c.now)
	event.Text, _, _ = strings.Cut(event.Text, "\n")
	event.Text = strings.ToValidUTF8(event.Text[:min(len(event.Text), maxEventText)], "")
	c.Events = append(c.Events[max(0, len(c.Events)+1-keptEvents):], event)
}

// noteMoves tells each job how many of its tasks the loss of a node's work sets back.
func (c change) noteMoves(node string, lose func()) {
	jobs, before := c.active, make([]int, len(c.active))
	for i, job := range jobs {
		before[i] = job.pending()
	}
	lose()
	for i, job := range jobs {
		if moved := job.pending() - before[i]; moved > 0 && !job.Ended() {
			c.note(Event{Kind: EventMoved, Node: node, Job: job.ID, Text: fmt.Sprintf("%s of node %s may have to run again", term.Count(moved, "task"), node)})
		}
	}
}

func (j *Job) pending() (tasks int) {
	for _, stage := range j.Stages {
		tasks += stage.pending
	}
	return tasks
}

// eventsOf returns what concerned a job while it ran.
func (s *State) eventsOf(job *Job) (events []Event) {
	for _, event := range s.Events {
		during := event.Number > job.EventsAfter && (!job.Ended() || event.Number <= job.EventsUntil)
		if during && (event.Job == "" || event.Job == job.ID) {
			events = append(events, event)
		}
	}
	return events
}

// Activity lists what has happened from since until now.
func (s *State) Activity(since Time, now int64) Activity {
	activity := Activity{Now: Time(now), Next: Time(now - int64(activityOverlap))}
	room := maxActivity
	for _, job := range slices.Backward(s.Jobs) {
		if job.Ended() && job.EndedAt < int64(since) {
			continue
		}
		info := job.Brief()
		for _, attempt := range slices.Backward(job.Attempts) {
			if attempt.State == AttemptRunning || room > 0 && attempt.End >= int64(since) {
				info.Attempts, room = append(info.Attempts, s.describeAttempt(job, attempt)), room-1
			}
		}
		slices.Reverse(info.Attempts)
		activity.Jobs = append(activity.Jobs, info)
	}
	slices.Reverse(activity.Jobs)
	for _, event := range s.Events {
		if event.Time >= since {
			activity.Events = append(activity.Events, event)
		}
	}
	return activity
}
