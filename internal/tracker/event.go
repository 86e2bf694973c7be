package tracker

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
