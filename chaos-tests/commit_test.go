package chaostests

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/fault"
)

// crashAt has the first node that reaches a point die there, with a power cut,
// and come back. start sets off the work that leads there.
func (m *mesh) crashAt(point string, start func()) {
	m.t.Helper()
	m.arm(point, fault.Crash, m.Nodes()...)
	start()
	m.awaitFired(point, 1)
	m.disarm(point, m.Nodes()...)
	for _, n := range m.awaitFired(point, 1) {
		m.cutPower(n)
		m.revive(n)
	}
}

// Each point lies within a job's life, so a crash there cannot miss it.
func TestCrashDuringAJob(t *testing.T) {
	points := []string{"attempt.before-keep", "attempt.before-report", "shuffle.serve", "shuffle.fetch", "block.adopted", "log.store"}
	for _, step := range []string{"submit", "open", "start", "finish", "publish"} {
		points = append(points, "commit.before-"+step, "commit.after-"+step)
	}
	for _, point := range points {
		t.Run(point, func(t *testing.T) {
			onlyInLongSetUnless(t, strings.HasPrefix(point, "commit.after") || point == "commit.before-publish" || point == "shuffle.serve")
			m := startMesh(t, setup{})
			var j *job
			start := func() { j = m.run(work{}) }
			if !strings.HasSuffix(point, "submit") && !strings.HasSuffix(point, "open") {
				j, start = m.run(work{gates: []gate{allFrom(0, 0.5)}}), func() { j.hold() }
				j.awaitHeld(0, nil)
			}
			stop := m.watchOutput("/job0", 4)
			defer stop()
			m.crashAt(point, start)
			j.succeeds()
		})
	}
}

// watchOutput fails the test if an output folder is ever seen half made.
func (m *mesh) watchOutput(path string, parts int) (stop func()) {
	ctx, cancel := context.WithCancel(m.ctx)
	reader, stopped := m.dial(m.Peers()...), make(chan struct{})
	go func() {
		defer close(stopped)
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			if files, err := reader.List(ctx, path); err == nil && len(files) != parts+1 {
				m.t.Errorf("a reader saw a partial output: %v", files)
			}
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}

func TestCrashDuringAPut(t *testing.T) {
	for _, point := range []string{"block.create", "block.written", "block.synced", "block.installed", "commit.before-put", "commit.after-put"} {
		t.Run(point, func(t *testing.T) {
			onlyInLongSetUnless(t, point == "block.written" || point == "commit.after-put")
			m := startMesh(t, setup{})
			j := m.run(work{gates: []gate{oneTask(0)}})
			j.awaitAllButOne(0)
			put := make(chan error, 1)
			j.strike(func() {
				m.crashAt(point, func() {
					go func() {
						_, err := m.client.PutReader(m.ctx, strings.NewReader(m.input.text), "/copy", client.PutOptions{})
						put <- err
					}()
				})
			})
			if err := <-put; err != nil {
				t.Fatalf("the put failed: %v", err)
			}
			m.stored["/copy"] = m.input.text
			j.succeeds()
		})
	}
}
