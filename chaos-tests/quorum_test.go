package chaostests

import (
	"bufio"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/devmesh/chaos"
	"github.com/mrmesh/mrnode/internal/tracker"
)

func TestEveryNodeRestartsAtANewAddress(t *testing.T) {
	m := startMesh(t, setup{nodes: 5})
	earlier := m.run(work{kind: "count"})
	earlier.succeeds()
	j := m.run(work{gates: []gate{oneTask(1)}})
	j.awaitAllButOne(1)
	blocks := func() (all []string) {
		for _, n := range m.Nodes() {
			all = append(all, m.copiesOf(inputPath, n)...)
		}
		return all
	}
	before := blocks()
	for _, n := range m.Nodes() {
		j.strike(n.Kill)
	}
	for i, n := range slices.Backward(m.Nodes()) {
		check(t, n.Move(m.ctx))
		if i == 2 { // a majority is back, and gives the rest up
			j.replaceClients()
			m.awaitLoss(m.Nodes()[0])
		}
	}
	m.settle()
	j.succeeds()
	if state := earlier.info().State; state != tracker.Succeeded {
		t.Errorf("the earlier job is now %s", state)
	}
	m.awaitCollection()
	if after := blocks(); !slices.Equal(before, after) {
		t.Errorf("a restart made needless copies: %v became %v", before, after)
	}
}

func TestRollingRestart(t *testing.T) {
	m := startMesh(t, setup{nodes: 5})
	j := m.run(work{kind: "sort", gates: []gate{allFrom(0, 0.5)}})
	j.awaitHeld(0, nil)
	for i, n := range slices.Concat(m.Nodes(), m.Nodes()) {
		j.strike(n.Kill)
		time.Sleep(time.Duration(i%4) * 200 * time.Millisecond)
		m.revive(n)
	}
	m.settle()
	j.succeeds()
	if slices.ContainsFunc(m.status().Nodes, func(s api.NodeStatus) bool { return !s.Voter }) {
		t.Errorf("a restart cost a vote: %+v", m.status().Nodes)
	}
}

func TestWorkPausesWithoutAMajority(t *testing.T) {
	m := startMesh(t, setup{})
	j := m.run(work{gates: []gate{allFrom(0, 0.5)}})
	j.awaitHeld(0, nil)
	victims := m.others(m.leader())
	for _, n := range victims {
		j.strike(n.Kill)
	}
	j.hold()
	m.awaitStatus("the reason for the pause", func(s api.MeshStatus) bool {
		return strings.HasPrefix(s.Paused, "no majority") && strings.HasSuffix(s.Paused, victims[0].Name+", "+victims[1].Name)
	})
	if output, err := m.command("status", "--check").CombinedOutput(); err == nil || !strings.Contains(string(output), "no majority") {
		t.Errorf("status --check ended with %v:\n%s", err, output)
	}
	j.strike(func() { m.revive(victims[0]) })
	j.succeeds()
}

func TestSevenNodesDieDownToTwo(t *testing.T) {
	onlyInLongSet(t)
	m := startMesh(t, setup{nodes: 7, flags: []string{"--repair-after", "1s"}})
	j := m.run(work{gates: []gate{oneTask(1)}})
	j.awaitHeld(1, nil)
	var dead []node
	for left := 6; left >= 2; left-- {
		victim := m.leader()
		j.strike(victim.Kill)
		m.awaitLoss(victim)
		dead = append(dead, victim)
		m.awaitStatus("the mesh to make up for the loss", func(s api.MeshStatus) bool {
			deadVoter := slices.ContainsFunc(s.Nodes, func(n api.NodeStatus) bool { return n.Voter && n.State == api.Dead })
			return left == 2 || s.Settled && !deadVoter && s.Blocks.UnderReplicated == 0
		})
	}
	j.succeeds()
	m.revive(dead...)
	m.settle()
	m.verify()
}

// The leader and one more are away until gossip has long forgotten them.
func TestLongAbsenceHeals(t *testing.T) {
	onlyInLongSet(t)
	for name, harm := range map[string]func(*mesh, ...node){
		"partition": (*mesh).partition,
		"one-way":   func(m *mesh, side ...node) { m.drop(100, m.others(side...), side) },
		"freeze": func(_ *mesh, side ...node) {
			for _, n := range side {
				n.Freeze()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := startMesh(t, setup{nodes: 5})
			j, side := m.run(work{gates: []gate{allFrom(0, 0.5)}}), []node{m.leader(), m.follower()}
			j.awaitHeld(0, nil)
			j.strike(func() { harm(m, side...) })
			j.hold(oneTask(1))
			time.Sleep(70 * time.Second)
			j.strike(m.healNetwork)
			for _, n := range side {
				n.Thaw()
			}
			m.settle()
			j.succeeds()
		})
	}
}

// Only two of three voters have a commit, and one of them loses its disk.
func TestWipedNodeCannotHelpToForgetACommit(t *testing.T) {
	m := startMesh(t, setup{})
	j := m.run(work{gates: []gate{oneTask(0)}})
	j.awaitAllButOne(0)
	keeper := m.leader()
	wiped, behind := m.others(keeper)[0], m.others(keeper)[1]
	j.strike(behind.Kill)
	m.awaitLoss(behind)
	m.put("/commit", "known to two\n", client.PutOptions{})
	keeper.Kill()
	check(t, wiped.Wipe())
	m.revive(behind)
	joined := make(chan error, 1)
	go func() { joined <- chaos.Revive(m.ctx, wiped) }()
	for range 20 {
		if status, _ := api.Status.Call(m.ctx, m.direct(behind.Addr()), struct{}{}); status.Leader != "" {
			t.Fatalf("node %s leads without the commit", status.Leader)
		}
		time.Sleep(150 * time.Millisecond)
	}
	m.revive(keeper)
	check(t, <-joined)
	j.succeeds()
}

// It has its old name, port and token, and is not told to join.
func TestWipedFounderStartsASeparateMesh(t *testing.T) {
	m := startMesh(t, setup{})
	j, founder := m.run(work{gates: []gate{allFrom(0, 0.5)}}), m.Nodes()[0]
	j.awaitHeld(0, founder)
	j.strike(func() { check(t, founder.Wipe()) })
	stranger := m.command("start", "--data", founder.DataDir, "--name", founder.Name, "--listen", founder.Addr(), "--token-file", m.TokenFile(), "--tethered")
	tether, inErr := stranger.StdinPipe()
	stdout, outErr := stranger.StdoutPipe()
	check(t, inErr, outErr, stranger.Start())
	defer func() { check(t, tether.Close(), stranger.Wait()) }()
	_, err := bufio.NewReader(stdout).ReadString('\n')
	check(t, err)
	j.succeeds()
	m.awaitLoss(founder)
	if status, err := api.Status.Call(m.ctx, m.direct(founder.Addr()), struct{}{}); err != nil || len(status.Nodes) != 1 || status.Blocks.Total != 0 {
		t.Errorf("the new mesh is %+v, %v", status, err)
	}
}

func TestLeaderWithAHungDiskIsReplaced(t *testing.T) {
	m := startMesh(t, setup{})
	j := m.run(work{gates: []gate{allFrom(0, 0.5)}})
	j.awaitHeld(0, nil)
	leader := m.leader()
	j.strike(func() { m.arm("log.store", fault.Stall, leader) })
	j.hold()
	m.awaitFired("log.store", 1)
	j.answers()
	m.disarm("log.store", leader)
	m.verify()
}

// A hung write keeps the old leader from noticing that it is cut off and replaced.
func TestDeposedLeaderServesNothingStale(t *testing.T) {
	m := startMesh(t, setup{})
	j := m.run(work{gates: []gate{allFrom(0, 0.5)}})
	j.awaitHeld(0, nil)
	m.put("/file", "stale\n", client.PutOptions{})
	old := m.leader()
	toOld, toOther := m.direct(old.Addr()), m.direct(m.others(old)[0].Addr())
	m.arm("log.store", fault.Stall, old)
	j.hold(oneTask(1))
	m.awaitFired("log.store", 1)
	j.strike(func() { m.partition(old) })
	remove := api.FileChange{RequestID: "remove", Command: catalog.Command{Remove: &catalog.Remove{Paths: []string{"/file"}}}}
	m.awaitNil("a successor", func() error {
		_, err := api.ChangeFiles.Call(m.ctx, toOther, remove)
		return err
	})
	delete(m.stored, "/file")
	ctx, cancel := context.WithTimeout(m.ctx, time.Second)
	defer cancel()
	if _, err := api.FindFiles.Call(ctx, toOld, api.FileQuery{Patterns: []string{"/file"}, View: api.ViewSelf}); wire.KindOf(err) != wire.Unavailable {
		t.Fatalf("stale read: the old leader answered with %v", err)
	}
	m.disarm("log.store", old)
	m.healNetwork()
	j.succeeds()
}
