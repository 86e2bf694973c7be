package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/devmesh"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/job/jobinput"
	"github.com/mrmesh/mrnode/internal/job/outdir"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/transfer"
)

const (
	// cancelPatience is how long Ctrl-C waits for the mesh to cancel the job.
	cancelPatience = 5 * time.Second
	// submissionLag is how long a submission that was cut short may take to arrive.
	submissionLag = time.Second
)

// meshRun is one job on a mesh, from the command line to its result.
type meshRun struct {
	flags   *runFlags
	console *jobcli.Console
	mesh    *client.Client
	// throwaway is the mesh's processes, if they were started for this job.
	throwaway *devmesh.Mesh
}

func (r *meshRun) startThrowaway(ctx context.Context) (err error) {
	config := localMesh{Config: devmesh.Config{Nodes: r.flags.nodes}, slots: r.flags.Slots, memory: r.flags.Memory}
	if r.throwaway, err = config.start(ctx); err != nil {
		return err
	}
	token, err := transfer.ParseToken(r.throwaway.Token())
	if err == nil {
		r.mesh, err = client.Dial(ctx, client.Config{Peers: r.throwaway.Peers(), Token: token})
	}
	if err != nil {
		return errors.Join(err, r.throwaway.Close())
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
func (r *meshRun) prepare(ctx context.Context, job client.Job) (*client.Submission, error) {
	submission, err := r.mesh.Prepare(ctx, job)
	if err != nil {
		return nil, err
	}
	where := "on a mesh of "
	if r.throwaway != nil {
		where = "on a throwaway mesh of "
	}
	if r.console.Announce(submission.Outline, where+term.Count(submission.Nodes, "node")); r.flags.DryRun {
		err = r.console.ShowPlan(submission.Outline)
	}
	return submission, err
}

func (r *meshRun) run(ctx context.Context, job client.Job) error {
	submission, err := r.prepare(ctx, job)
	if err != nil || r.flags.DryRun {
		return err
	}
	var staging *outdir.Staging
	if job.Output == "" && r.flags.Output != "" {
		if staging, err = outdir.Stage(r.flags.Output, r.flags.Overwrite); err != nil {
			return err
		}
		defer staging.Remove()
	}
	info, err := r.submitAndWait(ctx, submission)
	if err != nil || r.flags.detach {
		return err
	}
	r.gatherProfiles(ctx, info)
	if info.State == tracker.Succeeded && job.Output == "" {
		if err := collect(ctx, r.mesh, info.ID, staging, r.console); err != nil {
			return err
		}
		info.Output = r.flags.Output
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
	if r.flags.detach {
		if r.flags.JSON {
			return info, jobcli.PrintJSON(r.console.Stdout, map[string]string{"id": id})
		}
		_, err = fmt.Fprintln(r.console.Stdout, id)
		return info, err
	}
	if r.throwaway == nil {
		r.console.Submitted(id)
	}
	if info, err = watch(ctx, r.mesh, id, r.console); err != nil {
		return info, fmt.Errorf("lost sight of job %s, which may still be running: %w", id, err)
	}
	return info, nil
}

func (r *meshRun) writesToS3() bool { return jobinput.PlaceOf(r.flags.Output) == jobinput.S3 }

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

// collect moves a job's unnamed output from the mesh into staging's folder, or
// to stdout if there is none.
func collect(ctx context.Context, mesh *client.Client, id string, staging *outdir.Staging, console *jobcli.Console) (err error) {
	bar := console.Transfer("download")
	defer bar.Close()
	if staging == nil {
		err = mesh.PrintResult(ctx, id, console.Stdout)
	} else if err = mesh.SaveResult(ctx, id, staging.Parts, bar.Set); err == nil {
		err = staging.Publish()
	}
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("%w\nThe job succeeded; to try again: mrnode job output %s", err, id)
	}
	_ = mesh.DropResult(ctx, id) // or else it expires
	return nil
}
