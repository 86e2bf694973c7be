package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/jobcli"
	"github.com/mrmesh/mrnode/internal/outdir"
	"github.com/mrmesh/mrnode/internal/term"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// cancelPatience is how long Ctrl-C waits for the mesh to cancel the job.
const cancelPatience = 5 * time.Second

// meshRun is one job on a mesh, from the command line to its result.
type meshRun struct {
	flags     *runFlags
	program   *program
	console   *jobcli.Console
	dial      func(context.Context) (*client.Client, error)
	throwaway bool

	mesh *client.Client
}

func (r *meshRun) run(ctx context.Context) (info client.JobInfo, err error) {
	spec, err := r.describeAndDial(ctx)
	if r.mesh != nil {
		defer r.mesh.Close()
	}
	if err != nil {
		return info, err
	}
	submission, err := r.prepare(ctx, spec)
	if err != nil {
		return info, err
	}
	where := "on a mesh of "
	if r.throwaway {
		where = "on a throwaway mesh of "
	}
	r.console.Announce(spec, where+term.Count(submission.Nodes, "node"), submission.Inputs)
	if r.flags.DryRun {
		return info, r.console.ShowPlan(spec, submission.Inputs)
	}
	var staging *outdir.Staging
	if spec.Output == "" && r.flags.Output != "" {
		if staging, err = outdir.Stage(r.flags.Output, r.flags.Overwrite); err != nil {
			return info, err
		}
		defer staging.Remove()
	}
	if info, err = r.submitAndWait(ctx, submission); err != nil || r.flags.detach {
		return info, err
	}
	if info.State == tracker.Succeeded && spec.Output == "" {
		if err := collect(ctx, r.mesh, info.ID, staging, r.console.Stdout); err != nil {
			return info, err
		}
		info.Output = r.flags.Output
	}
	return info, r.console.Conclude(info)
}

// describeAndDial does both at once, as each takes a good part of a short job's time.
func (r *meshRun) describeAndDial(ctx context.Context) (tracker.Spec, error) {
	spec, err := r.flags.Spec()
	if err != nil {
		return spec, err
	}
	spec.Program.Builtin, spec.Replicas = r.program.builtin, r.flags.replicas
	if client.IsMeshPath(r.flags.Output) {
		spec.Output, err = catalog.CleanPath(r.flags.Output)
	} else if r.flags.Output != "" {
		err = outdir.Check(r.flags.Output, r.flags.Overwrite)
	}
	if err != nil {
		return spec, err
	}
	dialled := make(chan error, 1)
	go func() {
		var err error
		r.mesh, err = r.dial(ctx)
		dialled <- err
	}()
	described, err := r.program.describe(ctx, spec.Config, r.console.Stderr)
	if dialErr := <-dialled; err == nil {
		err = dialErr
	}
	if err != nil {
		return spec, err
	}
	return spec, jobcli.Adopt(&spec, described)
}

func (r *meshRun) prepare(ctx context.Context, spec tracker.Spec) (*client.Submission, error) {
	var programs map[string]string
	if r.program.builtin == "" {
		status, err := r.mesh.Status(ctx)
		if err != nil {
			return nil, err
		}
		var platforms []string
		for _, node := range status.Nodes {
			if node.State == api.Alive && !slices.Contains(platforms, node.Platform) {
				platforms = append(platforms, node.Platform)
			}
		}
		if programs, err = r.program.forPlatforms(ctx, platforms); err != nil {
			return nil, err
		}
	}
	return r.mesh.Prepare(ctx, spec, r.flags.Inputs, r.flags.Excludes, programs)
}

func (r *meshRun) submitAndWait(ctx context.Context, submission *client.Submission) (info client.JobInfo, err error) {
	id := submission.Spec.ID
	defer func() {
		// A submission that Ctrl-C cut short may have arrived all the same.
		if err != nil && errors.Is(context.Cause(ctx), jobcli.ErrInterrupted) && !r.throwaway {
			r.cancel(ctx, id)
		}
	}()
	if err := r.mesh.Submit(ctx, submission); err != nil {
		return info, err
	}
	if r.flags.detach {
		if r.flags.JSON {
			return info, jobcli.PrintJSON(r.console.Stdout, map[string]string{"id": id})
		}
		_, err = fmt.Fprintln(r.console.Stdout, id)
		return info, err
	}
	if !r.throwaway {
		fmt.Fprintln(r.console.Stderr, "submitted job", id)
	}
	if info, err = r.mesh.Wait(ctx, id, r.console.Progress); err != nil {
		return info, fmt.Errorf("lost sight of job %s, which may still be running: %w", id, err)
	}
	return info, nil
}

func (r *meshRun) cancel(ctx context.Context, id string) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelPatience)
	defer stop()
	if err := r.mesh.Cancel(ctx, id); err == nil {
		fmt.Fprintln(r.console.Stderr, "cancelled job", id)
	} else if ctx.Err() != nil {
		fmt.Fprintf(r.console.Stderr, "the mesh did not answer, so the job may go on; try: mrnode job cancel %s\n", id)
	}
}

// collect moves a job's unnamed output from the mesh into staging's folder, or
// to stdout if there is none.
func collect(ctx context.Context, mesh *client.Client, id string, staging *outdir.Staging, stdout io.Writer) (err error) {
	if staging == nil {
		err = mesh.PrintResult(ctx, id, stdout)
	} else if err = mesh.SaveResult(ctx, id, staging.Parts); err == nil {
		err = staging.Publish()
	}
	if err != nil {
		return fmt.Errorf("%w\nThe job succeeded; to try again: mrnode job output %s", err, id)
	}
	_ = mesh.DropResult(ctx, id) // or else it expires
	return nil
}
