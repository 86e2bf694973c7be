package ledger_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

func isMap(a tracker.AttemptInfo) bool { return a.Kind == "map" }

// midReduce returns a world of three nodes whose job has done its 12 maps.
func midReduce(t *testing.T) (*world, string) {
	w := newWorld(t, 1, 3, 1)
	w.put(12, 4, 3)
	id := w.submit(tracker.Spec{Reducers: 9, SplitSize: 8}, behaviour{plan: chain(plan.ToHash), ticks: takes(5)})
	w.runUntil("a reducer", func() bool { return w.job(id).Stages[1].Done > 0 })
	return w, id
}

func TestNewLeaderRunsNothingAgain(t *testing.T) {
	w := newWorld(t, 1, 3, 2)
	w.put(12, 4, 3)
	id := w.submit(tracker.Spec{Reducers: 6, SplitSize: 8}, behaviour{plan: chain(plan.ToHash), ticks: takes(5)})
	for !w.job(id).State.Ended() {
		w.run(3)
		w.failOver()
	}
	job := w.job(id)
	if w.checkOutput(job, 48); len(job.Attempts) != 12+6 {
		t.Fatalf("18 tasks took %d attempts", len(job.Attempts))
	}
}

func TestSmallShuffleInALargeMeshKeepsToAFewNodes(t *testing.T) {
	const nodes = 20
	// A record weighs 256 KiB, so these are 40 and 240 MiB.
	for perBlock, want := range map[int]int{8: 4, 48: nodes} {
		w := newWorld(t, 1, nodes, 1)
		w.put(nodes, perBlock, nodes)
		job := w.finish(w.submit(tracker.Spec{SplitSize: int64(2 * perBlock)}, behaviour{plan: chain(plan.ToHash), ticks: takes(5)}))
		if w.checkOutput(job, nodes*perBlock); job.Stages[1].Tasks != want {
			t.Errorf("%d records have %d reducers, not %d", nodes*perBlock, job.Stages[1].Tasks, want)
		}
	}
}

func TestRestartedNodeOffersItsMapOutput(t *testing.T) {
	w, id := midReduce(t)
	w.nodes[0].up = false
	w.after(3, w.nodes[0].boot)
	job := w.finish(id)
	if w.checkOutput(job, 48); count(job, isMap) != 12 {
		t.Fatalf("12 maps took %d attempts", count(job, isMap))
	}
}

func TestDeadNodeCostsOnlyItsOwnMaps(t *testing.T) {
	w, id := midReduce(t)
	lost := len(w.nodes[0].outputs)
	w.nodes[0].up = false
	job := w.finish(id)
	if w.checkOutput(job, 48); lost == 0 || count(job, isMap) != 12+lost {
		t.Fatalf("12 maps, %d of them lost, took %d attempts", lost, count(job, isMap))
	}
}

func TestMissingFileCostsOnlyItsOwnMap(t *testing.T) {
	w, id := midReduce(t)
	delete(w.nodes[0].outputs, slices.Min(slices.Collect(maps.Keys(w.nodes[0].outputs))))
	job := w.finish(id)
	if w.checkOutput(job, 48); count(job, isMap) != 13 {
		t.Fatalf("12 maps, one of them lost, took %d attempts", count(job, isMap))
	}
}

func TestSteadyResultsDoNotHoldUpStarts(t *testing.T) {
	w := newWorld(t, 1, 3, 1)
	w.put(12, 4, 3)
	id := w.submit(tracker.Spec{SplitSize: 8}, behaviour{plan: chain(), ticks: takes(1)})
	w.run(1)
	w.now += tick
	for _, m := range w.nodes {
		m.work()
		w.mustCommit(ledger.Entry{Jobs: w.scheduler.Decide(w.leader.Tracker, w.leader.Catalog, w.now)})
	}
	if maps := w.job(id).Stages[0]; maps.Done != 3 || maps.Running != 2 {
		t.Fatalf("after a result before each of three decisions, the maps are %+v", maps)
	}
}

func TestReducerThatCannotFetchDoesNotCondemnHealthyMaps(t *testing.T) {
	w, id := midReduce(t)
	w.nodes[0].deaf = true
	job := w.finish(id)
	w.checkOutput(job, 48)
	if lost := count(job, func(a tracker.AttemptInfo) bool { return a.State == tracker.AttemptLost }); lost == 0 || count(job, isMap) != 12 {
		t.Fatalf("after %d failed fetches, 12 maps took %d attempts", lost, count(job, isMap))
	}
}

func TestMapsRunWhereTheirOnlyCopyIs(t *testing.T) {
	w := newWorld(t, 1, 3, 2)
	w.put(31, 4, 1)
	job := w.finish(w.submit(tracker.Spec{}, behaviour{plan: chain(plan.ToHash), ticks: takes(2)}))
	w.checkOutput(job, 31*4)
	if remote := count(job, func(a tracker.AttemptInfo) bool { return isMap(a) && !a.Local }); remote > 0 {
		t.Fatalf("%d maps were not local", remote)
	}
}

func TestJoinerTakesWorkWhenThatIsQuickerThanWaiting(t *testing.T) {
	w := newWorld(t, 1, 1, 1)
	w.put(12, 4, 1)
	id := w.submit(tracker.Spec{SplitSize: 8}, behaviour{plan: chain(), ticks: takes(10)})
	w.run(5)
	joiner := w.addNode(1)
	job := w.finish(id)
	w.checkOutput(job, 48)
	if taken := count(job, func(a tracker.AttemptInfo) bool { return a.Node == joiner.info.Name && !a.Local }); taken < 4 {
		t.Fatalf("the new node took %d of 12 maps", taken)
	}
}

func TestStragglerGetsABackup(t *testing.T) {
	w := newWorld(t, 1, 3, 1)
	w.put(6, 4, 3)
	job := w.finish(w.submit(tracker.Spec{SplitSize: 8}, behaviour{plan: chain(), ticks: func(m *machine, _ *tracker.Assignment) int64 {
		if m == w.nodes[0] {
			return 3000
		}
		return 2
	}}))
	w.checkOutput(job, 24)
	killed := count(job, func(a tracker.AttemptInfo) bool { return a.State == tracker.AttemptKilled })
	if took := time.Duration(job.Ended - job.Submitted); killed != 1 || took > 5*time.Second {
		t.Fatalf("the job took %v, and %d attempts were killed", took, killed)
	}
}

func TestSmallJobDoesNotWaitForALargeOne(t *testing.T) {
	w := newWorld(t, 1, 3, 1)
	w.put(3, 40, 3)
	large := w.submit(tracker.Spec{SplitSize: 1}, behaviour{plan: chain(), ticks: takes(5)})
	w.run(2)
	w.checkOutput(w.finish(w.submit(tracker.Spec{}, behaviour{plan: chain(), ticks: takes(1)})), 120)
	if done := w.job(large).Stages[0].Done; done > 12 {
		t.Fatalf("the small job waited for %d of the large one's tasks", done)
	}
}

func TestSmallJobTakesAReservedSlot(t *testing.T) {
	w := newWorld(t, 1, 3, 1)
	w.put(3, 4, 3)
	w.submit(tracker.Spec{SplitSize: 1}, behaviour{plan: chain(), ticks: takes(3000)})
	w.run(2)
	job := w.finish(w.submit(tracker.Spec{}, behaviour{plan: chain(plan.ToHash), ticks: takes(1)}))
	if w.checkOutput(job, 12); time.Duration(job.Ended-job.Submitted) > 2*time.Second {
		t.Fatalf("the small job took %v", time.Duration(job.Ended-job.Submitted))
	}
}

func TestBranchesRunSideBySideLongestFirst(t *testing.T) {
	w := newWorld(t, 1, 1, 2)
	w.put(1, 4, 1)
	branches := plan.Plan{Stages: []plan.Stage{{Output: "a"}, {Output: "b"}, {Sink: plan.ToHash}, {Inputs: []int{2}}}}
	job := w.finish(w.submit(tracker.Spec{}, behaviour{plan: branches, ticks: takes(5)}))
	w.checkOutput(job, 4)
	if first, second := job.Attempts[0], job.Attempts[1]; first.Stage != 2 || second.Stage != 0 || first.Start != second.Start {
		t.Fatalf("the first attempts were %+v and %+v", first, second)
	}
}

func TestJobThatNeedsAWholeNodeGetsOne(t *testing.T) {
	w := newWorld(t, 1, 1, 4)
	w.put(3, 40, 1)
	large := w.submit(tracker.Spec{SplitSize: 1}, behaviour{plan: chain(), ticks: func(_ *machine, a *tracker.Assignment) int64 { return 1 + int64(a.Attempt%3) }})
	w.run(2)
	w.checkOutput(w.finish(w.submit(tracker.Spec{Memory: w.nodes[0].info.Memory, Slots: 1}, behaviour{plan: chain(), ticks: takes(1)})), 120)
	if w.job(large).State.Ended() {
		t.Fatal("it had to wait for the other job's end")
	}
}

func TestLongJobStaysInHistory(t *testing.T) {
	w := newWorld(t, 1, 1, 1)
	w.put(1, 1, 1)
	cancel := func(id string) {
		w.now += int64(time.Second)
		w.mustCommit(ledger.Entry{Jobs: []tracker.Command{{Stop: &tracker.Stop{Job: id, State: tracker.Cancelled}}}})
	}
	submit := func() string { return w.submit(tracker.Spec{}, behaviour{plan: chain()}) }
	long := submit()
	for range 1010 {
		cancel(submit())
	}
	cancel(long)
	cancel(submit())
	if jobs := w.leader.Tracker.Jobs; len(jobs) != 1000 || jobs[0].ID != long {
		t.Fatalf("history has %d jobs, from %s", len(jobs), jobs[0].ID)
	}
}

func TestTwentyKillsFailNoHealthyJob(t *testing.T) {
	w := newWorld(t, 1, 3, 1)
	w.put(1, 4, 3)
	id := w.submit(tracker.Spec{}, behaviour{plan: chain(), ticks: takes(100)})
	for range 20 {
		w.run(5)
		attempts := w.job(id).Attempts
		w.machine(attempts[len(attempts)-1].NodeID).boot()
	}
	job := w.finish(id)
	if w.checkOutput(job, 4); len(job.Attempts) != 21 {
		t.Fatalf("the task had %d attempts", len(job.Attempts))
	}
}

func TestTaskThatKillsEachNodeFailsItsJob(t *testing.T) {
	w := newWorld(t, 1, 3, 1)
	w.put(1, 4, 3)
	job := w.finish(w.submit(tracker.Spec{}, behaviour{plan: chain(), ticks: func(m *machine, _ *tracker.Assignment) int64 {
		w.after(1, m.boot)
		return 100
	}}))
	if job.State != tracker.Failed || !strings.Contains(job.Error, "cut short") {
		t.Fatalf("the job is %s: %s", job.State, job.Error)
	}
}

func TestTimeoutCancelsAJobThatWaits(t *testing.T) {
	w := newWorld(t, 1, 2, 1)
	w.put(2, 4, 1)
	w.nodes[0].up = false
	id := w.submit(tracker.Spec{Timeout: 10 * time.Second}, behaviour{plan: chain(), ticks: takes(1)})
	w.run(50)
	waiting := w.job(id)
	w.scheduler.Annotate(w.leader.Tracker, &waiting, w.now)
	if why := waiting.Waiting; !strings.Contains(why, "/in") || !strings.Contains(why, w.nodes[0].info.Name) {
		t.Fatalf("the job waits because %q", why)
	}
	if job := w.finish(id); job.State != tracker.Cancelled || job.Error != "timed out after 10s" {
		t.Fatalf("the job is %s: %s", job.State, job.Error)
	}
}

func TestLeaderThatWasFrozenBlamesNobody(t *testing.T) {
	w := newWorld(t, 1, 3, 1)
	w.now += int64(time.Minute)
	if commands := w.scheduler.Decide(w.leader.Tracker, w.leader.Catalog, w.now); len(commands) > 0 {
		t.Fatalf("it decided %+v", commands)
	}
}

func TestImpossibleJobsAreRefusedWithoutATrace(t *testing.T) {
	w := newWorld(t, 1, 1, 1)
	for name, spec := range map[string]tracker.Spec{
		"no stages":          {ID: "a"},
		"a billion reducers": {ID: "a", Plan: chain(plan.ToHash), Reducers: 1e9},
		"a path for an ID":   {ID: "../a", Plan: chain()},
		"a cycle":            {ID: "a", Plan: plan.Plan{Stages: []plan.Stage{{Inputs: []int{0}}}}},
		"a negative split":   {ID: "a", Plan: chain(), SplitSize: -1},
		"a relative output":  {ID: "a", Plan: chain(), Output: "../out"},
		"a missing program":  {ID: "a", Plan: chain(), Output: "/out", Program: tracker.Program{Hashes: map[string]string{"": "ab"}}},
	} {
		answer := w.commit(ledger.Entry{Jobs: []tracker.Command{{Submit: &tracker.Submit{Spec: spec}}}})
		if answer.Error == nil || len(w.leader.Tracker.Jobs)+len(w.leader.Catalog.Reserved)+len(w.leader.Catalog.Holds) > 0 {
			t.Errorf("a job with %s was answered with %v", name, answer.Error)
		}
	}
}
