package ledger_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// machine is a simulated node, which follows the rules of package executor.
type machine struct {
	*world
	info tracker.Node
	// A machine that is cut off goes on working. A deaf one cannot fetch.
	up, cutOff, deaf bool

	running    map[tracker.AttemptID]*running
	ended      map[tracker.AttemptID]tracker.Outcome
	outputs    map[tracker.AttemptID]*shuffleFile
	kept       map[string]bool
	bounds     tracker.KnownBounds
	registered bool
	index      uint64
	sequence   uint64
	// pending is the report that awaits its answer, sent at sentAt.
	pending *tracker.Report
	heard   bool
	sentAt  int64
	// calmIn is a ledger that has had no urgent orders for pending, and has not stirred the node since.
	calmIn *ledger.Ledger
}

type running struct {
	*tracker.Assignment
	until   int64
	records []int
	failure *tracker.Outcome
}

type shuffleFile struct {
	tracker.ShuffleFile
	job     string
	buckets [][]int
	corrupt bool
}

func (w *world) addNode(slots int) *machine {
	name := fmt.Sprintf("n%04d", len(w.nodes))
	m := &machine{
		world: w, info: tracker.Node{Node: catalog.Node{ID: name, Name: name}, Slots: slots, Memory: 1 << 40},
		outputs: map[tracker.AttemptID]*shuffleFile{}, kept: map[string]bool{},
	}
	w.nodes = append(w.nodes, m)
	m.boot()
	return m
}

func (w *world) machine(id string) *machine {
	return w.nodes[slices.IndexFunc(w.nodes, func(m *machine) bool { return m.info.ID == id })]
}

func (m *machine) boot() {
	m.info.Boot++
	m.up, m.registered, m.index, m.sequence, m.pending = true, false, 0, 0, nil
	m.running, m.ended = map[tracker.AttemptID]*running{}, map[tracker.AttemptID]tracker.Outcome{}
	m.bounds = tracker.KnownBounds{}
}

func (m *machine) reachable() bool { return m.up && !m.cutOff }

func (m *machine) work() {
	if !m.up {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(m.running)) {
		if attempt := m.running[id]; attempt.until <= m.now {
			delete(m.running, id)
			outcome := m.complete(attempt)
			outcome.Attempt = id
			attempt.Weigh(&outcome)
			m.ended[id], m.pending = outcome, nil
		}
	}
	if m.pending == nil || m.now-m.sentAt >= int64(tracker.ReportInterval) {
		m.report()
	}
}

func (m *machine) report() {
	m.sequence++
	report := &tracker.Report{
		Node: m.info, Sequence: m.sequence, Registers: !m.registered,
		Running: slices.Sorted(maps.Keys(m.running)), Jobs: slices.Sorted(maps.Keys(m.kept)), Bounds: m.bounds.List(),
	}
	for _, id := range slices.Sorted(maps.Keys(m.ended)) {
		report.Ended = append(report.Ended, m.ended[id])
	}
	if report.Registers {
		report.Outputs = slices.Sorted(maps.Keys(m.outputs))
	}
	m.pending, m.heard, m.sentAt, m.calmIn = report, false, m.now, nil
	if !m.cutOff {
		m.unreliably(func() {
			m.scheduler.Hear(report, m.now)
			m.heard = m.heard || m.pending == report
		})
	}
}

func (m *machine) awaitOrders() {
	report, leader := m.pending, m.leader
	if !m.reachable() || report == nil || !m.heard {
		return
	}
	if m.deposed != nil && m.chance(m.noise) {
		leader = m.deposed
	}
	orders, index := leader.Tracker.Orders(report, leader.Catalog), leader.Index
	if !orders.Urgent() {
		m.calmIn = leader
	} else if m.calmIn == leader {
		m.t.Fatalf("node %s would have slept through %+v", m.info.ID, orders)
	}
	if !orders.Urgent() && len(orders.Forget) == 0 && orders.Registered == m.registered {
		return
	}
	m.unreliably(func() {
		if m.up && m.pending == report && index >= m.index {
			m.index, m.registered, m.pending = index, orders.Registered, nil
			m.obey(orders)
		}
	})
}

func (m *machine) obey(orders tracker.Orders) {
	m.bounds.Follow(orders)
	for _, id := range orders.Kill {
		delete(m.running, id)
	}
	for _, id := range orders.Forget {
		delete(m.ended, id)
	}
	for _, job := range orders.Release {
		delete(m.kept, job)
		maps.DeleteFunc(m.outputs, func(_ tracker.AttemptID, file *shuffleFile) bool { return file.job == job })
	}
	for _, a := range orders.Start {
		if m.running[a.Attempt] != nil || m.outputs[a.Attempt] != nil {
			m.t.Fatalf("attempt %d was started twice", a.Attempt)
		}
		if a.Broken != "" {
			m.t.Fatal(a.Broken)
		}
		attempt := &running{Assignment: a, until: m.now + tick*m.jobs[a.Job].ticks(m, a)}
		if attempt.records, attempt.failure = m.read(a); attempt.failure != nil {
			attempt.until = m.now + 20*tick
		}
		m.running[a.Attempt], m.kept[a.Job] = attempt, true
	}
}

func (m *machine) canFetch(node string) bool {
	return node == m.info.ID || !m.deaf && !m.cutOff && m.machine(node).reachable()
}

func (m *machine) read(a *tracker.Assignment) (records []int, failure *tracker.Outcome) {
	for i, split := range a.Task.Splits {
		at, first := a.Windows[i].Offset, len(records)
		if m.jobs[a.Job].plan.Stages[a.Task.Stage].Surveyed && split.Before != split.Offset {
			m.t.Fatalf("the survey counted %d records before record %d", split.Before, split.Offset)
		}
		for _, extent := range a.Windows[i].Extents {
			from, to := max(split.Offset, at), min(split.Offset+split.Length, at+extent.Length)
			if from < to && !slices.ContainsFunc(a.Block(extent.Block).Nodes, m.canFetch) {
				return nil, &tracker.Outcome{Cause: tracker.Interrupted}
			} else if from < to {
				records = append(records, m.blocks[extent.Block][from-at:to-at]...)
			}
			at += extent.Length
		}
		if split.Take > 0 {
			records = append(records[:first], records[first:][split.Skip:][:split.Take]...)
		}
	}
	var sources []plan.Source
	files := map[plan.Source]*shuffleFile{}
	for _, holding := range a.Holdings {
		if !m.canFetch(holding.Node) {
			return nil, &tracker.Outcome{Cause: tracker.SourceUnreachable, Source: &tracker.BadSource{Node: holding.Node}}
		}
		holder := m.machine(holding.Node)
		offered, _ := holding.Pick(func() ([]tracker.ShuffleFile, error) { return holder.list(a.Job, holding.Stage), nil })
		if bad, is := errors.AsType[*tracker.BadSource](holding.Check(offered)); is {
			return nil, &tracker.Outcome{Cause: tracker.SourceGone, Source: bad}
		}
		for _, file := range offered {
			sources, files[file.Source()] = append(sources, file.Source()), holder.outputs[file.Attempt]
		}
	}
	a.SortSources(sources)
	for _, source := range sources {
		file := files[source]
		if file == nil || file.corrupt {
			return nil, &tracker.Outcome{Cause: tracker.SourceGone, Source: &tracker.BadSource{Stage: source.Stage, Task: source.Task}}
		}
		records = append(records, slices.Concat(file.buckets[a.Task.Buckets.From:a.Task.Buckets.To]...)...)
	}
	return records, nil
}

func (m *machine) list(job string, stage int) (files []tracker.ShuffleFile) {
	for _, file := range m.outputs {
		if file.job == job && file.Stage == stage {
			files = append(files, file.ShuffleFile)
		}
	}
	return files
}

func (m *machine) complete(a *running) tracker.Outcome {
	does, size := m.jobs[a.Job], int64(len(a.records))
	switch {
	case a.failure != nil:
		return *a.failure
	case slices.Contains(a.records, does.poison):
		return tracker.Outcome{Cause: tracker.JobError, Message: "poison"}
	case a.Task.SampleBytes > 0:
		return tracker.Outcome{Result: plan.Result{Bounds: [][]byte{{byte(a.Attempt)}}, Counters: map[string]int64{"seen": size}}}
	case !a.WritesPart && !a.WritesShuffle:
		var survey plan.Result
		for _, split := range a.Task.Splits {
			survey.Counts = append(survey.Counts, split.Length)
		}
		return tracker.Outcome{Result: survey}
	}
	outcome := tracker.Outcome{Result: plan.Result{Counters: map[string]int64{"seen": size}}}
	if len(a.Holdings) > 0 {
		outcome.Result.Received = size
	}
	if a.WritesShuffle {
		m.writeShuffle(a, does.randomKeys, &outcome.Result)
		return outcome
	}
	if outcome.Part = (&tracker.Part{Size: size}); a.PartName != "" {
		outcome.Part.Upload = m.bucket.stage(a)
	} else if size > 0 {
		block := m.newBlock(a.Lease, a.records, a.Replicas, m.info.ID)
		outcome.Part.Blocks, outcome.Part.Extents = []catalog.Block{block}, []catalog.Extent{{Block: block.ID, Length: size}}
	}
	return outcome
}

func (m *machine) writeShuffle(a *running, randomKeys bool, result *plan.Result) {
	// Records weigh enough for the tracker to choose several reducers.
	const recordBytes = 256 << 10
	layout := a.Task.Layout
	file := &shuffleFile{job: a.Job, buckets: make([][]int, layout.Buckets)}
	file.Stage, file.Task, file.Attempt = a.Task.Stage, a.Task.Index, a.Attempt
	result.BucketBytes = make([]int64, layout.Buckets)
	for _, record := range a.records {
		key := record * 7 / (a.Task.Stage + 1)
		if randomKeys {
			key = m.rand.IntN(1 << 20)
		}
		for _, bound := range layout.Bounds {
			key += int(bound[0])
		}
		bucket := key % layout.Buckets
		file.buckets[bucket] = append(file.buckets[bucket], record)
		file.Digest = (file.Digest+uint64(record))*1099511628211 + uint64(bucket)
		result.BucketBytes[bucket] += recordBytes
	}
	m.outputs[a.Attempt] = file
	result.Sent, result.Bytes, result.Digest = int64(len(a.records)), int64(len(a.records))*recordBytes, file.Digest
}
