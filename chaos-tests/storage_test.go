package chaostests

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// The power fails everywhere, straight after a job's output and a put are acknowledged.
func TestPowerCutLosesNothingAcknowledged(t *testing.T) {
	m := startMesh(t, setup{})
	j := m.run(work{maps: 30, gates: []gate{oneTask(0)}})
	j.awaitAllButOne(0)
	m.run(work{kind: "filter", flags: []string{"--replicas", "1"}}).answers()
	m.put("/last", m.input.text, client.PutOptions{})
	j.strike(func() { m.cutPower(m.Nodes()...) })
	m.revive(m.Nodes()...)
	m.settle()
	j.succeeds()
	for _, attempt := range j.attempts(1, tracker.AttemptLost) {
		if strings.Contains(attempt.Error, "damaged") || strings.Contains(attempt.Error, "cut short") {
			t.Errorf("a node offered a broken map output: %s", attempt.Error)
		}
	}
}

func TestPowerCutSparesTheOutputOfAnEmbeddedJob(t *testing.T) {
	const sorted = "a\nb\nc\nd\n"
	dir := t.TempDir()
	input, output, journal := filepath.Join(dir, "in"), filepath.Join(dir, "out"), filepath.Join(dir, "journal")
	replaceFile(t, input, sorted)
	job := exec.Command(program("mrnode"), "run", "sort", "-i", input, "-o", output, "--reducers", "4")
	job.Env = []string{"HOME=" + dir, fault.JournalVariable + "=" + journal}
	for _, cmd := range []*exec.Cmd{job, exec.Command(program("powercut"), journal)} {
		if said, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, said)
		}
	}
	parts, err := filepath.Glob(filepath.Join(output, "part-*"))
	check(t, err)
	var left []byte
	for _, part := range parts {
		content, err := os.ReadFile(part)
		check(t, err)
		left = append(left, content...)
	}
	if string(left) != sorted {
		t.Errorf("%d parts are left, with %q", len(parts), left)
	}
}

func TestDamagedShuffleFilesAreMadeAgain(t *testing.T) {
	for name, damage := range map[string]func(path string) error{
		"flipped": func(path string) error { return flipBits(path, 1<<20) },
		"cut":     func(path string) error { return os.Truncate(path, 200) },
		"emptied": func(path string) error { return os.Truncate(path, 0) },
		"removed": os.Remove,
	} {
		t.Run(name, func(t *testing.T) {
			onlyInLongSetUnless(t, name == "flipped" || name == "cut")
			m := startMesh(t, setup{})
			// There are more of them than a reducer may be cut short.
			j := m.run(work{maps: 40, reducers: 1, gates: []gate{oneTask(0)}})
			j.awaitAllButOne(0)
			j.strike(func() {
				for _, n := range m.Nodes() {
					for _, path := range m.files(n, shuffleFiles) {
						check(t, damage(path))
					}
				}
			})
			j.succeeds()
			if len(j.attempts(1, tracker.AttemptLost)) == 0 {
				t.Error("no reducer noticed")
			}
		})
	}
}

func TestCorruptCopiesAreReadElsewhereAndReplaced(t *testing.T) {
	m := startMesh(t, setup{slots: 1})
	j := m.run(work{gates: []gate{allFrom(0, 0)}})
	for _, n := range m.Nodes() {
		j.awaitHeld(0, n)
	}
	slow := allFrom(0, 0)
	slow.node = m.Nodes()[0]
	sound, err := os.ReadFile(m.copiesOf(inputPath, slow.node)[0])
	check(t, err)
	// The lines still parse, so nothing but a checksum can tell.
	garbled := regexp.MustCompile("[a-f]\n").ReplaceAll(sound, []byte("z\n"))
	copies := map[string]string{}
	for _, n := range m.others(slow.node) {
		copies[n.Name] = m.copiesOf(inputPath, n)[0]
		j.strike(func() { check(t, os.WriteFile(copies[n.Name], garbled, 0o600)) })
	}
	// The sound node stays busy, so that the others run the next tasks.
	j.hold(slow)
	j.await("more tasks to finish", func() bool { return j.info().Stages[0].Done > len(m.Nodes()) })
	readers := j.attempts(0, tracker.AttemptSucceeded)[len(m.Nodes()):]
	j.succeeds()
	for _, reader := range readers {
		m.await("a sound copy on node "+reader.Node, func() bool {
			now, _ := os.ReadFile(copies[reader.Node]) // it is away for a while
			return bytes.Equal(now, sound)
		})
	}
}

func TestDeadNodesBlocksAreCopiedAgain(t *testing.T) {
	m := startMesh(t, setup{nodes: 5, flags: []string{"--repair-after", "1s"}, input: client.PutOptions{Replicas: 2}})
	j := m.run(work{gates: []gate{allFrom(0, 0)}})
	j.awaitHeld(0, nil)
	for _, holder := range m.holdersOf(inputPath) {
		j.strike(holder.Kill)
		m.awaitLoss(holder)
		m.awaitStatus("the copies to be made up", func(s api.MeshStatus) bool { return s.Leader != "" && s.Blocks.UnderReplicated == 0 })
	}
	j.succeeds()
}

func (m *mesh) holdersOf(path string) []node {
	return slices.DeleteFunc(m.Nodes(), func(n node) bool { return len(m.copiesOf(path, n)) == 0 })
}

func TestJobNamesTheFileWhoseCopiesAreGone(t *testing.T) {
	for name, destroy := range map[string]func(*mesh, node) error{
		"deleted":   func(m *mesh, n node) error { return os.Remove(m.copiesOf(inputPath, n)[0]) },
		"corrupt":   func(m *mesh, n node) error { return flipBits(m.copiesOf(inputPath, n)[0], 24) },
		"dead-node": func(_ *mesh, n node) error { return n.Wipe() },
	} {
		t.Run(name, func(t *testing.T) {
			onlyInLongSetUnless(t, name == "corrupt")
			m := startMesh(t, setup{slots: 1, input: client.PutOptions{Replicas: 1}})
			j := m.run(work{gates: []gate{allFrom(0, 0)}})
			j.awaitHeld(0, nil)
			j.strike(func() { check(t, destroy(m, m.holdersOf(inputPath)[0])) })
			j.hold()
			j.fails(tracker.Failed, "mesh:"+inputPath)
			if status := m.status(); status.Blocks.Missing != 1 {
				t.Errorf("the blocks are %+v", status.Blocks)
			}
			m.remove(inputPath)
			m.verify()
		})
	}
}

func TestJobKeepsItsInput(t *testing.T) {
	m := startMesh(t, setup{})
	j := m.run(work{gates: []gate{allFrom(0, 0)}})
	victim := j.awaitHeld(0, nil).node
	m.remove(inputPath)
	m.put(inputPath, makeInput(1).text, client.PutOptions{})
	m.awaitCollection()
	j.strike(func() { m.revive(victim) })
	j.succeeds()
}

func TestCollectionSparesUnfinishedWork(t *testing.T) {
	m := startMesh(t, setup{})
	j := m.run(work{gates: []gate{oneTask(1)}})
	j.awaitAllButOne(1)
	j.strike(m.awaitCollection)
	j.succeeds()

	source, feed := io.Pipe()
	put := make(chan error, 1)
	go func() {
		_, err := m.client.PutReader(m.ctx, source, "/slow", client.PutOptions{BlockSize: 32 << 10})
		put <- err
	}()
	content, blocks := strings.Repeat(m.input.text, 10), func() int { return len(m.files(m.Nodes()[0], "blocks/held/*")) }
	before := blocks()
	_, err := io.WriteString(feed, content)
	m.await("the upload's first blocks", func() bool { return blocks() > before })
	m.awaitCollection()
	check(t, err, feed.Close(), <-put)
	m.stored["/slow"] = content
	m.verify()
}

func TestOneFullDisk(t *testing.T) {
	for _, point := range []string{"shuffle.write", "shuffle.fetch", "disk.write", "log.store"} {
		t.Run(point, func(t *testing.T) {
			onlyInLongSetUnless(t, point == "shuffle.write" || point == "log.store")
			m := startMesh(t, setup{})
			j, victim := m.run(work{reducers: 6, gates: []gate{allFrom(0, 0)}}), m.leader()
			j.awaitHeld(0, victim)
			j.strike(func() { m.arm(point, fault.DiskFull, victim) })
			j.hold()
			m.awaitFired(point, 1)
			j.answers()
			m.disarm(point, victim)
			m.verify()
		})
	}
}

func TestEveryDiskFull(t *testing.T) {
	m := startMesh(t, setup{})
	j := m.run(work{gates: []gate{allFrom(0, 0)}})
	j.awaitHeld(0, nil)
	j.strike(func() { m.arm("disk.write", fault.DiskFull, m.Nodes()...) })
	j.hold()
	j.fails(tracker.Failed, "no space left")
	if _, err := m.client.PutReader(m.ctx, strings.NewReader("x"), "/x", client.PutOptions{}); err == nil || !strings.Contains(err.Error(), "no space left") {
		t.Errorf("a put gave %v", err)
	}
	m.disarm("disk.write", m.Nodes()...)
	m.run(work{}).succeeds()
}
