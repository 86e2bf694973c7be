package chaostests

import (
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

func TestKilledAndFrozenWorkersUseUpNoTries(t *testing.T) {
	m := startMesh(t, setup{})
	j := m.run(work{maps: 1, gates: []gate{oneTask(0)}})
	var last holder
	for i := range 10 {
		last = j.awaitHolder("another worker", func(h holder) bool { return h.pid != last.pid })
		signal := syscall.SIGKILL
		if i == 0 {
			signal = syscall.SIGSTOP
		}
		j.strike(func() { check(t, syscall.Kill(last.pid, signal)) })
	}
	j.succeeds()
}

func TestLostNodesUseUpNoTries(t *testing.T) {
	m := startMesh(t, setup{})
	j := m.run(work{maps: 1, gates: []gate{oneTask(0)}})
	kills := 6
	if *long {
		kills = 20
	}
	var last holder
	for range kills {
		last = j.awaitHolder("another worker", func(h holder) bool { return h.pid != last.pid })
		j.strike(func() { m.revive(last.node) })
	}
	j.succeeds()
}

// A healthy job waits at a gate meanwhile, on the same two nodes.
func TestBadJobFailsAlone(t *testing.T) {
	const tries = 4
	for _, bad := range []struct {
		name, reason string
		work
	}{
		{"error", "the job was told to fail", work{flags: []string{"-p", "mischief=fail"}}},
		{"crash", "exit status 7", work{flags: []string{"-p", "mischief=exit"}}},
		{"memory", "ran out of memory", work{flags: []string{"-p", "mischief=hog", "--memory", "64MiB"}}},
		{"stuck", "--task-timeout", work{maps: 1, gates: []gate{oneTask(0)}, flags: []string{"--task-timeout", "500ms"}}},
	} {
		t.Run(bad.name, func(t *testing.T) {
			if bad.name == "memory" && runtime.GOOS != "linux" {
				t.Skip("a worker's memory is watched only on Linux")
			}
			m := startMesh(t, setup{nodes: 2, slots: 3})
			healthy := m.run(work{gates: []gate{oneTask(1)}})
			healthy.awaitAllButOne(1)
			var j *job
			healthy.strike(func() { j = m.run(bad.work) })
			j.fails(tracker.Failed, bad.reason)
			if failed := j.attempts(0, tracker.AttemptFailed); len(failed) != tries {
				t.Errorf("the job had %d tries, want %d", len(failed), tries)
			}
			healthy.succeeds()
			if harmed := len(healthy.attempts(1, tracker.AttemptFailed)) + len(healthy.attempts(1, tracker.AttemptLost)); harmed > 0 {
				t.Errorf("the healthy job lost %d attempts", harmed)
			}
		})
	}
}

func TestStuckTaskIsTriedAgain(t *testing.T) {
	m := startMesh(t, setup{})
	j := m.run(work{maps: 1, gates: []gate{oneTask(0)}, flags: []string{"--task-timeout", "2s"}})
	j.await("the task to time out", func() bool { return len(j.attempts(0, tracker.AttemptFailed)) > 0 })
	j.succeeds()
}

func TestTimeoutCancelsAJobThatRunsOrWaits(t *testing.T) {
	m := startMesh(t, setup{nodes: 1, slots: 1})
	impatient := work{gates: []gate{allFrom(0, 0)}, flags: []string{"--timeout", "2s"}}
	if info := m.run(impatient).fails(tracker.Cancelled, "timed out"); len(info.Attempts) == 0 {
		t.Error("the first job never ran")
	}
	var occupants []*job
	for range 1 + tracker.ReservedSlots {
		occupant := m.run(work{maps: 1, gates: []gate{allFrom(0, 0)}})
		occupant.awaitHeld(0, nil)
		occupants = append(occupants, occupant)
	}
	if info := m.run(impatient).fails(tracker.Cancelled, "timed out"); len(info.Attempts) > 0 {
		t.Error("the second job did not wait")
	}
	occupants[0].hold()
	occupants[0].answers()
	occupants[1].succeeds()
}

func TestNoDescendantOutlivesItsNode(t *testing.T) {
	m := startMesh(t, setup{})
	j := m.run(work{gates: []gate{{}}, flags: []string{"-p", "mischief=fork"}})
	victim := j.awaitHeld(0, nil).node
	j.strike(victim.Kill)
	j.checkNoDescendant(victim)
	j.succeeds()
	for _, n := range m.others() {
		j.checkNoDescendant(n) // nor does one outlive its job
	}
}

func TestWhatJobsPrint(t *testing.T) {
	m := startMesh(t, setup{nodes: 1})
	logsOf := func(mischief string) string {
		info := m.run(work{flags: []string{"-p", "mischief=" + mischief}}).succeeds()
		logs, err := m.command("job", "logs", info.ID).Output()
		check(t, err)
		return string(logs)
	}
	if logs := logsOf("flood"); !strings.Contains(logs, "flood\n") || len(logs) > 2<<20 {
		t.Errorf("a flood left a log of %d bytes", len(logs))
	}
	if logs := logsOf("environment"); !strings.Contains(logs, "PATH=") || strings.Contains(logs, plantedSecret) || strings.Contains(logs, m.Token()) {
		t.Errorf("a job's environment is %s", logs)
	}
}

// These go past the checks of the command line.
func TestAbsurdJobsAreRefused(t *testing.T) {
	m := startMesh(t, setup{})
	j := m.run(work{gates: []gate{oneTask(0)}})
	j.awaitHeld(0, nil)
	sound := plan.Plan{Stages: []plan.Stage{{Sink: plan.ToHash}, {Inputs: []int{0}}}}
	for name, spec := range map[string]tracker.Spec{
		"a billion reducers":    {ID: "a", Plan: sound, Reducers: 1e9},
		"negative reducers":     {ID: "b", Plan: sound, Reducers: -1},
		"no stage":              {ID: "c"},
		"a stage reading later": {ID: "d", Plan: plan.Plan{Stages: []plan.Stage{{Inputs: []int{5}}}}},
	} {
		j.strike(func() {
			_, err := api.SubmitJob.Call(m.ctx, m.client, api.JobSubmission{RequestID: name, Submit: tracker.Submit{Spec: spec}})
			if wire.KindOf(err) != wire.Invalid {
				t.Errorf("%s: got %v", name, err)
			}
		})
	}
	j.succeeds()
}
