package chaostests

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// says runs a command, and checks its exit code and what it prints.
func (m *mesh) says(cmd *exec.Cmd, code int, want string) {
	m.t.Helper()
	if output, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code || !strings.Contains(string(output), want) {
		m.t.Fatalf("%q: want exit code %d and %q, got %v and:\n%s", cmd.Args[1:], code, want, err, output)
	}
}

func (m *mesh) terminate(n node) {
	m.t.Helper()
	check(m.t, syscall.Kill(n.Pid(), syscall.SIGTERM))
	m.await("node "+n.Name+" to stop", func() bool { return !n.Running() })
	if !strings.HasSuffix(m.logOf(n), "msg=stopped\n") {
		m.t.Fatalf("node %s did not stop cleanly", n.Name)
	}
}

func (m *mesh) requireBlocksOn(n node) {
	if len(m.copiesOf(inputPath, n)) == 0 {
		m.t.Fatalf("node %s has none of the input", n.Name)
	}
}

// install points the path that the nodes are started from at a build.
func install(t *testing.T, path, build string) {
	check(t, os.Symlink(build, path+".new"), os.Rename(path+".new", path))
}

// startUpgradable starts a mesh whose build install can replace.
func startUpgradable(t *testing.T) *mesh {
	path := filepath.Join(t.TempDir(), "mrnode")
	install(t, path, program("mrnode"))
	return startMesh(t, setup{exe: path})
}

// The two builds differ in their tags: only the first has fault points.
func TestRollingUpgradeWhileJobsRun(t *testing.T) {
	m := startUpgradable(t)
	throughout := m.run(work{gates: []gate{oneTask(0)}})
	throughout.awaitAllButOne(0)
	install(t, m.exe, program("release"))
	for _, n := range m.Nodes() {
		throughout.strike(func() { m.terminate(n) })
		meanwhile := m.run(work{kind: "count"})
		m.revive(n)
		m.settle()
		meanwhile.answers()
		m.says(m.command("run", "grep", "-p", "pattern=^$", "-i", "mesh:"+inputPath, "--split-size", "64KiB"), 0, "succeeded")
	}
	throughout.succeeds()
}

func TestAnotherProtocolIsRefusedByName(t *testing.T) {
	onlyInLongSet(t) // it links a third build
	newer := filepath.Join(t.TempDir(), "mrnode")
	check(t, build("-ldflags=-s -w -X github.com/mrmesh/mrnode/transfer.protocolVersion=99", "-o", newer, "../cmd/mrnode"))
	m := startUpgradable(t)
	install(t, m.exe, newer)
	const refusal = "this mrnode speaks protocol 99"
	m.says(m.command("status"), 3, refusal)
	m.says(m.command("start", "--data", t.TempDir(), "--listen", "127.0.0.1:0", "--join", m.Peers()[0]), 3, refusal)

	odd := m.Nodes()[2]
	m.revive(odd)
	m.await("both sides to say why", func() bool {
		return strings.Contains(m.logOf(odd), refusal) && strings.Contains(m.logOf(m.Nodes()[0]), "that node speaks protocol 99")
	})
	m.says(m.command("status", "--check", "--peer", odd.Addr()), 1, refusal)
	m.awaitLoss(odd)
	install(t, m.exe, program("mrnode"))
	m.revive(odd)
	m.settle()
	m.run(work{}).succeeds()
}

func TestDrainedLeaderIsKilledWithoutLoss(t *testing.T) {
	m := startMesh(t, setup{nodes: 4, input: client.PutOptions{Replicas: 1, BlockSize: 4 << 10}})
	victim := m.leader()
	m.requireBlocksOn(victim)
	j := m.run(work{gates: []gate{oneTask(1)}})
	j.awaitAllButOne(1)
	outcome := make(chan error, 1)
	readings := make(chan client.DrainProgress)
	go func() {
		defer close(readings)
		_, err := m.client.Drain(m.ctx, victim.Name, func(p client.DrainProgress) { readings <- p })
		outcome <- err
	}()
	var waited bool
	for reading := range readings {
		if !waited && !reading.Voter && reading.Jobs == 1 {
			waited = true
			j.hold()
		}
	}
	check(t, <-outcome)
	if state := j.info().State; !waited || state != tracker.Succeeded {
		t.Fatalf("the drain ended while the job was %s", state)
	}
	victim.Kill()
	m.awaitLoss(victim)
	status := m.status()
	if status.Blocks.UnderReplicated+status.Blocks.Missing > 0 || slices.ContainsFunc(status.Nodes, func(n api.NodeStatus) bool { return n.Voter == (n.Name == victim.Name) }) {
		t.Errorf("the status is %+v", status)
	}
	j.succeeds()
	j.checkNothingRedone()
}

func TestDrainsDownToOneNode(t *testing.T) {
	onlyInLongSet(t)
	m := startMesh(t, setup{})
	for range 2 {
		victim := m.leader()
		m.says(m.command("drain", victim.Name), 0, "short of a copy")
		check(t, victim.Wipe())
		m.run(work{}).succeeds()
	}
}

func TestDrainSaysWhatADeadNodeAloneHolds(t *testing.T) {
	onlyInLongSet(t)
	m := startMesh(t, setup{input: client.PutOptions{Replicas: 1, BlockSize: 4 << 10}})
	victim := m.follower()
	m.requireBlocksOn(victim)
	victim.Kill()
	m.awaitLoss(victim)
	m.says(m.command("drain", victim.Name), 1, "no node that stays has a copy")
	m.revive(victim)
	m.says(m.command("drain", victim.Name), 0, "safe to switch")
	check(t, victim.Wipe())
	m.verify()
}

func TestRecoverPrefersTheLatestSurvivor(t *testing.T) {
	onlyInLongSet(t)
	m := startMesh(t, setup{nodes: 5})
	nodes := m.Nodes()
	behind, ahead := nodes[0], nodes[1]
	behind.Kill()
	m.put("/late", "only one survivor has this\n", client.PutOptions{Replicas: 4})
	m.compareReplicas()
	for _, n := range nodes[2:] {
		check(t, n.Wipe())
	}
	m.await("the survivor to miss its leader", func() bool {
		state, err := api.LogEnd.Call(m.ctx, m.direct(ahead.Addr()), struct{}{})
		return err == nil && !state.Working
	})
	m.says(m.command("recover", "--data", behind.DataDir), 1, "node "+ahead.Name+" at "+ahead.Addr()+" has a later log")
	m.revive(behind)
	ahead.Kill()
	m.says(m.command("recover", "--data", ahead.DataDir), 0, "only voter")
	m.revive(ahead)
	m.await("the other survivor to follow", func() bool { return strings.Contains(m.logOf(behind), "has been recovered") })
	m.revive(nodes[2])
	m.settle()
	m.client = m.dial(m.Peers()...)
	m.run(work{}).succeeds()
}
