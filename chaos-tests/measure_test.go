package chaostests

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

var (
	measure    = flag.Bool("measure", false, "run the measurements, which want a quiet machine")
	samples    = flag.Int("samples", 15, "how often to measure a failover or a move of tasks")
	sortMB     = flag.Int("sort-mb", 1500, "the size of the measured sort")
	sortRounds = flag.Int("sort-rounds", 3, "how often to measure each kind of sort")
	saturation = flag.Duration("saturation", 10*time.Minute, "how long to saturate the cores")
)

func startMeasuredMesh(t *testing.T, s setup) *mesh {
	if !*measure {
		t.Skip("needs -measure")
	}
	s.measured = true
	return startMesh(t, s)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2].Round(time.Millisecond)
}

func describe(times []time.Duration) string {
	return fmt.Sprintf("median %v, from %v to %v, of %d", median(times),
		slices.Min(times).Round(time.Millisecond), slices.Max(times).Round(time.Millisecond), len(times))
}

// The clock stops when a task that the new leader has assigned gets its first record.
func TestMeasureFailover(t *testing.T) {
	m := startMeasuredMesh(t, setup{})
	var times []time.Duration
	for range *samples {
		j, leader := m.run(work{maps: 100, flags: []string{"-p", "pace=4ms"}}), m.leader()
		j.await("the job to get going", func() bool { return j.info().Stages[0].Done > 10 })
		j.strike(leader.Kill)
		dead := time.Now()
		attempts := j.succeeds().Attempts
		next := attempts[slices.IndexFunc(attempts, func(a tracker.AttemptInfo) bool { return a.Start.Time().After(dead) })]
		times = append(times, j.firstStartAfter(next.Start.Time()).Sub(j.strikes[0]))
		m.revive(leader)
		m.settle()
	}
	t.Log("from kill -9 of the leader to the next task starting:", describe(times))
}

func (j *job) firstStartAfter(moment time.Time) (first time.Time) {
	starts, err := os.ReadFile(filepath.Join(j.control, "starts"))
	check(j.t, err)
	for line := range strings.FieldsSeq(string(starts)) {
		nanoseconds, err := strconv.ParseInt(line, 10, 64)
		check(j.t, err)
		if at := time.Unix(0, nanoseconds); at.After(moment) && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// No task finishes meanwhile, so none gets a backup that would stop the clock early.
func TestMeasureTasksMoving(t *testing.T) {
	m := startMeasuredMesh(t, setup{})
	for _, kind := range m.kinds() {
		if kind.Name != "kill" && kind.Name != "freeze" {
			continue
		}
		for _, role := range []string{"follower", "leader"} {
			var times []time.Duration
			for range *samples {
				j, victim := m.run(work{maps: 3, gates: []gate{allFrom(0, 0)}}), m.inRole(role)
				task := j.awaitHeld(0, victim)
				j.strike(func() { kind.Strike(victim) })
				moved := j.awaitHolder("the task to move", func(h holder) bool { return h.number == task.number && h.node != victim })
				sign, err := os.Stat(filepath.Join(j.control, fmt.Sprint("held 0 ", moved.number, " ", moved.node.Name, " ", moved.pid)))
				check(t, err, kind.Heal(m.ctx, victim))
				times = append(times, sign.ModTime().Sub(j.strikes[0]))
				j.succeeds()
				m.settle()
			}
			t.Logf("from a %s of the %s to its task running elsewhere: %s", kind.Name, role, describe(times))
		}
	}
}

// putRecords stores records from bench/gen as /records.
func (m *mesh) putRecords(megabytes int) {
	check(m.t, build("-o", program("gen"), "../bench/gen"))
	gen := exec.CommandContext(m.ctx, program("gen"), "records", fmt.Sprint(megabytes), "1")
	records, err := gen.StdoutPipe()
	check(m.t, err, gen.Start())
	_, err = m.client.PutReader(m.ctx, records, "/records", client.PutOptions{})
	check(m.t, err, gen.Wait())
}

// sortRecords runs the built-in sort, calls meanwhile, and removes the output.
func (m *mesh) sortRecords(meanwhile func()) client.JobInfo {
	id, err := m.command("run", "sort", "-i", "mesh:/records", "-o", "mesh:/sorted", "--detach").Output()
	check(m.t, err)
	meanwhile()
	info, err := m.client.Wait(m.ctx, strings.TrimSpace(string(id)), func(client.JobInfo) {})
	if err != nil || info.State != tracker.Succeeded || info.Counters[plan.OutputBytes] != info.Counters[plan.MapInputBytes] {
		m.t.Fatalf("the sort is %s (%s) with counters %v: %v", info.State, info.Error, info.Counters, err)
	}
	m.remove("/sorted")
	return info
}

// The restarts are spread over the sort, one moment for each round.
func TestMeasureRestartDuringASort(t *testing.T) {
	m := startMeasuredMesh(t, setup{nodes: 5, slots: 1})
	m.putRecords(*sortMB)
	times := map[string][]time.Duration{}
	timed := func(name string, meanwhile func()) {
		m.awaitCollection()
		info := m.sortRecords(meanwhile)
		took := time.Duration(info.Ended - info.Submitted)
		times[name] = append(times[name], took)
		t.Logf("%s: %v, with %d attempts", name, took.Round(time.Millisecond), len(info.Attempts))
	}
	timed("warm-up", func() {})
	for round := range *sortRounds {
		timed("undisturbed", func() {})
		delay := median(times["undisturbed"]) * time.Duration(round+1) / time.Duration(*sortRounds+1)
		for _, role := range []string{"follower", "leader"} {
			timed(role, func() {
				time.Sleep(delay)
				if jobs, err := m.client.Jobs(m.ctx); err != nil || jobs[len(jobs)-1].State.Ended() {
					t.Fatalf("the restart would miss the sort: %v", err)
				}
				m.revive(m.inRole(role))
			})
			m.settle()
		}
	}
	t.Log("undisturbed:", describe(times["undisturbed"]))
	for _, role := range []string{"follower", "leader"} {
		added := 100 * (median(times[role]).Seconds()/median(times["undisturbed"]).Seconds() - 1)
		t.Logf("restarting the %s: %s; %+.1f%%", role, describe(times[role]), added)
	}
}

// Beside the sorts, each core has a busy process at the nodes' own priority.
func TestMeasureSaturation(t *testing.T) {
	m := startMeasuredMesh(t, setup{nodes: 5, slots: 1})
	m.putRecords(100)
	self, err := os.Executable()
	check(t, err)
	for range runtime.NumCPU() {
		spinner := exec.Command(self, "-spin")
		tether, err := spinner.StdinPipe()
		check(t, err, spinner.Start())
		defer func() { check(t, tether.Close(), spinner.Wait()) }()
	}
	term, sorts := m.status().Term, 0
	for start := time.Now(); time.Since(start) < *saturation; sorts++ {
		m.sortRecords(func() {})
	}
	elections, losses := m.status().Term-term, 0
	for _, n := range m.Nodes() {
		losses += strings.Count(m.logOf(n), "node is lost")
	}
	t.Logf("in %v and %d sorts: %d elections, %d nodes declared lost", *saturation, sorts, elections, losses)
	if elections > 0 || losses > 0 {
		t.Fail()
	}
}
