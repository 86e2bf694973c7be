package tracker

import (
	"cmp"
	"slices"
	"time"
)

// These strategies serve a node that has run out of work of its own.

const (
	// Reading a map's input from another node is taken to cost this much.
	remoteDelay = 400 * time.Millisecond
	remoteRate  = 100 * mib // bytes a second

	// An attempt gets a backup when it has run this much longer than its peers.
	stragglerFactor = 2
	minStragglerAge = 3 * time.Second
)

// line is the tasks that wait for one node, which holds their input.
type line struct {
	holder *Node
	last   int
	// gain is how much sooner the last would be done elsewhere.
	gain time.Duration
}

func byGain(a, b line) int { return cmp.Compare(a.gain, b.gain) }

// remoteTask takes the last task of the longest line, if fetching its input is
// quicker than its wait.
func (r *round) remoteTask(job *Job, index int, _ *Node) (int, bool) {
	stage, q := job.Stages[index], r.queue(job, index)
	if stage.pending == 0 {
		return 0, false
	}
	lines := once(r.lines, stage, func() (lines []line) {
		for _, holder := range slices.Backward(r.Nodes) {
			if l := r.lineAt(job, stage, q, holder); l.gain > 0 {
				lines = append(lines, l)
			}
		}
		slices.SortStableFunc(lines, byGain)
		return lines
	})
	// Lines only shorten in a round, so the longest is the only one to measure again.
	for len(lines) > 0 {
		longest := lines[len(lines)-1]
		now := r.lineAt(job, stage, q, longest.holder)
		if now == longest {
			return longest.last, true
		}
		if lines = lines[:len(lines)-1]; now.gain > 0 {
			at, _ := slices.BinarySearchFunc(lines, now, byGain)
			lines = slices.Insert(lines, at, now)
		}
		r.lines[stage] = lines
	}
	return 0, false
}

func (r *round) lineAt(job *Job, stage *Stage, q *queue, holder *Node) line {
	tasks := r.trim(stage, q.byNode[holder.ID])
	if len(tasks) == 0 {
		delete(q.byNode, holder.ID)
		return line{}
	}
	q.byNode[holder.ID] = tasks
	task := stage.task(tasks[len(tasks)-1])
	turn := stage.expected(task)
	if busy := len(holder.attempts); busy > 0 {
		// An attempt that has run this long may well run as long again.
		turn = max(turn, time.Duration(r.now-holder.attempts[busy-1].Start))
	}
	wait := turn * time.Duration(2*len(tasks)-1) / time.Duration(2*job.slotsOn(holder))
	fetch := remoteDelay + time.Duration(float64(task.Bytes)/remoteRate*float64(time.Second))
	return line{holder: holder, last: task.index, gain: wait - fetch}
}

// expected guesses how long a task takes from those that have finished.
func (s *Stage) expected(task *Task) time.Duration {
	if s.held == 0 {
		return 0
	}
	mean := float64(s.took) / float64(s.held)
	return time.Duration(mean * max(1, float64(task.Bytes)*float64(s.held)/float64(s.tookBytes+1)))
}

// straggler finds a task whose only attempt is slow on another node.
func (r *round) straggler(job *Job, index int, node *Node) (int, bool) {
	stage := job.Stages[index]
	if stage.pending > 0 || stage.held == 0 {
		return 0, false
	}
	slow := once(r.stragglers, stage, func() []*Attempt { return r.slowAttempts(stage) })
	for len(slow) > 0 && r.taken[slow[0].task()] {
		slow = slow[1:]
	}
	r.stragglers[stage] = slow
	for _, attempt := range slow {
		if task := attempt.task(); attempt.Node != node.ID && !r.taken[task] && !slices.Contains(task.Avoid, node.ID) {
			return attempt.Task, true
		}
	}
	return 0, false
}

func (r *round) slowAttempts(stage *Stage) (slow []*Attempt) {
	for _, node := range r.Nodes {
		for _, attempt := range node.attempts {
			age := time.Duration(r.now - attempt.Start)
			if age > minStragglerAge && attempt.stage() == stage && attempt.task().mayStart() && age > stragglerFactor*stage.expected(attempt.task()) {
				slow = append(slow, attempt)
			}
		}
	}
	return slow
}
