package chaostests

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/devmesh/chaos"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// work describes a run of testdata/job. Its zero value groups, in 12 maps and 4 reduces.
type work struct {
	kind           string
	maps, reducers int
	gates          []gate
	flags          []string
}

// job is a job, and the "mrnode run" that waits for it.
type job struct {
	*mesh
	work
	// name is also that of its output folder, and control is the folder that steers it.
	name, control string
	id            string
	waiter        *exec.Cmd
	lastSeen      client.JobInfo
	strikes       []time.Time
}

func (m *mesh) run(w work) *job {
	m.t.Helper()
	w.kind, w.maps, w.reducers = cmp.Or(w.kind, "group"), cmp.Or(w.maps, 12), cmp.Or(w.reducers, 4)
	j := &job{mesh: m, work: w, name: fmt.Sprint("job", len(m.jobs))}
	j.control, m.jobs = filepath.Join(m.dir, j.name), append(m.jobs, j)
	check(m.t, os.Mkdir(j.control, 0o700))
	j.hold(w.gates...)
	args := []string{
		"run", program("job"), "--name", j.name, "-i", "mesh:" + inputPath, "-o", "mesh:" + j.output(),
		"-p", "kind=" + w.kind, "-p", "control=" + j.control, "--split-size", fmt.Sprint(len(m.input.text)/w.maps + 1),
	}
	if w.reducers > 0 { // below zero leaves it to the tracker
		args = append(args, "--reducers", fmt.Sprint(w.reducers))
	}
	j.startWaiter(append(args, w.flags...)...)
	return j
}

func (j *job) output() string { return "/" + j.name }

func (j *job) startWaiter(args ...string) {
	log, err := os.Create(filepath.Join(j.control, "client.log"))
	check(j.t, err)
	defer log.Close()
	j.waiter = j.command(args...)
	j.waiter.Stdout, j.waiter.Stderr = log, log
	check(j.t, j.waiter.Start())
}

func (j *job) printed() string {
	text, _ := os.ReadFile(filepath.Join(j.control, "client.log")) // the test has failed if there is none
	return string(text)
}

// replaceClients kills the waiting client and has new ones find the mesh, wherever it now is.
func (j *job) replaceClients() {
	check(j.t, j.waiter.Process.Kill())
	_ = j.waiter.Wait() // it reports the kill
	j.client = j.dial(j.Peers()...)
	j.startWaiter("job", "wait", j.info().ID)
}

// listed returns the jobs of this name, of which there must never be two.
func (j *job) listed() ([]client.JobInfo, error) {
	jobs, err := j.client.Jobs(j.ctx)
	return slices.DeleteFunc(jobs, func(info client.JobInfo) bool { return info.Name != j.name }), err
}

func (j *job) info() client.JobInfo {
	j.t.Helper()
	j.awaitNil(j.name+" to be listed", func() error {
		if j.id == "" {
			jobs, err := j.listed()
			if len(jobs) == 0 {
				return cmp.Or(err, errNotYet)
			}
			j.id = jobs[0].ID
		}
		info, err := j.client.Job(j.ctx, j.id)
		if err == nil {
			j.lastSeen = info
		}
		return err
	})
	return j.lastSeen
}

// lookOnceMore brings lastSeen up to date for a failure's report, if the mesh still answers.
func (j *job) lookOnceMore() {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	j.ctx = ctx
	if jobs, _ := j.listed(); len(jobs) > 0 {
		if info, err := j.client.Job(ctx, jobs[0].ID); err == nil {
			j.lastSeen = info
		}
	}
}

func (j *job) history() string {
	var text strings.Builder
	since := func(at tracker.Time) time.Duration {
		return max(0, time.Duration(at-j.lastSeen.Submitted)).Round(time.Millisecond)
	}
	for _, a := range j.lastSeen.Attempts {
		fmt.Fprintf(&text, "%d: task %d.%d on %s from %v to %v: %s %.200s\n", a.ID, a.Stage, a.Task, a.Node, since(a.Start), since(a.End), a.State, a.Error)
	}
	return text.String()
}

// attempts returns the attempts of a stage that are in a state.
func (j *job) attempts(stage int, state tracker.AttemptState) []tracker.AttemptInfo {
	j.t.Helper()
	return slices.DeleteFunc(slices.Clone(j.info().Attempts), func(a tracker.AttemptInfo) bool { return a.Stage != stage || a.State != state })
}

func (j *job) stateOf(attempt tracker.AttemptInfo) tracker.AttemptState {
	now := j.info().Attempts
	return now[slices.IndexFunc(now, func(a tracker.AttemptInfo) bool { return a.ID == attempt.ID })].State
}

// awaitAllButOne waits until a stage lacks only the task that a gate holds.
func (j *job) awaitAllButOne(stage int) holder {
	j.t.Helper()
	j.await("all tasks but one to finish", func() bool {
		progress := j.info().Stages[stage]
		return progress.Done == progress.Tasks-1
	})
	return j.awaitHeld(stage, nil)
}

// strike does harm, and notes when. The job must be running then.
func (j *job) strike(harm func()) {
	j.strikes = append(j.strikes, time.Now())
	harm()
}

// succeeds opens the gates, and checks the job's answer and the mesh.
func (j *job) succeeds() client.JobInfo {
	j.t.Helper()
	j.hold()
	info := j.answers()
	j.verify()
	return info
}

// answers waits for the job, and compares it with the reference.
func (j *job) answers() client.JobInfo {
	j.t.Helper()
	exit := j.waiter.Wait()
	if exit != nil && (j.ctx.Err() != nil || !strings.Contains(j.printed(), "submitted job")) {
		j.t.Fatalf("the client failed or hung: %v, %v", exit, j.ctx.Err())
	}
	info := j.ended()
	if info.State != tracker.Succeeded || exit != nil {
		j.t.Fatalf("no result: the job is %s (%s), and its client ended with %v", info.State, info.Error, exit)
	}
	want, output := reference(j.kind, j.input), j.cat(j.output())
	if difference := want.difference(output); difference != "" {
		j.t.Fatalf("wrong result: %s", difference)
	}
	if differences := chaos.CompareCounters(want.counters, info.Counters); len(differences) > 0 {
		j.t.Fatalf("wrong result: %s", strings.Join(differences, "; "))
	}
	j.stored[j.output()] = output
	return info
}

// fails waits for the job to end without output, for a reason that its client shows.
func (j *job) fails(state tracker.JobState, reason string) client.JobInfo {
	j.t.Helper()
	exit := j.waiter.Wait()
	info := j.ended()
	if info.State != state || j.waiter.ProcessState.ExitCode() != 1 || !strings.Contains(j.printed(), reason) {
		j.t.Fatalf("the job is %s (%s), and its client ended with %v; want it %s because of %q", info.State, info.Error, exit, state, reason)
	}
	if files, err := j.client.List(j.ctx, j.output()); wire.KindOf(err) != wire.NotFound {
		j.t.Fatalf("the job left %v, %v", files, err)
	}
	return info
}

func (j *job) ended() client.JobInfo {
	j.t.Helper()
	info := j.info()
	if jobs, err := j.listed(); len(jobs) != 1 {
		j.t.Fatalf("the job is listed %d times: %v", len(jobs), err)
	}
	for _, at := range j.strikes {
		if info.State.Ended() && !(chaos.Blow{At: at}).Hit(info) {
			j.t.Fatalf("a fault at %v missed the job, which ran from %v to %v: %s", at, info.Submitted.Time(), info.Ended.Time(), info.Error)
		}
	}
	return info
}

// checkNothingRedone fails if a task of the first stage succeeded twice, unless
// its first output was on one of the given nodes.
func (j *job) checkNothingRedone(but ...node) {
	j.t.Helper()
	first := map[int]string{}
	for _, a := range j.attempts(0, tracker.AttemptSucceeded) {
		if name, twice := first[a.Task]; twice && !slices.Contains(but, j.Node(name)) {
			j.t.Errorf("task %d ran again, although node %s had its output", a.Task, name)
		}
		first[a.Task] = a.Node
	}
}
