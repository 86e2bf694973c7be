package jobrun

import (
	"context"
	"fmt"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/job/jobspec"
	"github.com/mrmesh/mrnode/internal/job/outdir"
)

// Watch shows the progress of a job on a mesh until it ends.
func Watch(ctx context.Context, mesh *client.Client, id string, console *jobcli.Console) (client.JobInfo, error) {
	defer console.Close()
	return mesh.Wait(ctx, id, console.Progress)
}

// Fetch waits for a job whose result was to come to its client, and saves that
// as the new folder dir, or else prints it.
func Fetch(ctx context.Context, mesh *client.Client, id, dir string, console *jobcli.Console) error {
	if err := jobspec.CheckLocal(dir); err != nil {
		return err
	}
	job, err := Watch(ctx, mesh, id, console)
	switch {
	case err != nil:
		return err
	case job.State != client.Succeeded:
		return console.Conclude(job)
	case job.Output != "":
		return fmt.Errorf("job %s wrote its output to %s in the mesh; read it with mrnode fs", job.ID, job.Output)
	case dir == "":
		return collect(ctx, mesh, job.ID, nil, console)
	}
	staging, err := outdir.Stage(dir, false)
	if err != nil {
		return err
	}
	defer staging.Remove()
	return collect(ctx, mesh, job.ID, staging, console)
}

// collect moves a job's unnamed output from the mesh into staging's folder, or
// to stdout if there is none. Unless all of it arrives, the mesh keeps it.
func collect(ctx context.Context, mesh *client.Client, id string, staging *outdir.Staging, console *jobcli.Console) (err error) {
	bar := console.Transfer("download")
	defer bar.Close()
	if staging == nil {
		err = mesh.PrintResult(ctx, id, console.Stdout)
	} else if err = mesh.SaveResult(ctx, id, staging.Parts, bar.Set); err == nil {
		err = staging.Publish()
	}
	if err != nil {
		return fmt.Errorf("%w\nThe job succeeded; to try again: mrnode job output %s", err, id)
	}
	_ = mesh.DropResult(ctx, id) // or else it expires
	return nil
}
