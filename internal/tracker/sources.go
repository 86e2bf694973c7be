package tracker

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/mrmesh/mrnode/internal/plan"
)

// ShuffleFile identifies what one attempt left for the next stage.
type ShuffleFile struct {
	_           struct{} `cbor:",toarray"`
	Stage, Task int
	Attempt     AttemptID
	Digest      uint64
}

// Source describes the file to the engine, all but its place.
func (f ShuffleFile) Source() plan.Source {
	return plan.Source{Stage: f.Stage, Task: f.Task, Digest: f.Digest}
}

func (f ShuffleFile) hash() uint64 {
	data := make([]byte, 0, 32)
	for _, field := range [...]uint64{uint64(f.Stage), uint64(f.Task), uint64(f.Attempt), f.Digest} {
		data = binary.LittleEndian.AppendUint64(data, field)
	}
	sum := sha256.Sum256(data)
	return binary.LittleEndian.Uint64(sum[:])
}

// Holding describes the shuffle files of one stage that a task reads from one
// node. It does not list a whole stage's, or orders would grow with maps times
// reducers: the node lists what it has, and the reader checks that.
type Holding struct {
	_     struct{} `cbor:",toarray"`
	Node  string
	Stage int
	// Count and Digest sum over the files.
	Count  int
	Digest uint64
	// Files lists them for a task that reads only some of the stage. Otherwise they
	// are those of the attempts from First to Last, but for Except, which is sorted.
	Files       []ShuffleFile
	First, Last AttemptID
	Except      []AttemptID
}

func (h *Holding) add(file ShuffleFile) {
	h.Count, h.Digest = h.Count+1, h.Digest+file.hash()
	h.First, h.Last = min(cmp.Or(h.First, file.Attempt), file.Attempt), max(h.Last, file.Attempt)
}

// Pick returns the holding's files. list gives all that the node has of the stage.
func (h Holding) Pick(list func() ([]ShuffleFile, error)) ([]ShuffleFile, error) {
	if len(h.Files) > 0 {
		return h.Files, nil
	}
	files, err := list()
	return slices.DeleteFunc(files, func(file ShuffleFile) bool {
		_, excepted := slices.BinarySearch(h.Except, file.Attempt)
		return excepted || file.Attempt < h.First || file.Attempt > h.Last
	}), err
}

// Check returns a *BadSource unless files are exactly the holding's.
func (h Holding) Check(files []ShuffleFile) error {
	var offered Holding
	for _, file := range files {
		offered.add(file)
	}
	if offered.Count == h.Count && offered.Digest == h.Digest {
		return nil
	}
	bad := &BadSource{Node: h.Node, Stage: h.Stage}
	// With too few, some are missing. With enough, nobody knows which are wrong.
	if len(files) < h.Count {
		for _, file := range files {
			bad.Offered = append(bad.Offered, file.Attempt)
		}
		slices.Sort(bad.Offered)
	}
	return bad
}

// BadSource says which shuffle files an attempt could not read: with a Node,
// all that it should have of the Stage but those Offered, or else one Task's.
type BadSource struct {
	Node        string `cbor:",omitempty"`
	Stage, Task int
	// Offered is sorted.
	Offered []AttemptID `cbor:",omitempty"`
}

func (*BadSource) Error() string { return "a map's output is missing or damaged" }

// SortSources puts the sources of all holdings in the order that plan.Task asks for.
func (a *Assignment) SortSources(sources []plan.Source) {
	rank := map[int]int{}
	for i, holding := range slices.Backward(a.Holdings) {
		rank[holding.Stage] = i
	}
	slices.SortFunc(sources, func(a, b plan.Source) int {
		if a.Stage != b.Stage {
			return rank[a.Stage] - rank[b.Stage]
		}
		return a.Task - b.Task
	})
}

// census says where a stage's winners were when a reader of it last started.
// Only a task's new winner outdates it, and readers that have started may do
// without that one: it has the old one's records, or they are killed.
type census struct {
	current  bool
	holdings []Holding // in order of node
	tasksOn  map[string][]int
}

func (j *Job) shuffleFile(id TaskID) ShuffleFile {
	winner := j.winner(id)
	return ShuffleFile{Stage: id.Stage, Task: id.Task, Attempt: winner.Attempt, Digest: winner.Result.Digest}
}

// surveyInputs brings up to date the census of each stage that a stage reads.
func (j *Job) surveyInputs(stage int) {
	for _, input := range j.Plan.Stages[stage].Inputs {
		if !j.Stages[input].census.current {
			j.Stages[input].census = j.takeCensus(input)
		}
	}
}

func (j *Job) takeCensus(index int) census {
	stage, taken := j.Stages[index], census{current: true, tasksOn: map[string][]int{}}
	byNode, all := map[string]*Holding{}, Holding{}
	for t := range stage.Tasks {
		winner := stage.Tasks[t].Winner
		if winner == nil {
			continue
		}
		if byNode[winner.Node] == nil {
			byNode[winner.Node] = &Holding{Node: winner.Node, Stage: index}
		}
		byNode[winner.Node].add(j.shuffleFile(TaskID{index, t}))
		taken.tasksOn[winner.Node] = append(taken.tasksOn[winner.Node], t)
		all.First, all.Last = min(cmp.Or(all.First, winner.Attempt), winner.Attempt), max(all.Last, winner.Attempt)
	}
	for _, attempt := range j.Attempts[j.findAttempt(all.First):j.findAttempt(all.Last)] {
		h := byNode[attempt.Node]
		if attempt.Stage != index || h == nil || attempt.ID < h.First || attempt.ID > h.Last {
			continue
		}
		if winner := attempt.task().Winner; winner == nil || winner.Attempt != attempt.ID {
			h.Except = append(h.Except, attempt.ID)
		}
	}
	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		taken.holdings = append(taken.holdings, *byNode[node])
	}
	return taken
}

// findAttempt returns where in Attempts an ID is or would be.
func (j *Job) findAttempt(id AttemptID) int {
	at, _ := slices.BinarySearchFunc(j.Attempts, id, func(a *Attempt, id AttemptID) int { return cmp.Compare(a.ID, id) })
	return at
}

// holdings describes the shuffle files that a task reads.
func (j *Job) holdings(stage int, task *Task) (holdings []Holding) {
	if inputs := j.Plan.Stages[stage].Inputs; len(task.Reads) == 0 && !j.Plan.Stages[stage].ReadsFiles() {
		holdings = slices.Clip(j.Stages[inputs[0]].census.holdings) // shared, since a census never changes
		for _, input := range inputs[1:] {
			holdings = append(holdings, j.Stages[input].census.holdings...)
		}
	}
	for _, id := range task.Reads {
		// Every producer has a winner: taking one away kills its consumers.
		node, file := j.winner(id).Node, j.shuffleFile(id)
		at := slices.IndexFunc(holdings, func(h Holding) bool { return h.Node == node && h.Stage == id.Stage })
		if at < 0 {
			at, holdings = len(holdings), append(holdings, Holding{Node: node, Stage: id.Stage})
		}
		holdings[at].add(file)
		holdings[at].Files = append(holdings[at].Files, file)
	}
	return holdings
}

// disown gives up the shuffle files that a consumer could not read, and returns
// their tasks. It spares winners younger than the consumer. The others have been
// in every census since it started, so replicas agree whenever theirs was taken.
func (c change) disown(consumer *Attempt, bad BadSource) (producers []*Task) {
	if !slices.Contains(consumer.job.Plan.Stages[consumer.Stage].Inputs, bad.Stage) {
		return nil
	}
	stage, suspects := consumer.job.Stages[bad.Stage], []int{bad.Task}
	if bad.Node != "" {
		suspects = stage.census.tasksOn[bad.Node]
	}
	for _, t := range suspects {
		task := stage.task(t)
		if task == nil || task == stage.Sampler || !task.held() || task.Winner.Attempt > consumer.ID {
			continue
		}
		if _, offered := slices.BinarySearch(bad.Offered, task.Winner.Attempt); !offered {
			task.Avoid, producers = []string{task.Winner.Node}, append(producers, task)
			c.setLost(stage, task, true)
		}
	}
	return producers
}
