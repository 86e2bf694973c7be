package chaostests

import (
	"fmt"
	"slices"
	"testing"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/tracker"
)

func TestUndisturbed(t *testing.T) {
	m := startMesh(t, setup{})
	for kind := range stagesOf {
		m.run(work{kind: kind}).succeeds()
	}
}

// The client knows no address but the leader's.
func TestNewLeaderAdoptsAttemptsAndRedoesNothing(t *testing.T) {
	m := startMesh(t, setup{})
	leader := m.leader()
	j := m.run(work{gates: []gate{allFrom(0, 0.5)}, flags: []string{"--peer", leader.Addr()}})
	for _, n := range m.Nodes() {
		j.awaitHeld(0, n)
	}
	running := j.attempts(0, tracker.AttemptRunning)
	j.strike(leader.Kill)
	m.awaitLoss(leader)
	for _, attempt := range running {
		if state := j.stateOf(attempt); attempt.Node != leader.Name && state != tracker.AttemptRunning && state != tracker.AttemptSucceeded {
			t.Errorf("attempt %d on node %s was not adopted: it is %s", attempt.ID, attempt.Node, state)
		}
	}
	j.succeeds()
	j.checkNothingRedone(leader)
}

// Every slot is taken when the fault strikes, in the reduce stage by reducers
// that come to need the victim's map output. The job ends without the victim.
func TestJobGoesOnWithout(t *testing.T) {
	thaw := func(_ *mesh, n node) { n.Thaw() }
	heal := func(m *mesh, _ node) { m.healNetwork() }
	revive := func(m *mesh, n node) { m.revive(n) }
	for h, harm := range []struct {
		name         string
		strike, heal func(*mesh, node)
	}{
		{"killed", func(_ *mesh, n node) { n.Kill() }, revive},
		{"wiped", func(m *mesh, n node) { check(m.t, n.Wipe()) }, revive},
		{"frozen", func(_ *mesh, n node) { n.Freeze() }, thaw},
		{"partitioned", func(m *mesh, n node) { m.partition(n) }, heal},
		{"mute", (*mesh).mute, heal},
		{"deaf", (*mesh).deafen, heal},
	} {
		for i := range 4 {
			role, stage := []string{"leader", "follower"}[i%2], i/2
			t.Run(fmt.Sprintf("%s-%s-in-stage-%d", harm.name, role, stage), func(t *testing.T) {
				onlyInLongSetUnless(t, i == (h+3)%4)
				m := startMesh(t, setup{slots: 1})
				j, victim := m.run(work{reducers: 6, gates: []gate{allFrom(stage, 0.3)}}), m.inRole(role)
				j.awaitHeld(stage, victim)
				j.strike(func() { harm.strike(m, victim) })
				j.hold()
				j.answers()
				harm.heal(m, victim)
				m.awaitAlive(victim)
				m.verify()
			})
		}
	}
}

func (m *mesh) inRole(role string) node {
	if role == "leader" {
		return m.leader()
	}
	return m.follower()
}

func (m *mesh) awaitAlive(n node) {
	m.t.Helper()
	m.await("the return of node "+n.Name, func() bool {
		return slices.ContainsFunc(m.status().Nodes, func(s api.NodeStatus) bool { return s.Name == n.Name && s.State == api.Alive })
	})
}

func TestRestartedNodeOffersItsMapOutput(t *testing.T) {
	m := startMesh(t, setup{})
	j := m.run(work{gates: []gate{oneTask(0)}})
	j.awaitAllButOne(0)
	victim := m.Node(j.attempts(0, tracker.AttemptSucceeded)[0].Node)
	// Should the restart be slow, no second run of a map can end before it.
	j.hold(allFrom(0, 0))
	j.strike(func() { m.revive(victim) })
	j.await("its outputs to count", func() bool { return j.info().Stages[0].Done == j.maps-1 && m.status().Settled })
	j.succeeds()
	j.checkNothingRedone()
}

func TestLateReportsAreRefused(t *testing.T) {
	m := startMesh(t, setup{})
	j, zombie := m.run(work{kind: "scatter", gates: []gate{allFrom(0, 0)}}), m.follower()
	j.awaitHeld(0, zombie)
	j.strike(func() { m.partition(zombie) })
	m.awaitLoss(zombie)
	lost := j.attempts(0, tracker.AttemptLost)
	j.hold(oneTask(2))
	j.awaitAllButOne(2)
	m.await("the zombie's attempts to end", func() bool { return len(m.files(zombie, shuffleFiles)) > 0 })
	m.healNetwork()
	m.awaitAlive(zombie)
	j.succeeds()
	for _, attempt := range lost {
		if state := j.stateOf(attempt); state != tracker.AttemptLost {
			t.Errorf("the late report of attempt %d was heard: it is %s", attempt.ID, state)
		}
	}
}

// Some reducers have finished with output that is then lost, and made again with other keys.
func TestRandomKeysLoseAndRepeatNothing(t *testing.T) {
	for stage := 1; stage <= 2; stage++ {
		t.Run(fmt.Sprint("stage-", stage), func(t *testing.T) {
			m := startMesh(t, setup{})
			j := m.run(work{kind: "scatter", reducers: 8, gates: []gate{oneTask(stage)}})
			j.strike(j.awaitAllButOne(stage).node.Kill)
			j.succeeds()
		})
	}
}

// With the safeguard against changed output off, the count of records is the last one left.
func TestUnbalancedOutputIsWithheld(t *testing.T) {
	m := startMesh(t, setup{unguarded: "epoch"})
	j := m.run(work{kind: "scatter", reducers: 8, gates: []gate{oneTask(1)}})
	victim := j.awaitAllButOne(1).node
	replaceFile(t, j.control+"/lump", "")
	j.strike(victim.Kill)
	j.hold()
	j.fails(tracker.Failed, "withheld")
	m.verify()
}

// The new nodes also replay a log in which a file is removed and put again.
func TestNodesThatJoinTakeWork(t *testing.T) {
	m := startMesh(t, setup{nodes: 1, slots: 1})
	m.put("/file", "old\n", client.PutOptions{})
	m.remove("/file")
	m.put("/file", "new\n", client.PutOptions{})
	founder := m.leader()
	j := m.run(work{gates: []gate{allFrom(0, 0)}})
	j.awaitHeld(0, founder)
	for range 2 {
		j.strike(func() {
			joiner, err := m.Add(m.ctx)
			check(t, err)
			j.awaitHeld(0, joiner)
		})
	}
	m.settle()
	m.awaitStatus("three copies of everything", func(s api.MeshStatus) bool { return s.Leader != "" && s.Blocks.UnderReplicated == 0 })
	j.replaceClients() // the first may not have heard of the others yet
	j.strike(founder.Kill)
	j.succeeds()
}

func TestStragglerGetsABackup(t *testing.T) {
	m := startMesh(t, setup{})
	slow := allFrom(0, 0)
	slow.node = m.follower()
	j := m.run(work{gates: []gate{slow}})
	j.awaitHeld(0, slow.node)
	j.answers()
	if len(j.attempts(0, tracker.AttemptKilled)) == 0 {
		t.Error("no attempt was overtaken")
	}
	m.verify()
}

func TestOneOfTwoFinishedAttemptsWins(t *testing.T) {
	const point = "attempt.before-report"
	for _, first := range []string{"original", "backup"} {
		t.Run(first, func(t *testing.T) {
			m := startMesh(t, setup{})
			j := m.run(work{gates: []gate{oneTask(1)}})
			original := j.awaitAllButOne(1).node
			m.arm(point, fault.Stall, m.Nodes()...)
			j.hold()
			both := m.awaitFired(point, 2)
			if (both[0] == original) != (first == "original") {
				slices.Reverse(both)
			}
			j.strike(func() { m.disarm(point, both[0]) })
			j.answers()
			m.disarm(point, m.Nodes()...)
			m.awaitCollection()
			if won := j.attempts(1, tracker.AttemptSucceeded); len(won) != j.reducers {
				t.Errorf("%d attempts won %d tasks", len(won), j.reducers)
			}
			m.verify()
		})
	}
}

// Two nodes cannot reach each other, but both reach the leader.
func TestFailedFetchesDoNotCondemnHealthyMaps(t *testing.T) {
	m := startMesh(t, setup{})
	j := m.run(work{reducers: 6, gates: []gate{oneTask(0)}})
	j.awaitAllButOne(0)
	pair := m.others(m.leader())
	j.strike(func() { m.drop(100, pair, pair) })
	j.hold()
	j.answers()
	j.checkNothingRedone()
	if len(j.attempts(1, tracker.AttemptLost)) == 0 {
		t.Error("no fetch failed")
	}
	m.healNetwork()
	m.verify()
}

func TestPacketLoss(t *testing.T) {
	m := startMesh(t, setup{})
	j := m.run(work{kind: "sort", maps: 120, gates: []gate{allFrom(0, 0.5)}})
	j.awaitHeld(0, nil)
	j.strike(func() { m.drop(10, m.Nodes(), m.Nodes()) })
	j.succeeds()
}
