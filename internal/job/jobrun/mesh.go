package jobrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/machine"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/devmesh"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/job/jobspec"
	"github.com/mrmesh/mrnode/internal/job/outdir"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const (
	// cancelPatience is how long Ctrl-C waits for the mesh to cancel the job.
	cancelPatience = 5 * time.Second
	// submissionLag is how long a submission that was cut short may take to arrive.
	submissionLag = time.Second
)

// meshRun is one job on a mesh, from the command line to its result.
type meshRun struct {
	*Job
	// request has no Output if the result is to come here.
	request client.Job
	console *jobcli.Console
	mesh    *client.Client
	// throwaway is the mesh's processes, if they were started for this job.
	throwaway *devmesh.Mesh
}

// openMesh first checks a local output, which is not the mesh's concern.
func (j *Job) openMesh(ctx context.Context, console *jobcli.Console) (*meshRun, error) {
	request, err := j.Checked()
	if err == nil && j.savesLocally() {
		request.Output, err = "", outdir.Check(j.Output, j.Overwrite)
	}
	if err != nil {
		return nil, err
	}
	request.Log, request.Now = console.Stderr, time.Now()
	r := &meshRun{Job: j, request: client.Job(request), console: console}
	if j.Nodes == 0 {
		r.mesh, err = j.Connect()
		// A login outlives its mesh, and then stops jobs that need none.
		if errors.Is(err, client.ErrNoMesh) && !j.Detach && !j.hasPath(inMesh) && console.Narrator == nil {
			err = fmt.Errorf("%w\nto run the job on this machine instead, add --peer ''", err)
		}
		return r, err
	}
	if r.throwaway, err = StartMesh(ctx, devmesh.Config{Nodes: j.Nodes}, j.Slots, j.Memory); err != nil {
		return nil, err
	}
	if r.mesh, err = r.throwaway.Dial(ctx); err != nil {
		return nil, errors.Join(err, r.throwaway.Close())
	}
	return r, nil
}

func (j *Job) savesLocally() bool {
	return j.Output != "" && jobspec.PlaceOf(j.Output) == jobspec.Local
}

// StartMesh starts nodes of this executable that share this machine. Slots is
// for each node and memory for all together; zero takes the machine's.
func StartMesh(ctx context.Context, config devmesh.Config, slots int, memory int64) (_ *devmesh.Mesh, err error) {
	if err := CheckNodes(config.Nodes); err != nil {
		return nil, err
	}
	if config.Executable, err = os.Executable(); err != nil {
		return nil, err
	}
	slots = cmp.Or(slots, (machine.Slots()+config.Nodes-1)/config.Nodes)
	memory = max(cmp.Or(memory, machine.Memory())/int64(config.Nodes), plan.MinTaskMemory)
	config.Args = []string{"--slots", strconv.Itoa(slots), "--memory", strconv.FormatInt(memory, 10), "--repair-after", "5s"}
	return devmesh.Start(ctx, config)
}

// CheckNodes says what is wrong with the value of --nodes.
func CheckNodes(nodes int) error {
	if nodes < 1 || nodes > devmesh.MaxNodes {
		return jobcli.Usagef("--nodes must be between 1 and %d", devmesh.MaxNodes)
	}
	return nil
}

// close has nothing to say that could change the job's result.
func (r *meshRun) close() {
	if _ = r.mesh.Close(); r.throwaway != nil {
		_ = r.throwaway.Close()
	}
}

// prepare also says where the job runs, and shows the plan of a dry run.
func (r *meshRun) prepare(ctx context.Context) (*client.Submission, error) {
	submission, err := r.mesh.Prepare(ctx, r.request)
	if err != nil {
		return nil, err
	}
	where := "on a mesh of "
	if r.throwaway != nil {
		where = "on a throwaway mesh of "
	}
	if r.console.Announce(submission.Outline, where+term.Count(submission.Nodes, "node")); r.DryRun {
		err = r.console.ShowPlan(submission.Outline)
	}
	return submission, err
}

func (r *meshRun) run(ctx context.Context) error {
	submission, err := r.prepare(ctx)
	if err != nil || r.DryRun {
		return err
	}
	var staging *outdir.Staging
	if r.savesLocally() {
		if staging, err = outdir.Stage(r.Output, r.Overwrite); err != nil {
			return err
		}
		defer staging.Remove()
	}
	info, err := r.submitAndWait(ctx, submission)
	if err != nil || r.Detach {
		return err
	}
	if r.KeepProfile != nil {
		r.console.Unreached("profiles", r.mesh.Profiles(ctx, info, r.KeepProfile))
	}
	if info.State == tracker.Succeeded && r.request.Output == "" {
		if err := collect(ctx, r.mesh, info.ID, staging, r.console); errors.Is(err, syscall.EPIPE) {
			_ = r.mesh.DropResult(ctx, info.ID) // the reader has all that it wants
		} else if err != nil {
			return err
		}
		info.Output = r.Output
	}
	return r.console.Conclude(info)
}

func (r *meshRun) submitAndWait(ctx context.Context, submission *client.Submission) (info client.JobInfo, err error) {
	id := submission.ID
	defer func() {
		// A submission that Ctrl-C cut short may have arrived all the same.
		// A throwaway mesh takes all with it but what it has put in S3.
		if err != nil && (r.throwaway == nil && errors.Is(context.Cause(ctx), jobcli.ErrInterrupted) || r.throwaway != nil && r.writesToS3()) {
			r.cancel(ctx, id)
		}
	}()
	bar := r.console.Transfer("upload")
	submission.Progress = bar.Set
	err = submission.Start(ctx)
	if bar.Close(); err != nil {
		return info, err
	}
	if r.Detach {
		if r.JSON {
			return info, jobcli.PrintJSON(r.console.Stdout, map[string]string{"id": id})
		}
		_, err = fmt.Fprintln(r.console.Stdout, id)
		return info, err
	}
	if r.throwaway == nil {
		r.console.Submitted(id)
	}
	if info, err = Watch(ctx, r.mesh, id, r.console); err != nil {
		return info, fmt.Errorf("lost sight of job %s, which may still be running: %w", id, err)
	}
	return info, nil
}

func (r *meshRun) writesToS3() bool { return jobspec.PlaceOf(r.Output) == jobspec.S3 }

func (r *meshRun) cancel(ctx context.Context, id string) {
	lasting := context.WithoutCancel(ctx)
	ctx, stop := context.WithTimeout(lasting, cancelPatience)
	defer stop()
	err := r.mesh.Cancel(ctx, id)
	for deadline := time.Now().Add(submissionLag); wire.KindOf(err) == wire.NotFound && time.Now().Before(deadline); {
		time.Sleep(submissionLag / 10)
		err = r.mesh.Cancel(ctx, id)
	}
	switch {
	case err == nil:
		fmt.Fprintln(r.console.Stderr, "cancelled job", id)
	case ctx.Err() != nil:
		fmt.Fprintf(r.console.Stderr, "the mesh did not answer, so the job may go on; try: mrnode job cancel %s\n", id)
		return
	case wire.KindOf(err) == wire.Failed:
		fmt.Fprintln(r.console.Stderr, term.SafeLines(err.Error()))
	}
	if r.writesToS3() {
		_, _ = r.mesh.Wait(lasting, id, nil) // until the prefix is settled, or a second Ctrl-C
	}
}
