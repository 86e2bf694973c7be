package tracker

import (
	"cmp"
	"slices"
	"time"
)

const (
	// ReservedSlots is how many attempts a node may be given beyond its slots.
	ReservedSlots = 1
	reserveAfter  = 500 * time.Millisecond
	smallTask     = 16 * mib
)

// queue holds a stage's pending tasks. A task is in the list of each node that
// has its input, so entries go stale and are dropped when met.
type queue struct {
	// The queue is built afresh when any of these changes.
	nodeChanges uint64
	sampling    bool
	// filed counts the entries of Stage.reopened that it has taken in.
	filed int

	// again holds tasks that have run before. They go first, and anywhere.
	again    []int
	byNode   map[string][]int
	anywhere []int
	// stranded tasks have input with no live copy.
	stranded []int
}

func (v view) queue(job *Job, index int) *queue {
	stage, notes := job.Stages[index], v.notes(job)
	q := notes.queues[index]
	if q == nil || q.nodeChanges != v.NodeChanges || q.sampling != stage.sampling() {
		q = &queue{nodeChanges: v.NodeChanges, sampling: stage.sampling(), filed: len(stage.reopened), byNode: map[string][]int{}}
		notes.queues[index] = q
		for t := SamplerIndex; t < len(stage.Tasks); t++ {
			v.file(q, job, stage.task(t))
		}
		if !q.sampling && !job.Plan.Stages[index].ReadsFiles() {
			heavyFirst(stage, q.anywhere)
		}
	}
	for ; q.filed < len(stage.reopened); q.filed++ {
		v.file(q, job, stage.task(stage.reopened[q.filed]))
	}
	return q
}

// heavyFirst moves tasks of twice the mean size or more to the front. The stage
// cannot end before they do, so the others had best run beside them.
func heavyFirst(stage *Stage, tasks []int) {
	var total int64
	for _, t := range tasks {
		total += stage.task(t).Bytes
	}
	heavy := 2*total/int64(max(len(tasks), 1)) + 1
	slices.SortStableFunc(tasks, func(a, b int) int { return cmp.Compare(stage.task(b).Bytes/heavy, stage.task(a).Bytes/heavy) })
}

func (v view) file(q *queue, job *Job, task *Task) {
	if task == nil || !task.pending() || q.sampling != (task.index == SamplerIndex) {
		return
	}
	holders, stranded := v.holders(job, task.Splits)
	if len(task.Reads) == 1 {
		holders = []string{job.winner(task.Reads[0]).Node}
	}
	holders = slices.DeleteFunc(holders, func(node string) bool { return !v.Node(node).takesWork(job.Program) })
	switch {
	case stranded != nil:
		q.stranded = append(q.stranded, task.index)
	case task.hasRun():
		q.again = append(q.again, task.index)
	case len(holders) == 0:
		q.anywhere = append(q.anywhere, task.index)
	default:
		for _, node := range holders {
			q.byNode[node] = append(q.byNode[node], task.index)
		}
	}
}

// round is one filling of the free slots. It counts its own decisions, which
// the state does not show yet.
type round struct {
	view
	commands []Command
	taken    map[*Task]bool
	onNode   map[*Node][]*Job
	ofJob    map[*Job]int
	// These are worked out once, and not for every node.
	runnable   map[*Job][]int
	lines      map[*Stage][]line
	stragglers map[*Stage][]*Attempt
}

// A strategy finds a task of the stage for the node.
type strategy func(r *round, job *Job, stage int, node *Node) (task int, found bool)

func (v view) fillSlots() []Command {
	if len(v.active) == 0 {
		return nil
	}
	r := &round{
		view: v, taken: map[*Task]bool{}, onNode: map[*Node][]*Job{}, ofJob: map[*Job]int{},
		runnable: map[*Job][]int{}, lines: map[*Stage][]line{}, stragglers: map[*Stage][]*Attempt{},
	}
	// Every node gets the work that suits it before any takes what does not.
	for _, find := range []strategy{(*round).ownTask, (*round).remoteTask, (*round).straggler} {
		nodes := r.nodesWithRoom(0)
		for len(nodes) > 0 {
			nodes = slices.DeleteFunc(nodes, func(node *Node) bool { return !r.fillSlot(node, find) })
		}
	}
	r.fillReservedSlots()
	return r.commands
}

// fillReservedSlots keeps a small job from waiting for a large one's long
// tasks: each node takes one small task beyond its slots, for a job that has none running.
func (r *round) fillReservedSlots() {
	for _, job := range r.active {
		notes := r.notes(job)
		if job.running+r.ofJob[job] == 0 && (notes.reserved || r.now-job.idleSince() >= int64(reserveAfter)) && r.startReserved(job) {
			notes.reserved = true
		}
	}
}

func (r *round) startReserved(job *Job) bool {
	for _, node := range r.nodesWithRoom(ReservedSlots) {
		stage, task, found := r.search(job, node, (*round).ownTask)
		if found && job.Stages[stage].task(task).Bytes <= smallTask {
			r.start(job, stage, task, node)
			return true
		}
	}
	return false
}

func (r *round) busy(node *Node) int { return len(node.attempts) + len(r.onNode[node]) }

// nodesWithRoom lists the least busy first, and of those the one that worked last.
// It leaves out nodes that have missed a report, which may well be dead, and
// those whose disk has just failed a task.
func (r *round) nodesWithRoom(extraSlots int) []*Node {
	var nodes []*Node
	for _, node := range r.Nodes {
		if !node.Alive || r.busy(node) >= node.Slots+extraSlots {
			continue
		}
		if contact := r.heard[node.ID]; contact != nil && r.now-contact.at < int64(2*ReportInterval) && r.now >= contact.restsUntil {
			nodes = append(nodes, node)
		}
	}
	slices.SortStableFunc(nodes, func(a, b *Node) int {
		return cmp.Or(r.busy(a)-r.busy(b), cmp.Compare(r.heard[b.ID].finishedAt, r.heard[a.ID].finishedAt))
	})
	return nodes
}

// fillSlot gives one slot to the job that has the fewest.
func (r *round) fillSlot(node *Node, find strategy) bool {
	if r.busy(node) >= node.Slots {
		return false
	}
	jobs := slices.Clone(r.active)
	slices.SortStableFunc(jobs, func(a, b *Job) int { return a.running + r.ofJob[a] - b.running - r.ofJob[b] })
	for _, job := range jobs {
		allowed, fits := r.room(job, node)
		if !allowed {
			continue
		}
		if stage, task, found := r.search(job, node, find); found {
			// If it does not fit, the slot stays empty: others would keep the memory for ever.
			if fits {
				r.start(job, stage, task, node)
			}
			return fits
		}
	}
	return false
}

func (r *round) search(job *Job, node *Node, find strategy) (stage, task int, found bool) {
	defer failOnPanic(job, &r.commands)
	if !node.takesWork(job.Program) {
		return 0, 0, false
	}
	for _, stage := range once(r.runnable, job, job.runnableStages) {
		if task, found := find(r, job, stage, node); found {
			return stage, task, true
		}
	}
	return 0, 0, false
}

func once[K comparable, V any](known map[K]V, key K, find func() V) V {
	value, found := known[key]
	if !found {
		value = find()
		known[key] = value
	}
	return value
}

// room says whether the job's own limits allow it one more attempt on the
// node, and whether that fits beside the other jobs'.
func (r *round) room(job *Job, node *Node) (allowed, fits bool) {
	jobs := slices.Clone(r.onNode[node])
	for _, attempt := range node.attempts {
		jobs = append(jobs, attempt.job)
	}
	own, memory := 1, job.TaskMemory
	for _, other := range jobs {
		if memory += other.TaskMemory; other == job {
			own++
		}
	}
	// One attempt may always run, or a node that joined with little memory could strand the job.
	allowed = own == 1 || own <= job.slotsOn(node) && int64(own)*job.TaskMemory <= job.memoryOn(node)
	return allowed, len(jobs) == 0 || memory <= node.Memory
}

func (r *round) start(job *Job, stage, index int, node *Node) {
	task := job.Stages[stage].task(index)
	r.taken[task], r.onNode[node] = true, append(r.onNode[node], job)
	r.ofJob[job]++
	r.commands = append(r.commands, Command{Start: &Start{
		Job: job.ID, Stage: stage, Task: index, Node: node.ID, Boot: node.Boot,
		Local: r.isLocal(job, stage, task, node),
	}})
}

func (r *round) isLocal(job *Job, stage int, task *Task, node *Node) bool {
	if !job.Plan.Stages[stage].ReadsFiles() {
		return len(task.Reads) == 1 && job.winner(task.Reads[0]).Node == node.ID
	}
	if slices.ContainsFunc(task.Splits, func(split Split) bool { return job.Inputs[split.File].ETag != "" }) {
		return false
	}
	stored := slices.ContainsFunc(task.Splits, func(split Split) bool { return len(job.extentsOf(split)) > 0 })
	holders, _ := r.holders(job, task.Splits)
	return !stored || slices.Contains(holders, node.ID)
}

// trim drops from both ends of a list of new tasks those that have started.
func (r *round) trim(stage *Stage, list []int) []int {
	started := func(t int) bool { return !stage.task(t).pending() || stage.task(t).hasRun() || r.taken[stage.task(t)] }
	for len(list) > 0 && started(list[0]) {
		list = list[1:]
	}
	for len(list) > 0 && started(list[len(list)-1]) {
		list = list[:len(list)-1]
	}
	return list
}

func (r *round) ownTask(job *Job, index int, node *Node) (int, bool) {
	stage, q := job.Stages[index], r.queue(job, index)
	waits := func(t int) bool { return stage.task(t).pending() && !r.taken[stage.task(t)] }
	for len(q.again) > 0 && !waits(q.again[0]) {
		q.again = q.again[1:]
	}
	for _, t := range q.again {
		if task := stage.task(t); waits(t) && task.NotBefore <= r.now && r.accepts(job, task, node) {
			return t, true
		}
	}
	q.byNode[node.ID], q.anywhere = r.trim(stage, q.byNode[node.ID]), r.trim(stage, q.anywhere)
	for _, list := range [][]int{q.byNode[node.ID], q.anywhere} {
		if len(list) > 0 {
			return list[0], true
		}
	}
	return 0, false
}

// accepts is false for a node that the task avoids, unless it avoids them all.
func (r *round) accepts(job *Job, task *Task, node *Node) bool {
	return !slices.Contains(task.Avoid, node.ID) || !slices.ContainsFunc(r.Nodes, func(other *Node) bool {
		return other.takesWork(job.Program) && !slices.Contains(task.Avoid, other.ID)
	})
}
