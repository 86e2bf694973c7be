package chaostests

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/s3/s3test"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// s3Mesh runs one job, from S3 over an earlier and longer output there.
type s3Mesh struct {
	*mesh
	space *s3test.Space
}

func startS3Mesh(t *testing.T) s3Mesh {
	space := s3test.New(t)
	m := s3Mesh{startMesh(t, setup{env: space.Env()}), space}
	space.Put("in", m.input.text)
	for name, text := range map[string]string{"part-00000": "old\n", "part-00009": "old\n", "_SUCCESS": ""} {
		space.Put("out/"+name, text)
	}
	return m
}

func (m s3Mesh) start(gates ...gate) *job {
	j := &job{mesh: m.mesh, work: work{kind: "group", maps: 12}, name: "job0", control: m.t.TempDir()}
	m.jobs = append(m.jobs, j)
	j.hold(gates...)
	j.waiter = m.command("run", program("job"), "--name", j.name, "-i", m.space.URL("in"), "-o", m.space.URL("out"), "--overwrite",
		"-p", "kind="+j.kind, "-p", "control="+j.control, "--split-size", fmt.Sprint(len(m.input.text)/j.maps+1), "--reducers", "4")
	log, err := os.Create(filepath.Join(j.control, "client.log"))
	check(m.t, err)
	defer log.Close()
	j.waiter.Env, j.waiter.Stderr = append(j.waiter.Environ(), m.space.Env()...), log
	check(m.t, j.waiter.Start())
	return j
}

func (m s3Mesh) published(j *job) {
	m.t.Helper()
	if exit := j.waiter.Wait(); exit != nil || j.ended().State != tracker.Succeeded {
		m.t.Fatalf("the client ended with %v", exit)
	}
	m.holds("_SUCCESS part-00000 part-00001 part-00002 part-00003")
	if difference := reference(j.kind, m.input).difference(m.space.Read("out")); difference != "" {
		m.t.Fatalf("wrong result: %s", difference)
	}
}

func (m s3Mesh) holds(names string) {
	m.t.Helper()
	if got := strings.Join(m.space.Names("out"), " "); got != names || m.space.OpenUploads() > 0 {
		m.t.Fatalf("the prefix holds %s, and %d open uploads", got, m.space.OpenUploads())
	}
}

func TestCrashWhilePublishingInS3(t *testing.T) {
	for _, point := range []string{
		"commit.before-publish", "commit.after-publish", "s3.after-unmark", "s3.after-part", "s3.before-success", "s3.after-success", "commit.after-close",
	} {
		t.Run(point, func(t *testing.T) {
			onlyInLongSetUnless(t, point == "s3.after-part")
			m := startS3Mesh(t)
			var j *job
			m.crashAt(point, func() { j = m.start() })
			m.published(j)
			m.verify()
		})
	}
}

// The node dies with its part uploaded and unreported, so that only a sweep can find the upload.
func TestS3UploadOfADeadNodeIsAborted(t *testing.T) {
	onlyInLongSet(t)
	m := startS3Mesh(t)
	var begun atomic.Int64
	m.space.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPost && r.URL.Query().Has("uploads") {
			begun.Add(1)
		}
		server.ServeHTTP(w, r)
	})
	j := m.start(allFrom(1, 0))
	j.awaitHeld(1, nil)
	m.crashAt("attempt.before-report", func() { j.hold() })
	if m.published(j); begun.Load() < 5 {
		t.Fatalf("%d uploads were begun, so none lost", begun.Load())
	}
}

// A leader that wakes after another has published must leave the output as it is.
func TestDeposedLeaderLeavesS3Alone(t *testing.T) {
	onlyInLongSet(t)
	m := startS3Mesh(t)
	old := m.leader()
	m.arm("s3.after-unmark", fault.Stall, old)
	j := m.start()
	m.awaitFired("s3.after-unmark", 1)
	if err := m.client.Cancel(m.ctx, j.info().ID); err == nil || j.info().State != tracker.Running {
		t.Fatalf("while it is published, the job is %s and cancelling it gives %v", j.info().State, err)
	}
	m.partition(old)
	m.published(j)
	m.disarm("s3.after-unmark", old)
	m.healNetwork()
	m.verify()
	m.holds("_SUCCESS part-00000 part-00001 part-00002 part-00003")
}
