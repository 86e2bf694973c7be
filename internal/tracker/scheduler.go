package tracker

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/catalog"
)

const (
	// ReportInterval is how often a node reports when it has no news.
	ReportInterval = 500 * time.Millisecond
	// decideInterval is the longest that a busy leader should leave between decisions.
	decideInterval = 100 * time.Millisecond
	// LossTimeout is how long a node may be silent before its work moves.
	LossTimeout = 2500 * time.Millisecond
	// inputGrace is how long a job waits for a node that it cannot do without.
	inputGrace = 30 * time.Second
	// nodeRest keeps a node with a full disk from failing task after task.
	nodeRest = 500 * time.Millisecond
	// resultLife is how long an unnamed output waits for its client.
	resultLife = 24 * time.Hour
)

// Scheduler is what one leader knows beyond the log. All of it may be lost.
type Scheduler struct {
	// since is when this leader began to listen without a break.
	since, lastDecision int64
	heard               map[string]*contact
	// news holds the reports that have not been acted on.
	news map[string]*Report
	jobs map[string]*jobNotes
	// starts are the last decision's, which the log may have refused or lost.
	starts []Command
	// recorded says that the last decision had events, so that the next must act on them.
	recorded bool
}

type contact struct {
	boot, sequence uint64
	at             int64
	status         map[AttemptID]string
	read           map[AttemptID]int64
	gauges         Gauges
	// finishedAt tells which nodes have a warm worker.
	finishedAt int64
	restsUntil int64
}

type jobNotes struct {
	queues map[int]*queue
	// weights sums each stage's output by bucket.
	weights map[int][]int64
	// waiting says why the job cannot go on, if it cannot.
	waiting string
	// homelessSince is when the last node that could run the job went.
	homelessSince int64
	// reserved says that the job has had to use a reserved slot.
	reserved bool
}

// NewScheduler starts a leader's term.
func NewScheduler(now int64) *Scheduler {
	return &Scheduler{
		since: now, lastDecision: now,
		heard: map[string]*contact{}, news: map[string]*Report{}, jobs: map[string]*jobNotes{},
	}
}

// Hear takes in a report, and says whether it calls for a decision.
func (s *Scheduler) Hear(report *Report, now int64) bool {
	last := s.heard[report.Node.ID]
	if last == nil {
		last = &contact{}
		s.heard[report.Node.ID] = last
	}
	if cmp.Or(cmp.Compare(report.Node.Boot, last.boot), cmp.Compare(report.Sequence, last.sequence)) < 0 {
		return false
	}
	last.boot, last.sequence, last.at = report.Node.Boot, report.Sequence, now
	last.status, last.read, last.gauges = report.Status, report.Read, report.Gauges
	if len(report.Ended) == 0 && !report.Registers {
		return false
	}
	s.news[report.Node.ID] = report
	return true
}

// Silence returns how long this leader has not heard from a node.
func (s *Scheduler) Silence(node string, now int64) time.Duration {
	last := s.since
	if contact := s.heard[node]; contact != nil {
		last = max(last, contact.at)
	}
	return time.Duration(now - last)
}

// Pause returns how long the leader may go without deciding, if nothing happens.
// It is longer without jobs, unless a node may be about to be lost.
func (s *Scheduler) Pause(state *State, now int64) time.Duration {
	const late = 2 * ReportInterval
	if !state.Idle() || slices.ContainsFunc(state.Nodes, func(node *Node) bool { return node.Alive && s.Silence(node.ID, now) > late }) {
		return decideInterval
	}
	return ReportInterval
}

// view is the context of one Decide.
type view struct {
	*State
	*Scheduler
	files *catalog.Catalog
	now   int64
}

// Decide returns the next commands. Call it again once they are applied, until
// it returns none. It takes a step in three parts, each on a state that has
// the part before: what has happened, what jobs do next, what starts where.
// Newer events go along with the later parts, since in a large mesh they never stop.
func (s *Scheduler) Decide(state *State, files *catalog.Catalog, now int64) []Command {
	if now-s.lastDecision > int64(LossTimeout-2*ReportInterval) {
		s.since = now // the silence may be this leader's own
	}
	s.lastDecision = now
	v := view{state, s, files, now}
	maps.DeleteFunc(s.jobs, func(id string, _ *jobNotes) bool { return state.activeJob(id) == nil })
	maps.DeleteFunc(s.heard, func(id string, c *contact) bool {
		return now-c.at > int64(LossTimeout) && s.news[id] == nil && state.Node(id) == nil
	})
	v.requeueUnstarted()
	events, due := v.recordEvents(), s.recorded
	if s.recorded = len(events) > 0; s.recorded && !due {
		return events
	}
	commands := v.advanceJobs()
	if len(commands) == 0 {
		s.starts = v.fillSlots()
		commands = s.starts
	}
	return slices.Concat(commands, events)
}

func (v view) requeueUnstarted() {
	for _, command := range v.starts {
		start := command.Start
		if start == nil {
			continue
		}
		if job := v.activeJob(start.Job); job != nil && job.Stages[start.Stage].task(start.Task).pending() {
			delete(v.notes(job).queues, start.Stage)
		}
	}
	v.starts = nil
}

func (v view) notes(job *Job) *jobNotes {
	notes := v.Scheduler.jobs[job.ID]
	if notes == nil {
		notes = &jobNotes{queues: map[int]*queue{}, weights: map[int][]int64{}}
		v.Scheduler.jobs[job.ID] = notes
	}
	return notes
}

func (v view) recordEvents() []Command {
	var commands []Command
	for _, id := range slices.Sorted(maps.Keys(v.news)) {
		report, node := v.news[id], v.Node(id)
		if report.Registers && (node == nil || node.Boot < report.Node.Boot || node.Boot == report.Node.Boot && !node.Alive) {
			commands = append(commands, Command{NodeUp: &NodeUp{Node: report.Node, Outputs: report.Outputs}})
		}
		for _, outcome := range report.Ended {
			if attempt := v.awaited(outcome.Attempt); attempt != nil {
				if v.heard[id].finishedAt = v.now; outcome.Cause == NodeError {
					v.heard[id].restsUntil = v.now + int64(nodeRest)
				}
				v.notes(attempt.job).weigh(attempt, outcome.Weights)
				outcome.Weights = nil
				commands = append(commands, Command{Finish: &outcome})
			}
		}
	}
	clear(v.news)
	for _, node := range v.Nodes {
		if node.Alive && v.Silence(node.ID, v.now) > LossTimeout {
			commands = append(commands, Command{NodeLost: &NodeLost{Node: node.ID, Boot: node.Boot}})
		}
	}
	return commands
}

func addWeights(sum, more []int64) []int64 {
	sum = append(sum, make([]int64, max(0, len(more)-len(sum)))...)
	for bucket, bytes := range more {
		sum[bucket] += bytes
	}
	return sum
}

func (v view) advanceJobs() []Command {
	var commands []Command
	for _, job := range v.active {
		commands = append(commands, v.advance(job)...)
	}
	for _, job := range v.Jobs {
		if job.Uncollected && v.now-job.EndedAt > int64(resultLife) {
			commands = append(commands, Command{Collect: job.ID})
		}
	}
	return append(commands, v.discardFailures()...)
}

func stopJob(job *Job, state JobState, format string, args ...any) []Command {
	return []Command{{Stop: &Stop{Job: job.ID, State: state, Reason: fmt.Sprintf(format, args...)}}}
}

// failOnPanic is deferred, or one bad job would bring down each new leader in turn.
func failOnPanic(job *Job, commands *[]Command) {
	if cause := recover(); cause != nil {
		*commands = append(*commands, stopJob(job, Failed, "the scheduler cannot handle this job: %v", cause)...)
	}
}

func (v view) advance(job *Job) (commands []Command) {
	defer failOnPanic(job, &commands)
	if job.outputsHeld() {
		return []Command{{Publish: job.ID}}
	}
	if job.Timeout > 0 && v.now-job.SubmittedAt > int64(job.Timeout) {
		return stopJob(job, Cancelled, "timed out after %v", job.Timeout)
	}
	notes := v.notes(job)
	notes.waiting = ""
	if _, nodes := v.capacity(job); nodes == 0 {
		notes.waiting, notes.homelessSince = "every node that could run the job's program is dead or draining", cmp.Or(notes.homelessSince, v.now)
		if v.now-max(notes.homelessSince, v.since) > int64(inputGrace) {
			return stopJob(job, Failed, "%s", notes.waiting)
		}
		return nil
	}
	notes.homelessSince = 0
	for _, index := range job.runnableStages() {
		if job.Stages[index].opened() {
			if stop := v.checkStranded(job, index); stop != nil {
				return stop
			}
			continue
		}
		var weights []int64
		for _, input := range job.Plan.Stages[index].Inputs {
			weights = addWeights(weights, notes.weights[input])
		}
		open, err := v.planStage(job, index, weights)
		if err != nil {
			return stopJob(job, Failed, "%v", err)
		}
		// One at a time, since the next stage's layout may have to follow this one's.
		return []Command{{OpenStage: open}}
	}
	return nil
}

// runnableStages returns the stages that have their input and whose output is
// still wanted, the one with the longest path ahead of it first. Lost output
// that every consumer has read is not made again.
func (j *Job) runnableStages() []int {
	var runnable []int
	wanted := make([]bool, len(j.Stages))
	ahead := make([]int, len(j.Stages))
	for i, stage := range slices.Backward(j.Stages) {
		for _, input := range j.Plan.Stages[i].Inputs {
			ahead[input] = max(ahead[input], ahead[i]+1)
		}
		if !wanted[i] && !j.writesOutput(i) || stage.complete() {
			continue
		}
		if j.inputsHeld(i) {
			runnable = append(runnable, i)
		} else if !stage.opened() || stage.pending > 0 {
			for _, input := range j.Plan.Stages[i].Inputs {
				wanted[input] = true
			}
		}
	}
	slices.SortFunc(runnable, func(a, b int) int { return cmp.Or(ahead[b]-ahead[a], a-b) })
	return runnable
}

// checkStranded fails a job whose input has had no live copy for too long.
func (v view) checkStranded(job *Job, stage int) []Command {
	q := v.queue(job, stage)
	if len(q.stranded) == 0 {
		return nil
	}
	_, split := v.holders(job, job.Stages[stage].task(q.stranded[0]).Splits)
	if split == nil {
		delete(v.notes(job).queues, stage) // a copy has turned up
		return nil
	}
	path := job.Inputs[split.File].Path
	for _, extent := range job.extentsOf(*split) {
		block, _ := v.files.Block(extent.Block)
		if slices.ContainsFunc(block.Nodes, v.alive) {
			continue
		}
		if len(block.Nodes) == 0 {
			return stopJob(job, Failed, "%s: every copy of one of its blocks is lost or corrupt", path)
		}
		since, names := v.since, []string{}
		for _, id := range block.Nodes {
			if node := v.Node(id); node != nil {
				since, names = max(since, node.LostAt), append(names, node.Name)
			}
		}
		why := fmt.Sprintf("%s: every copy of one of its blocks is on a dead node %v", path, names)
		if v.now-since > int64(inputGrace) {
			return stopJob(job, Failed, "%s", why)
		}
		v.notes(job).waiting = why
	}
	return nil
}
