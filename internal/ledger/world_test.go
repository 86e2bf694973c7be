package ledger_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const tick = int64(100 * time.Millisecond)

// world is a mesh in one goroutine: the real ledger and scheduler, with
// simulated time, network, nodes and data. Each byte of input is one record.
type world struct {
	t    testing.TB
	rand *rand.Rand
	now  int64

	leader, follower *ledger.Ledger
	// deposed is an old leader's state, which goes on answering now and then.
	deposed   *ledger.Ledger
	scheduler *tracker.Scheduler
	nodes     []*machine
	later     []event
	// noise is the chance that a message or a command is dropped, repeated or delayed.
	noise float64

	blocks    map[catalog.BlockID][]int
	jobs      map[string]behaviour
	lastNonce uint64
	bucket    bucket
}

type event struct {
	at int64
	do func()
}

// behaviour is what a simulated job's code does.
type behaviour struct {
	plan       plan.Plan
	randomKeys bool
	// poison is a record that always fails its map, or zero.
	poison int
	toS3   bool
	ticks  func(*machine, *tracker.Assignment) int64
}

func newWorld(t testing.TB, seed uint64, nodes, slots int) *world {
	w := &world{
		t: t, rand: rand.New(rand.NewPCG(seed, 0)), now: int64(time.Hour),
		leader: ledger.New(), follower: ledger.New(), blocks: map[catalog.BlockID][]int{}, jobs: map[string]behaviour{},
		bucket: bucket{uploads: map[string][]int{}, objects: map[string]object{}},
	}
	w.elect()
	for range nodes {
		w.addNode(slots)
	}
	w.run(2)
	return w
}

func (w *world) chance(p float64) bool { return w.rand.Float64() < p }

func (w *world) after(ticks int, do func()) {
	w.later = append(w.later, event{w.now + int64(ticks)*tick, do})
}

// unreliably does something now, or under noise never, late or twice.
func (w *world) unreliably(do func()) {
	switch {
	case !w.chance(w.noise):
		do()
	case w.chance(0.4):
	case w.chance(0.5):
		do()
		fallthrough
	default:
		w.after(1+w.rand.IntN(30), do)
	}
}

func (w *world) elect() { w.scheduler = tracker.NewScheduler(w.now) }

func (w *world) restored(l *ledger.Ledger) *ledger.Ledger {
	restored, err := ledger.Restore(l.Snapshot())
	if err != nil {
		w.t.Fatal(err)
	}
	return restored
}

// failOver makes the follower the leader, by way of a snapshot.
func (w *world) failOver() {
	w.compareReplicas()
	w.deposed, w.leader, w.follower = w.restored(w.leader), w.restored(w.follower), w.leader
	w.elect()
}

func (w *world) compareReplicas() {
	if !bytes.Equal(w.leader.Snapshot(), w.follower.Snapshot()) {
		w.t.Fatalf("the replicas differ at index %d", w.leader.Index)
	}
}

func (w *world) commit(entry ledger.Entry) ledger.Answer {
	entry.At = w.now
	data, index := entry.Encode(), w.leader.Index+1
	var answer ledger.Answer
	for _, replica := range []*ledger.Ledger{w.follower, w.leader} {
		var err error
		if answer, err = replica.Apply(index, data); err != nil {
			w.t.Fatal(err)
		}
		replica.Tracker.TakeStirred(func(node string) { w.machine(node).calmIn = nil })
	}
	return answer
}

func (w *world) mustCommit(entry ledger.Entry) ledger.Answer {
	answer := w.commit(entry)
	if answer.Error != nil {
		w.t.Fatal(answer.Error)
	}
	return answer
}

func (w *world) run(ticks int) {
	for range ticks {
		w.now += tick
		due := w.later
		w.later = nil
		for _, e := range due {
			if e.at > w.now {
				w.later = append(w.later, e)
			} else {
				e.do()
			}
		}
		for _, m := range w.nodes {
			m.work()
		}
		w.decide()
		w.deliver()
		for _, m := range w.nodes {
			m.awaitOrders()
		}
	}
}

func (w *world) decide() {
	for range 20 {
		commands := w.scheduler.Decide(w.leader.Tracker, w.leader.Catalog, w.now)
		if len(commands) == 0 {
			return
		}
		w.unreliably(func() { w.commit(ledger.Entry{Jobs: commands}) })
	}
	if w.noise == 0 {
		w.t.Fatal("the scheduler keeps deciding without effect")
	}
}

func (w *world) runUntil(what string, done func() bool) {
	w.t.Helper()
	for deadline := w.now + int64(10*time.Minute); !done(); w.run(1) {
		if w.now > deadline {
			for _, job := range w.leader.Tracker.Jobs {
				w.t.Logf("%+v", w.job(job.ID))
			}
			w.t.Fatalf("hung waiting for %s", what)
		}
	}
}

func (w *world) job(id string) tracker.JobInfo {
	job, err := w.leader.Tracker.FindJob(id)
	if err != nil {
		w.t.Fatal(err)
	}
	return w.leader.Tracker.Describe(job)
}

func (w *world) finish(id string) tracker.JobInfo {
	w.t.Helper()
	w.runUntil("job "+id, func() bool {
		job, _ := w.leader.Tracker.FindJob(id)
		return job.Ended()
	})
	return w.job(id)
}

func (w *world) newBlock(lease catalog.Lease, records []int, replicas int, first string) catalog.Block {
	w.lastNonce++
	block := catalog.Block{ID: catalog.BlockID{Lease: lease, Nonce: w.lastNonce}, Size: int64(len(records)), Replicas: replicas}
	var up []catalog.Node
	for _, m := range w.nodes {
		if m.up {
			up = append(up, catalog.Node{ID: m.info.ID, Alive: true})
		}
	}
	order := catalog.NodeIDs(catalog.Place(up, w.lastNonce, first))
	block.Nodes, w.blocks[block.ID] = order[:min(replicas, len(order))], records
	return block
}

// put stores records 1 to blocks*size as /in.
func (w *world) put(blocks, size, replicas int) {
	put := &catalog.Put{Lease: w.mustCommit(ledger.Entry{Files: &catalog.Command{OpenLease: &struct{}{}}}).Files.Lease}
	file := catalog.File{Path: "/in", Size: int64(blocks * size)}
	for b := range blocks {
		records := make([]int, size)
		for i := range records {
			records[i] = b*size + i + 1
		}
		block := w.newBlock(put.Lease, records, replicas, "")
		put.Blocks = append(put.Blocks, block)
		file.Extents = append(file.Extents, catalog.Extent{Block: block.ID, Length: block.Size, EndsLine: w.chance(0.5)})
	}
	put.Files = []catalog.File{file}
	w.mustCommit(ledger.Entry{Files: &catalog.Command{Put: put}})
}

// chain returns a plan with a shuffle of each of the given kinds.
func chain(sinks ...plan.Sink) (p plan.Plan) {
	for i, sink := range append(sinks, plan.ToOutput) {
		p.Stages = append(p.Stages, plan.Stage{Sink: sink})
		if i > 0 {
			p.Stages[i].Inputs = []int{i - 1}
		}
	}
	return p
}

func takes(ticks int64) func(*machine, *tracker.Assignment) int64 {
	return func(*machine, *tracker.Assignment) int64 { return ticks }
}

// submit starts a job on /in that writes /out/ID.
func (w *world) submit(spec tracker.Spec, does behaviour) string {
	spec.ID, spec.Plan = fmt.Sprintf("%x", len(w.jobs)+0xa), does.plan
	if w.jobs[spec.ID] = does; does.toS3 {
		spec.S3Output = "s3:/out/" + spec.ID
	} else {
		spec.Output = "/out/" + spec.ID
	}
	inputs, _, err := w.leader.Catalog.Match([]string{"/in"}, nil)
	if err != nil {
		w.t.Fatal(err)
	}
	memory, err := w.leader.Tracker.TaskMemory(spec)
	if err != nil {
		w.t.Fatal(err)
	}
	entry := ledger.Entry{Request: spec.ID, Jobs: []tracker.Command{{Submit: &tracker.Submit{Spec: spec, Inputs: inputs, TaskMemory: memory}}}}
	w.mustCommit(entry)
	w.unreliably(func() { w.mustCommit(entry) })
	return spec.ID
}

// checkOutput asserts the promise: every record once, in the output and in the counters.
func (w *world) checkOutput(job tracker.JobInfo, records int) {
	w.t.Helper()
	if job.State != tracker.Succeeded {
		w.t.Fatalf("job %s %s: %s", job.ID, job.State, job.Error)
	}
	stages, seen := w.jobs[job.ID].plan.Stages, 0
	// A stage sees each record once for every path to it from the input.
	copies := make([]int, len(stages))
	for i, stage := range stages {
		for _, input := range stage.Inputs {
			copies[i] += copies[input]
		}
		if stage.ReadsFiles() && stage.Sink != plan.ToSurvey {
			copies[i] = 1
		}
		seen += copies[i] * records
		if stage.Sink == plan.ToOutput {
			inOrder := copies[i] == 1 && !slices.ContainsFunc(stages, func(s plan.Stage) bool { return s.Sink == plan.ToHash || s.Sink == plan.ToRange })
			w.checkParts(path.Join(job.Output, stage.Output), records, copies[i], inOrder)
		}
	}
	if job.Counters["seen"] != int64(seen) {
		w.t.Fatalf("job %s counted %d records, not %d", job.ID, job.Counters["seen"], seen)
	}
}

func (w *world) checkParts(dir string, records, copies int, inOrder bool) {
	w.t.Helper()
	var want []int
	got := w.bucket.read(dir)
	parts, _ := w.leader.Catalog.List(dir, catalog.Page{Limit: plan.MaxReducers})
	for _, part := range parts {
		for _, extent := range part.Extents {
			got = append(got, w.blocks[extent.Block]...)
		}
	}
	for i := range records * copies {
		want = append(want, 1+i/copies)
	}
	if !inOrder {
		slices.Sort(got)
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("%s should have %v, but has %v", dir, want, got)
	}
}

func count(job tracker.JobInfo, match func(tracker.AttemptInfo) bool) (n int) {
	for _, attempt := range job.Attempts {
		if match(attempt) {
			n++
		}
	}
	return n
}
