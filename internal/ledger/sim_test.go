package ledger_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// TestSimulation runs seeded meshes under faults. MRNODE_SIM_RUNS sets how many.
func TestSimulation(t *testing.T) {
	runs, err := strconv.Atoi(cmp.Or(os.Getenv("MRNODE_SIM_RUNS"), "500"))
	if err != nil {
		t.Fatal(err)
	}
	tally := map[string]int{}
	for seed := range runs {
		if !t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { simulate(t, uint64(seed), tally) }) {
			return
		}
	}
	fmt.Println(runs, "simulated runs:", tally)
}

func simulate(t *testing.T, seed uint64, tally map[string]int) {
	w := newWorld(t, seed, 1+int(seed%5), 1+int(seed/5%3))
	blocks, size := 1+w.rand.IntN(6), 1+w.rand.IntN(6)
	w.put(blocks, size, 1+w.rand.IntN(3))
	w.noise = []float64{0, 0.05, 0.2}[w.rand.IntN(3)]
	var ids []string
	for range 1 + w.rand.IntN(2) {
		ids = append(ids, w.submitRandom(blocks*size, size))
	}
	input, _ := w.leader.Catalog.Stat("/in")
	inputBlocks := w.leader.Catalog.BlocksOf([]catalog.File{input.File})
	if w.chance(0.2) {
		w.mustCommit(ledger.Entry{Files: &catalog.Command{Remove: &catalog.Remove{Paths: []string{"/in"}, SkipTrash: true}}})
	}
	for range w.rand.IntN(10) {
		w.run(w.rand.IntN(12))
		if fault := w.strike(ids); !w.leader.Tracker.Idle() {
			tally[fault]++
		}
	}
	w.noise = 0
	w.runUntil("the faults to pass", func() bool { return len(w.later) == 0 })

	inputLost := slices.ContainsFunc(inputBlocks, func(block catalog.Block) bool {
		return !slices.ContainsFunc(block.Nodes, func(id string) bool { return w.machine(id).up })
	})
	for _, id := range ids {
		job := w.finish(id)
		tally["job "+string(job.State)]++
		if w.jobs[id].toS3 {
			tally["in S3, "+string(job.State)]++
		}
		w.checkEnding(job, blocks*size, inputLost)
	}
	w.now += int64(25 * time.Hour) // what is kept for replaying expires
	w.runUntil("the nodes to clear up", func() bool {
		return !slices.ContainsFunc(w.nodes, func(m *machine) bool { return m.up && len(m.running)+len(m.ended)+len(m.outputs)+len(m.kept) > 0 })
	})
	w.run(1)
	files := w.leader.Catalog
	if named := files.BlocksOf(catalog.FilesOf(files.Walk("/"))); len(named) != len(files.Blocks) || len(files.Holds)+len(files.Leases)+len(files.Reserved) > 0 {
		t.Fatalf("ended jobs left something in the catalog: %+v", files)
	}
	w.compareReplicas()
}

// randomPlan grows a graph from loose ends: it starts, forks, joins and extends them.
func (w *world) randomPlan() plan.Plan {
	p := plan.Plan{Inputs: []plan.Input{{PerMap: w.rand.Int64N(4)}}}
	var loose []int
	add := func(stage plan.Stage) {
		loose, p.Stages = append(loose, len(p.Stages)), append(p.Stages, stage)
	}
	end := func(sink plan.Sink) (stage int) {
		stage, loose = loose[len(loose)-1], loose[:len(loose)-1]
		p.Stages[stage].Sink, p.Stages[stage].Partition = sink, plan.Partition(w.rand.IntN(3))
		return stage
	}
	for range 1 + w.rand.IntN(4) {
		switch step := w.rand.IntN(10); {
		case len(loose) == 0 || step < 2:
			if add(plan.Stage{}); w.chance(0.3) {
				add(plan.Stage{Inputs: []int{end(plan.ToSurvey)}, Surveyed: true})
			}
		case step < 3:
			fork := []int{end(plan.ToForward)}
			add(plan.Stage{Inputs: fork})
			add(plan.Stage{Inputs: fork})
		case step < 8 && len(loose) > 1:
			sink := []plan.Sink{plan.ToHash, plan.ToForward}[w.rand.IntN(2)]
			add(plan.Stage{Inputs: []int{end(sink), end(sink)}})
		default:
			add(plan.Stage{Inputs: []int{end([]plan.Sink{plan.ToHash, plan.ToRange, plan.ToForward}[w.rand.IntN(3)])}})
		}
	}
	for i, stage := range loose[1:] {
		p.Stages[stage].Output = fmt.Sprint("output", i)
	}
	return p
}

func (w *world) submitRandom(records, blockSize int) string {
	does := behaviour{plan: w.randomPlan(), randomKeys: w.chance(0.5), toS3: w.chance(0.3), ticks: func(*machine, *tracker.Assignment) int64 {
		if w.chance(0.03) {
			return 60
		}
		return 1 + w.rand.Int64N(5)
	}}
	if w.chance(0.05) {
		does.poison = 1 + w.rand.IntN(records)
	}
	return w.submit(tracker.Spec{Reducers: w.rand.IntN(4), SplitSize: w.rand.Int64N(2) * int64(1+blockSize/2), Replicas: 1 + w.rand.IntN(2)}, does)
}

// strike causes one fault, and sees to it that it passes.
func (w *world) strike(jobs []string) string {
	m, lasts := w.nodes[w.rand.IntN(len(w.nodes))], 1+w.rand.IntN(50)
	switch kind := w.rand.IntN(20); {
	case !m.up || kind < 5:
		w.failOver()
		return "election"
	case kind < 7:
		drain := func(on bool) {
			w.commit(ledger.Entry{Jobs: []tracker.Command{{Drain: &tracker.Drain{Node: m.info.ID, On: on}}}})
		}
		drain(true)
		w.after(lasts, func() { drain(false) })
		return "drain"
	case kind < 11:
		m.up = false
		w.after(lasts, m.boot)
		return "restart"
	case kind < 13:
		m.cutOff = true
		w.after(lasts, func() { m.cutOff = false })
		return "partition"
	case kind < 14:
		m.deaf = true
		w.after(lasts, func() { m.deaf = false })
		return "one-way partition"
	case kind < 17:
		for _, id := range slices.Sorted(maps.Keys(m.outputs)) {
			switch w.rand.IntN(8) {
			case 0, 1:
				m.outputs[id].corrupt = true
			case 2:
				m.outputs[id].Digest++
				m.outputs[id].corrupt = true
			case 3:
				delete(m.outputs, id)
			}
		}
		return "corrupt shuffle"
	case kind < 19 || w.chance(0.7):
		m.up = false
		w.addNode(m.info.Slots)
		w.after(lasts, func() { w.commit(ledger.Entry{Jobs: []tracker.Command{{Forget: m.info.ID}}}) })
		return "wipe"
	}
	w.commit(ledger.Entry{Jobs: []tracker.Command{{Stop: &tracker.Stop{Job: jobs[0], State: tracker.Cancelled}}}})
	return "cancel"
}

// A backup that is running at the fourth failure gets to make a fifth.
var poisonFailure = regexp.MustCompile(`failed [45] times: poison$`)

func (w *world) checkEnding(job tracker.JobInfo, records int, inputLost bool) {
	poisoned := w.jobs[job.ID].poison != 0
	w.checkBucket(job)
	switch {
	case job.State == tracker.Cancelled:
	case job.State == tracker.Failed && job.Error == errUploadGone && w.bucket.sabotaged:
	case job.State == tracker.Failed && poisoned && poisonFailure.MatchString(job.Error):
		w.checkReplay(job.ID)
	case job.State == tracker.Failed && inputLost && strings.HasPrefix(job.Error, "/in: every copy"):
	default:
		w.checkOutput(job, records)
		return
	}
	if _, published := w.leader.Catalog.Stat(job.Output); published {
		w.t.Fatalf("job %s is %s and has output", job.ID, job.State)
	}
}

// checkReplay asserts that the kept task is the one that reads the poison.
func (w *world) checkReplay(id string) {
	l := w.restored(w.leader)
	job, _ := l.Tracker.FindJob(id)
	a, err := job.Replay("", l.Catalog)
	if err != nil || a.Broken != "" {
		w.t.Fatalf("cannot replay job %s: %v %+v", id, err, a)
	}
	if records, unreachable := w.nodes[0].read(a); unreachable == nil && !slices.Contains(records, w.jobs[id].poison) {
		w.t.Fatalf("the replay of job %s reads %v, without %d", id, records, w.jobs[id].poison)
	}
}
