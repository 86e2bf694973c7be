package ledger_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"runtime/metrics"
	"slices"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const (
	farmSlots     = 4
	farmBlockSize = 1 << 20
)

// farm is a leader and many nodes that sort no data, so that all the cost is the
// leader's. One node dies halfway through the maps.
type farm struct {
	t      testing.TB
	rand   *rand.Rand
	now    int64
	maps   int
	ledger *ledger.Ledger
	leader *tracker.Scheduler
	hands  []*hand
	// weighed holds some maps' Weights, which the others repeat.
	weighed [16][]tracker.Weight

	reports, reportBytes, orderBytes, logBytes int
	// longest is the most that a decision or an entry has taken since the first attempt.
	longest time.Duration
}

// hand is a node of a farm.
type hand struct {
	report  tracker.Report
	due     int64
	running map[tracker.AttemptID]*running
	bounds  tracker.KnownBounds
}

func newFarm(t testing.TB, nodes, maps, reducers int) *farm {
	f := &farm{t: t, rand: rand.New(rand.NewPCG(1, 0)), now: int64(time.Hour), maps: maps, ledger: ledger.New()}
	f.leader = tracker.NewScheduler(f.now)
	for i := range nodes {
		id := fmt.Sprintf("%016x", i)
		node := tracker.Node{Node: catalog.Node{ID: id, Name: id}, Boot: 1, Slots: farmSlots, Memory: 1 << 40}
		f.hands = append(f.hands, &hand{
			report: tracker.Report{Node: node, Registers: true}, running: map[tracker.AttemptID]*running{}, bounds: tracker.KnownBounds{},
		})
	}
	f.step()
	spec := tracker.Spec{ID: "a", Plan: chain(plan.ToRange), Output: "/out", Reducers: reducers, SplitSize: farmBlockSize}
	submit := &tracker.Submit{Spec: spec, TaskMemory: plan.MinTaskMemory, Inputs: []catalog.File{{Path: "/in", Size: int64(maps) * farmBlockSize}}}
	submit.Lease = f.commit(ledger.Entry{Files: &catalog.Command{OpenLease: &struct{}{}}}).Files.Lease
	for i := range maps {
		block := catalog.Block{ID: catalog.BlockID{Lease: submit.Lease, Nonce: uint64(i + 1)}, Size: farmBlockSize, Replicas: 3}
		for replica, first := 0, f.rand.IntN(nodes); replica < block.Replicas; replica++ {
			block.Nodes = append(block.Nodes, f.hands[(first+replica)%nodes].report.Node.ID)
		}
		submit.Blocks = append(submit.Blocks, block)
		submit.Inputs[0].Extents = append(submit.Inputs[0].Extents, catalog.Extent{Block: block.ID, Length: block.Size, EndsLine: true})
	}
	if refusal := f.commit(ledger.Entry{Jobs: []tracker.Command{{Submit: submit}}}).Error; refusal != nil {
		t.Fatal(refusal)
	}
	return f
}

func (f *farm) timed(do func()) {
	start, begun := time.Now(), f.ledger.Tracker.LastAttempt > 0
	if do(); begun {
		f.longest = max(f.longest, time.Since(start))
	}
}

func (f *farm) commit(entry ledger.Entry) (answer ledger.Answer) {
	entry.At = f.now
	data := entry.Encode()
	f.logBytes += len(data)
	var err error
	if f.timed(func() { answer, err = f.ledger.Apply(f.ledger.Index+1, data) }); err != nil {
		f.t.Fatal(err)
	}
	return answer
}

func (f *farm) step() {
	f.now += tick
	asking := map[string]bool{}
	for _, h := range f.hands {
		if f.work(h) || f.now >= h.due {
			h.report.Sequence, h.due = h.report.Sequence+1, f.now+int64(tracker.ReportInterval)
			f.reports, f.reportBytes = f.reports+1, f.reportBytes+len(wire.Marshal(&h.report))
			f.leader.Hear(new(h.report), f.now)
			asking[h.report.Node.ID] = true
		}
	}
	for {
		var commands []tracker.Command
		if f.timed(func() { commands = f.leader.Decide(f.ledger.Tracker, f.ledger.Catalog, f.now) }); len(commands) == 0 {
			break
		}
		f.commit(ledger.Entry{Jobs: commands})
	}
	f.ledger.Tracker.TakeStirred(func(node string) { asking[node] = true })
	for _, h := range f.hands {
		if asking[h.report.Node.ID] {
			f.obey(h, f.ledger.Tracker.Orders(&h.report, f.ledger.Catalog))
		}
	}
}

func (f *farm) work(h *hand) (news bool) {
	for _, id := range h.report.Running {
		if attempt := h.running[id]; attempt.until <= f.now {
			delete(h.running, id)
			h.report.Ended, news = append(h.report.Ended, f.complete(attempt.Assignment)), true
		}
	}
	if news {
		h.report.Running = slices.Sorted(maps.Keys(h.running))
	}
	return news
}

func (f *farm) obey(h *hand, orders tracker.Orders) {
	f.orderBytes += len(wire.Marshal(orders))
	h.bounds.Follow(orders)
	for _, id := range orders.Kill {
		delete(h.running, id)
	}
	for _, a := range orders.Start {
		h.running[a.Attempt] = &running{Assignment: a, until: f.now + tick*(10+f.rand.Int64N(20))}
	}
	h.report.Ended = slices.DeleteFunc(h.report.Ended, func(o tracker.Outcome) bool { return slices.Contains(orders.Forget, o.Attempt) })
	h.report.Registers, h.report.Running, h.report.Bounds = !orders.Registered, slices.Sorted(maps.Keys(h.running)), h.bounds.List()
}

// complete has each map send one record to each bucket, so that the job
// fails its balance unless every reducer is told of every map.
func (f *farm) complete(a *tracker.Assignment) tracker.Outcome {
	outcome, buckets := tracker.Outcome{Attempt: a.Attempt}, a.Task.Layout.Buckets
	outcome.Result.Counters = map[string]int64{plan.MapInputRecords: 1e4, plan.MapInputBytes: farmBlockSize, plan.MapOutputRecords: 1e4}
	switch {
	case a.Task.SampleBytes > 0:
		outcome.Result.Bounds = slices.Repeat([][]byte{make([]byte, 10)}, buckets-1)
	case a.WritesPart:
		for _, holding := range a.Holdings {
			outcome.Result.Received += int64(holding.Count * (a.Task.Buckets.To - a.Task.Buckets.From))
		}
		outcome.Part = &tracker.Part{}
	case len(a.Task.Layout.Bounds) != buckets-1:
		f.t.Fatalf("a map has %d bounds for %d buckets", len(a.Task.Layout.Bounds), buckets)
	default:
		outcome.Result.Sent, outcome.Result.Bytes, outcome.Result.Digest = int64(buckets), farmBlockSize, f.rand.Uint64()
		weights := &f.weighed[a.Task.Index%len(f.weighed)]
		if *weights == nil {
			outcome.Result.BucketBytes = slices.Repeat([]int64{farmBlockSize / int64(buckets)}, buckets)
			a.Weigh(&outcome)
			*weights = outcome.Weights
		}
		outcome.Weights = *weights
	}
	return outcome
}

// run calls watch after each step, and says once that the maps are done.
func (f *farm) run(watch func(mapsDone bool)) {
	job, nodes, reducing := f.ledger.Tracker.Jobs[0], len(f.hands), false
	for !job.Ended() {
		f.step()
		done := job.Brief().Stages[0].Done
		if done > f.maps/2 && len(f.hands) == nodes {
			f.hands = f.hands[1:]
		}
		watch(done == f.maps && !reducing)
		reducing = reducing || done == f.maps
	}
	if info := job.Brief(); info.State != tracker.Succeeded || info.Stages[0].Tasks != f.maps || info.Stages[1].Tasks != job.Reducers {
		f.t.Fatalf("the job is %+v", info)
	}
}

func TestMessagesGrowWithMapsPlusReducers(t *testing.T) {
	const growth = 8
	small, large := newFarm(t, 10, 1000, 100), newFarm(t, 10, growth*1000, growth*100)
	small.run(func(bool) {})
	large.run(func(bool) {})
	for name, bytes := range map[string][2]int{
		"orders":  {small.orderBytes, large.orderBytes},
		"reports": {small.reportBytes, large.reportBytes},
		"the log": {small.logBytes, large.logBytes},
	} {
		if bytes[1] > bytes[0]*growth*5/4 {
			t.Errorf("with %d times the tasks, %s grew from %d to %d bytes", growth, name, bytes[0], bytes[1])
		}
	}
}

func readMetric(name string) float64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

// BenchmarkLargeJob's largest size takes minutes and gigabytes, so -short leaves it out.
func BenchmarkLargeJob(b *testing.B) {
	for _, size := range [][3]int{{100, 10_000, 100}, {100, 100_000, 1000}, {1000, 100_000, 1000}, {1000, 100_000, 10_000}, {1000, 1_000_000, 10_000}} {
		nodes, maps, reducers := size[0], size[1], size[2]
		b.Run(fmt.Sprintf("nodes=%d/maps=%d/reducers=%d", nodes, maps, reducers), func(b *testing.B) {
			if testing.Short() && maps > 100_000 {
				b.Skip()
			}
			for b.Loop() {
				measureFarm(b, newFarm(b, nodes, maps, reducers), float64(maps+reducers))
			}
		})
	}
}

func measureFarm(b *testing.B, f *farm, tasks float64) {
	var peak float64
	f.run(func(mapsDone bool) {
		if peak = max(peak, readMetric("/memory/classes/heap/objects:bytes")); !mapsDone {
			return
		}
		runtime.GC()
		b.ReportMetric(readMetric("/gc/heap/live:bytes")/tasks, "live-B/task")
		start := time.Now()
		b.ReportMetric(float64(len(f.ledger.Snapshot()))/tasks, "snapshot-B/task")
		b.ReportMetric(time.Since(start).Seconds(), "snapshot-s")
	})
	b.ReportMetric(peak/(1<<20), "peak-heap-MiB")
	b.ReportMetric(f.longest.Seconds(), "longest-step-s")
	b.ReportMetric(float64(f.orderBytes)/tasks, "orders-B/task")
	b.ReportMetric(float64(f.logBytes)/tasks, "log-B/task")
	b.ReportMetric(float64(f.reportBytes)/float64(f.reports), "B/report")
}
