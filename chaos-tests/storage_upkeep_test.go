package chaostests

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/fault"
)

// The node's own log knows nothing of the newest files when it is told to clear up.
func TestNodeWithAStaleLogDeletesNothingInUse(t *testing.T) {
	m := startMesh(t, setup{})
	m.settle()
	behind := m.follower()
	m.arm("log.store", fault.Stall, behind)
	m.remove(inputPath)
	m.put(inputPath, m.input.text, client.PutOptions{}) // the same bytes as were just removed
	m.awaitFired("log.store", 1)
	behind.Kill()
	m.revive(behind)
	copies := m.copiesOf(inputPath, m.Nodes()...)
	m.awaitCollection()
	if len(copies) != len(m.Nodes()) || slices.ContainsFunc(copies, func(path string) bool { return !exists(path) }) {
		t.Errorf("of the copies %q, some are gone", copies)
	}
	m.disarm("log.store", behind)
	m.verify()
}

// Two of three copies rot unseen, the sound one is to be given up, and the leader dies meanwhile.
func TestTrimSparesTheLastSoundCopy(t *testing.T) {
	m := startMesh(t, setup{nodes: 5})
	m.settle()
	holders := m.holdersOf(inputPath)
	leaving := slices.IndexFunc(holders, func(n node) bool { return n != m.leader() })
	sound, err := os.ReadFile(m.copiesOf(inputPath, holders[leaving])[0])
	check(t, err)
	for _, path := range m.copiesOf(inputPath, slices.Delete(slices.Clone(holders), leaving, leaving+1)...) {
		check(t, flipBits(path, 1000))
	}
	m.arm("block.trim", fault.Stall, holders[leaving])
	drain := m.command("drain", holders[leaving].Name)
	var printed bytes.Buffer
	drain.Stdout, drain.Stderr = &printed, &printed
	check(t, drain.Start())
	m.awaitFired("block.trim", 1)
	leader := m.leader()
	leader.Kill()
	m.disarm("block.trim", holders[leaving])
	m.revive(leader)
	if err := drain.Wait(); err != nil {
		t.Fatalf("drain: %v\n%s", err, &printed)
	}
	copies := m.copiesOf(inputPath, m.others(holders[leaving])...)
	copies = slices.DeleteFunc(copies, func(path string) bool {
		now, _ := os.ReadFile(path) // a surplus one may have gone
		return !bytes.Equal(now, sound)
	})
	if len(copies) < 3 {
		t.Errorf("the drain has ended with these sound copies elsewhere: %q", copies)
	}
}

func TestRestartsCopyNothing(t *testing.T) {
	m := startMesh(t, setup{nodes: 4, input: client.PutOptions{BlockSize: 4 << 10}})
	m.settle()
	held := func() map[string]bool {
		paths := map[string]bool{}
		for _, path := range m.copiesOf(inputPath, m.Nodes()...) {
			paths[path] = true
		}
		return paths
	}
	before := held()
	expectNoCopying := func(after string) {
		for range 4 { // each takes a round of audits, and together they outlast a new leader's grace
			m.awaitCollection()
		}
		if !maps.Equal(held(), before) {
			t.Fatalf("blocks were copied after %s", after)
		}
	}
	late := m.follower()
	late.Kill()
	m.awaitLoss(late)
	expectNoCopying("one node stopped")
	m.revive(late)
	m.settle()
	early := m.others(late)
	for _, n := range m.Nodes() {
		n.Kill()
	}
	m.revive(early...)
	m.awaitLoss(late)
	expectNoCopying("all but one node restarted")
	m.revive(late)
	m.verify()
}
