package client

import (
	"context"
	"io"
	"path"
	"slices"

	"github.com/mrmesh/mrnode/internal/api"
)

// Status describes the mesh.
func (c *Client) Status(ctx context.Context) (MeshStatus, error) {
	return api.Status.Call(ctx, c, struct{}{})
}

// Jobs lists the jobs, oldest first, without their counters and attempts.
func (c *Client) Jobs(ctx context.Context) ([]JobInfo, error) {
	return api.ListJobs.Call(ctx, c, struct{}{})
}

// Job describes the job whose ID starts with id.
func (c *Client) Job(ctx context.Context, id string) (JobInfo, error) {
	return api.ShowJob.Call(ctx, c, id)
}

// Cancel stops a job. Nothing of its output appears.
func (c *Client) Cancel(ctx context.Context, id string) error {
	_, err := api.CancelJob.Call(ctx, c, id)
	return err
}

// Wait returns once a job has ended, however it ended, and until then calls
// progress, unless it is nil, a few times a second. It waits through elections and the loss of a
// majority, for as long as some peer answers.
func (c *Client) Wait(ctx context.Context, id string, progress func(JobInfo)) (JobInfo, error) {
	caller := c.tireless()
	for {
		info, err := api.WatchJob.Call(ctx, caller, id)
		if err != nil || info.State.Ended() {
			return info, err
		}
		if id = info.ID; progress != nil {
			progress(info)
		}
	}
}

// PrintResult writes the parts of a job that has no output folder in the mesh to w.
func (c *Client) PrintResult(ctx context.Context, id string, w io.Writer) error {
	source, err := c.locateResult(ctx, id)
	if err != nil {
		return err
	}
	return c.stream(ctx, source, w)
}

// SaveResult writes the same parts into the local folder dir, and syncs them.
// Progress may be nil.
func (c *Client) SaveResult(ctx context.Context, id, dir string, progress Progress) error {
	source, err := c.locateResult(ctx, id)
	if err != nil {
		return err
	}
	folders, meter := []string{"."}, &meter{report: progress}
	for _, file := range source.files {
		meter.total += file.Size
		if folder := path.Dir(file.Path); !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return c.save(ctx, source, folders, dir, "", meter)
}

// DropResult deletes those parts from the mesh, which would otherwise keep them for a day.
func (c *Client) DropResult(ctx context.Context, id string) error {
	_, err := api.CollectResult.Call(ctx, c, id)
	return err
}

func (c *Client) locateResult(ctx context.Context, id string) (located, error) {
	result, err := api.LocateResult.Call(ctx, c.tireless(), id)
	return located{files: result.Parts, blocks: result.Blocks, nodes: result.Nodes}, err
}

// Activity lists the attempts and events of all jobs since a time of the leader's
// clock. Zero asks for all that the mesh remembers, and an answer's Next for what follows it.
func (c *Client) Activity(ctx context.Context, since Time) (Activity, error) {
	return api.Activity.Call(ctx, c, since)
}
