// Package tracker owns jobs, tasks, attempts and scheduling decisions. It does
// no I/O, reads no clock and starts no goroutine.
//
// State is replicated and changes only through Apply, which checks a command
// and records it but decides nothing, so that a log replays alike in every
// version. Scheduler is the leader's alone: it hears reports, decides on
// commands and derives orders, and a new leader starts with an empty one.
//
// Times are Unix nanoseconds.
package tracker

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// State is all that the log knows of nodes and jobs.
type State struct {
	// Nodes is in order of ID.
	Nodes []*Node
	// Jobs is in order of submission.
	Jobs        []*Job
	LastAttempt AttemptID
	// Programs lists the hashes of the stored job programs, last used last.
	Programs []string
	// NodeChanges counts the times that a node came or went.
	NodeChanges uint64
	// Events holds the latest, oldest first.
	Events    []Event
	LastEvent uint64

	// The rest is derived by Reindex.
	jobs    map[string]*Job
	active  []*Job
	running map[AttemptID]*Attempt
	// stirred is no part of the state: see TakeStirred.
	stirred map[string]bool
}

// Node is a machine that runs attempts.
type Node struct {
	catalog.Node
	// Boot counts the node's starts.
	Boot     uint64
	Platform string
	Slots    int
	Memory   int64

	attempts []*Attempt // running here, oldest first
}

// Running returns how many attempts the node is running.
func (n *Node) Running() int { return len(n.attempts) }

// takesWork reports whether the node may start attempts of a program.
func (n *Node) takesWork(program Program) bool {
	return n.Alive && !n.Draining && program.runsOn(n.Platform)
}

// Reindex makes a new or freshly decoded State ready for use.
func (s *State) Reindex() {
	s.jobs, s.running, s.active = map[string]*Job{}, map[AttemptID]*Attempt{}, nil
	s.stirred = map[string]bool{}
	for _, job := range s.Jobs {
		s.jobs[job.ID] = job
		if job.Stages == nil {
			continue
		}
		if job.active() {
			s.active = append(s.active, job)
		}
		for _, attempt := range job.Attempts {
			attempt.job = job
			if attempt.State == AttemptRunning {
				s.running[attempt.ID] = attempt
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.running)) {
		s.index(s.running[id])
	}
	for _, job := range s.Jobs {
		for i, stage := range job.Stages {
			stage.recount()
			if stage.opened() {
				job.surveyInputs(i)
			}
		}
	}
}

func (s *State) index(attempt *Attempt) {
	s.running[attempt.ID], s.stirred[attempt.Node] = attempt, true
	node, task := s.Node(attempt.Node), attempt.task()
	node.attempts = append(node.attempts, attempt)
	task.running = append(task.running, attempt)
	attempt.job.running++
}

func (s *State) unindex(attempt *Attempt) {
	delete(s.running, attempt.ID)
	s.stirred[attempt.Node] = true
	node, task := s.Node(attempt.Node), attempt.task()
	node.attempts = without(node.attempts, attempt)
	task.running = without(task.running, attempt)
	attempt.job.running--
}

// TakeStirred calls stir for each node whose Orders may have become urgent since the last call.
func (s *State) TakeStirred(stir func(node string)) {
	for node := range s.stirred {
		stir(node)
	}
	clear(s.stirred)
}

func (s *State) stirAll() {
	for _, node := range s.Nodes {
		s.stirred[node.ID] = true
	}
}

// without returns a new slice, so that a loop over the old one may go on.
func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(other T) bool { return other == item })
}

func (s *State) findNode(id string) (int, bool) {
	return slices.BinarySearchFunc(s.Nodes, id, func(n *Node, id string) int { return cmp.Compare(n.ID, id) })
}

// Node returns the node with this ID, or nil.
func (s *State) Node(id string) *Node {
	if i, found := s.findNode(id); found {
		return s.Nodes[i]
	}
	return nil
}

// nodeName falls back on the ID of a node that has been forgotten.
func (s *State) nodeName(id string) string {
	if node := s.Node(id); node != nil {
		return node.Name
	}
	return id
}

func (s *State) alive(id string) bool {
	node := s.Node(id)
	return node != nil && node.Alive
}

// CatalogNodes returns every node, lost ones too, as placement sees them.
func (s *State) CatalogNodes() []catalog.Node {
	nodes := make([]catalog.Node, len(s.Nodes))
	for i, node := range s.Nodes {
		nodes[i] = node.Node
	}
	return nodes
}

// FindJob returns the one job whose ID starts with prefix.
func (s *State) FindJob(prefix string) (*Job, error) {
	if job := s.jobs[prefix]; job != nil {
		return job, nil
	}
	var found *Job
	for _, job := range s.Jobs {
		if prefix == "" || !strings.HasPrefix(job.ID, prefix) {
			continue
		}
		if found != nil {
			return nil, wire.Errorf(wire.Invalid, "%q starts more than one job's ID: %s and %s", prefix, found.ID, job.ID)
		}
		found = job
	}
	if found == nil {
		return nil, wire.Errorf(wire.NotFound, "no job has the ID %q", prefix)
	}
	return found, nil
}

// activeJob returns nil for a job that is unknown, closing or ended.
func (s *State) activeJob(id string) *Job {
	if job := s.jobs[id]; job != nil && job.active() {
		return job
	}
	return nil
}

// Idle reports whether no job has tasks left to run.
func (s *State) Idle() bool { return len(s.active) == 0 }
