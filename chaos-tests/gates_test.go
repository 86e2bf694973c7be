package chaostests

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// gate holds attempts at the records of a stage that are numbered from..to: by
// ID in stage 0, and by key after that. With a node, it holds only there.
type gate struct {
	stage, from, to int
	node            node
}

// oneTask holds the task that has a stage's last record.
func oneTask(stage int) gate {
	if stage == 0 {
		return gate{from: records - 1, to: records - 1}
	}
	return gate{stage: stage, from: keys - 1, to: keys - 1}
}

// allFrom holds every task that gets as far as a share of the stage.
func allFrom(stage int, share float64) gate {
	return gate{stage: stage, from: int(share * float64(oneTask(stage).to)), to: math.MaxInt}
}

// hold replaces the job's gates.
func (j *job) hold(gates ...gate) {
	var text strings.Builder
	for _, g := range gates {
		name := "*"
		if g.node != nil {
			name = g.node.Name
		}
		fmt.Fprintln(&text, g.stage, g.from, g.to, name)
	}
	replaceFile(j.t, filepath.Join(j.control, "gates"), text.String())
}

// holder is a worker that waits at a gate.
type holder struct {
	stage, number, pid int
	node               node
}

func (j *job) holders() (holders []holder) {
	entries, err := os.ReadDir(j.control)
	check(j.t, err)
	for _, entry := range entries {
		var h holder
		var name string
		if _, err := fmt.Sscanf(entry.Name(), "held %d %d %s %d", &h.stage, &h.number, &name, &h.pid); err == nil && j.locked(entry.Name()) {
			h.node = j.Node(name)
			holders = append(holders, h)
		}
	}
	return holders
}

// locked reports whether a process of the job lives that has locked a file.
// Unlike a process ID, a lock is not fooled by zombies or by reuse.
func (j *job) locked(name string) bool {
	file, err := os.Open(filepath.Join(j.control, name))
	if err != nil {
		return false
	}
	defer file.Close()
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return true
	}
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) // a child that is being started shares the file
	return false
}

func (j *job) awaitHolder(what string, is func(holder) bool) (found holder) {
	j.t.Helper()
	j.await(what, func() bool {
		holders := j.holders()
		at := slices.IndexFunc(holders, is)
		if at >= 0 {
			found = holders[at]
		}
		return at >= 0
	})
	return found
}

// awaitHeld waits for a worker to reach a gate, on the given node unless that is nil.
func (j *job) awaitHeld(stage int, on node) holder {
	j.t.Helper()
	return j.awaitHolder(fmt.Sprint("a task to reach the gate in stage ", stage), func(h holder) bool {
		return h.stage == stage && (on == nil || h.node == on)
	})
}

// checkNoDescendant fails if the job has a process under a node that has died.
func (j *job) checkNoDescendant(n node) {
	for deadline := time.Now().Add(10 * time.Second); j.locked("alive " + n.Name); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			j.t.Errorf("a process of %s outlived node %s", j.name, n.Name)
			return
		}
	}
}
