// Package jobrun owns a job's way from a command line to its result, for every
// front end: it ships a streaming job's files, chooses between this machine, a
// throwaway mesh and the user's mesh, and brings the result back.
package jobrun

import (
	"context"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/embedded"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/job/jobprog"
	"github.com/mrmesh/mrnode/internal/job/jobspec"
	"github.com/mrmesh/mrnode/internal/s3/s3job"
	"github.com/mrmesh/mrnode/internal/streaming"
)

// Job is a job, and where to run it. Its Program is a streaming one if it has Streaming.
type Job struct {
	jobcli.Options
	Streaming *streaming.Spec
	// Nodes, if not zero, is the size of a throwaway mesh to run on.
	Nodes int
	// Connect reaches the user's mesh. The job runs there if HasPeer or Detach
	// is set, or if it has a path in the mesh.
	Connect         func() (*client.Client, error)
	HasPeer, Detach bool
	// ProfileFile, if not empty, gets one CPU profile of all tasks.
	ProfileFile string
}

// Run carries the job out, and tells the console about it.
func (j Job) Run(ctx context.Context, console *jobcli.Console) error {
	defer console.Close()
	clearUp, err := j.complete()
	if err != nil {
		return err
	}
	defer clearUp()
	if j.Streaming == nil {
		console.Preparing(j.Program)
	}
	return j.profiled(console.Stderr, func() error {
		if j.Nodes == 0 && !j.Detach && !j.HasPeer && !j.hasPath(inMesh) {
			return j.runEmbedded(ctx, console)
		}
		run, err := j.openMesh(ctx, console)
		if err != nil {
			return err
		}
		defer run.close()
		return run.run(ctx)
	})
}

func (j *Job) runEmbedded(ctx context.Context, console *jobcli.Console) error {
	program, err := jobprog.Load(ctx, j.Program)
	if err != nil {
		return err
	}
	return embedded.RunWith(ctx, s3job.Service{}, &j.Options, program.Launcher(j.Slots), console)
}

// complete refuses bad usage before anything is built or started, and makes an
// ordinary job of a streaming one. The job may run until clearUp is called.
func (j *Job) complete() (clearUp func(), err error) {
	var files shipment
	if j.Streaming != nil && j.Streaming.Input.None {
		j.Inputs, err = files.placeholder()
	}
	if err == nil {
		err = j.check()
	}
	if err == nil && j.Streaming != nil {
		err = files.ship(&j.Request, *j.Streaming)
	}
	if err != nil {
		files.remove()
		return nil, err
	}
	return files.remove, nil
}

func (j *Job) check() error {
	switch _, err := j.Checked(); {
	case err != nil:
		return err
	case j.hasPath(func(path string) bool {
		return strings.Contains(path, "://") && !strings.Contains(path, string(jobspec.Mesh)) && !strings.Contains(path, string(jobspec.S3))
	}):
		return jobcli.Usagef("a path must be local or start with %s or %s; other URLs are not supported", jobspec.Mesh, jobspec.S3)
	case j.Nodes != 0 && j.hasPath(inMesh):
		return ErrNotThrowaway
	case j.Detach && jobspec.PlaceOf(j.Output) == jobspec.Local:
		return jobcli.Usagef("--detach needs an output in the mesh or in S3, such as -o mesh:/results")
	case j.Detach && j.Nodes != 0:
		return jobcli.Usagef("--detach needs a mesh that stays, so it cannot go with --nodes")
	}
	return nil
}

// ErrNotThrowaway refuses a job that names a mesh, and asks for a throwaway one too.
var ErrNotThrowaway = jobcli.Usagef("a throwaway mesh (--nodes) takes no mesh: path and no --peer")

func (j *Job) hasPath(is func(string) bool) bool {
	return is(j.Output) || slices.ContainsFunc(j.Inputs, func(input string) bool {
		_, named, _ := strings.Cut(input, "=")
		return is(input) || is(named)
	})
}

func inMesh(path string) bool { return jobspec.PlaceOf(path) == jobspec.Mesh }
