package chaostests

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/fault"
)

func (m *mesh) hookDir(name string) string { return filepath.Join(m.dir, name+".hooks") }

func (m *mesh) journal(name string) string { return filepath.Join(m.hookDir(name), "journal") }

// arm has nodes take an action when they reach a fault.Point.
func (m *mesh) arm(point, action string, nodes ...node) {
	for _, n := range nodes {
		replaceFile(m.t, filepath.Join(m.hookDir(n.Name), point), action)
	}
}

func (m *mesh) disarm(point string, nodes ...node) {
	for _, n := range nodes {
		check(m.t, os.RemoveAll(filepath.Join(m.hookDir(n.Name), point)))
	}
}

// awaitFired returns the nodes that have reached an armed point, once there are enough.
func (m *mesh) awaitFired(point string, enough int) (nodes []node) {
	m.t.Helper()
	m.await(fmt.Sprintf("%d nodes to reach %s", enough, point), func() bool {
		nodes = slices.DeleteFunc(m.Nodes(), func(n node) bool { return !exists(filepath.Join(m.hookDir(n.Name), point+fault.FiredSuffix)) })
		return len(nodes) >= enough
	})
	return nodes
}

// drop loses a share of the packets from some nodes to others. Clients still reach them all.
func (m *mesh) drop(percent int, from, to []node) {
	for _, sender := range from {
		if m.drops[sender] == nil {
			m.drops[sender] = map[node]int{}
		}
		for _, receiver := range to {
			m.drops[sender][receiver] = percent
		}
		var rules strings.Builder
		for receiver, percent := range m.drops[sender] {
			_, port, _ := net.SplitHostPort(receiver.Addr())
			fmt.Fprintln(&rules, port, percent)
		}
		replaceFile(m.t, filepath.Join(m.hookDir(sender.Name), fault.DropFile), rules.String())
	}
}

func (m *mesh) mute(n node) { m.drop(100, []node{n}, m.others(n)) }

func (m *mesh) deafen(n node) { m.drop(100, m.others(n), []node{n}) }

// partition cuts some nodes off from the rest, both ways.
func (m *mesh) partition(side ...node) {
	m.drop(100, side, m.others(side...))
	m.drop(100, m.others(side...), side)
}

func (m *mesh) healNetwork() { m.drop(0, m.Nodes(), m.Nodes()) }

// cutPower kills nodes and loses what they had not synced, shuffle files included.
func (m *mesh) cutPower(nodes ...node) {
	m.t.Helper()
	for _, n := range nodes {
		n.Kill()
	}
	for _, n := range nodes {
		for _, j := range m.jobs {
			j.checkNoDescendant(n)
		}
		if output, err := exec.CommandContext(m.ctx, program("powercut"), m.journal(n.Name)).CombinedOutput(); err != nil {
			m.t.Fatalf("powercut: %v\n%s", err, output)
		}
		for _, path := range m.files(n, shuffleFiles) {
			check(m.t, os.Truncate(path, 0))
		}
	}
}

const shuffleFiles = "jobs/*/stage-*/*.shuffle"

// flipBits damages a file in its middle half, at every stride bytes.
func flipBits(path string, stride int) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for at := len(data) / 4; at < len(data)*3/4; at += stride {
		data[at] ^= 1
	}
	return os.WriteFile(path, data, 0o600)
}
