package chaostests

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/machine"
)

var idleFor = flag.Duration("idle", 20*time.Second, "how long to watch idle nodes")

const (
	formWithin    = 15 * time.Second
	idleCoreShare = 0.01
	idleMemory    = 50 << 20
	// calmAfter outlasts the connections that a start leaves behind.
	calmAfter = 8 * time.Second
)

func TestMeasureScale(t *testing.T) {
	for _, nodes := range []int{3, 50} {
		t.Run(fmt.Sprint("nodes=", nodes), func(t *testing.T) {
			start := time.Now()
			m := startMeasuredMesh(t, setup{nodes: nodes, slots: 1})
			took := time.Since(start)
			if t.Logf("formed, and stored a file, in %v", took.Round(time.Millisecond)); took > formWithin {
				t.Errorf("that is over %v", formWithin)
			}
			time.Sleep(calmAfter)
			m.measureIdleNodes()
			m.checkSort()
		})
	}
}

// cpuTime sums a process's threads, to the nanosecond.
func (m *mesh) cpuTime(n node) (sum time.Duration) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", n.Pid()))
	check(m.t, err)
	for _, thread := range threads {
		var ran time.Duration
		stat, err := os.ReadFile(thread)
		check(m.t, err)
		_, err = fmt.Sscan(string(stat), &ran)
		check(m.t, err)
		sum += ran
	}
	if sum == 0 {
		m.t.Fatal("this kernel does not show CPU time in schedstat")
	}
	return sum
}

func (m *mesh) measureIdleNodes() {
	status, before, start := m.status(), map[node]time.Duration{}, time.Now()
	for _, n := range m.Nodes() {
		before[n] = m.cpuTime(n)
	}
	time.Sleep(*idleFor)
	shares, memory := map[string][]float64{}, map[string]int64{}
	for _, listed := range status.Nodes {
		n, role := m.Node(listed.Name), roleOf(listed, status)
		shares[role] = append(shares[role], (m.cpuTime(n)-before[n]).Seconds()/time.Since(start).Seconds())
		memory[role] = max(memory[role], machine.UsageOf(n.Pid()).Resident)
	}
	for role, of := range shares {
		slices.Sort(of)
		m.t.Logf("idle %s (%d): median %.2f%% of a core, at most %.2f%% and %d MiB", role, len(of), 100*of[len(of)/2], 100*slices.Max(of), memory[role]>>20)
		// The leader hears every node, so its cost grows with the mesh and is only shown.
		if role != "leader" && (slices.Max(of) > idleCoreShare || memory[role] > idleMemory) {
			m.t.Errorf("that is over %v%% or %d MiB", 100*idleCoreShare, idleMemory>>20)
		}
	}
}

func roleOf(n api.NodeStatus, status api.MeshStatus) string {
	switch {
	case n.Name == status.Leader:
		return "leader"
	case n.Voter:
		return "voter"
	}
	return "other"
}

func (m *mesh) checkSort() {
	m.putRecords(100)
	start := time.Now()
	if output, err := m.command("run", "sort", "-i", "mesh:/records", "-o", "mesh:/sorted").CombinedOutput(); err != nil {
		m.t.Fatalf("%v: %s", err, output)
	}
	took := time.Since(start)
	if m.cat("/sorted") != strings.Join(slices.Sorted(strings.Lines(m.cat("/records"))), "") {
		m.t.Fatal("the sort's output is wrong")
	}
	jobs, err := m.client.Jobs(m.ctx)
	check(m.t, err)
	stages := jobs[0].Stages
	m.t.Logf("sorted 100 MB in %v, with %d maps and %d reducers", took.Round(time.Millisecond), stages[0].Tasks, stages[1].Tasks)
}
