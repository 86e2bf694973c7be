package client

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/job/jobprog"
	"github.com/mrmesh/mrnode/internal/job/jobspec"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/s3/s3job"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// Job says what to run. Program and Inputs are required. Any other field that
// is zero has the default of the flag of "mrnode run" with the same name.
type Job struct {
	// Program is a built-in, a Go package folder or a built job program.
	Program string
	// Inputs are files, folders and globs, each with NAME= before it for a named
	// input. A path is local, and is uploaded, unless it starts with "mesh:"
	// or "s3://". For S3, this process needs credentials as the nodes do.
	Inputs   []string
	Excludes []string
	// Output is a folder in the mesh, or an s3:// prefix. Without one, the result waits for
	// [Client.SaveResult] or [Client.PrintResult].
	Output    string
	Overwrite bool
	// Printed says that the result is meant for PrintResult, so that only its
	// first part has a header.
	Printed bool

	Name      string
	Params    map[string]string
	Delimiter string
	// Now is what the job takes for the time. It defaults to that of submission.
	Now time.Time

	Reducers, Replicas, Slots, SkipBad int
	// SplitSize and Memory are in bytes.
	SplitSize, Memory    int64
	Timeout, TaskTimeout time.Duration

	// Profile has the nodes keep a CPU profile of each attempt, for [Client.Profiles].
	Profile bool
	// Log takes what the job's plan function prints on this machine.
	Log io.Writer
}

// Submission is a job that has been built and checked, and has yet to be sent.
type Submission struct {
	ID string
	Outline
	// Nodes counts the mesh's live nodes.
	Nodes int
	// Progress, if it is set before Start, hears of the upload.
	Progress Progress

	client *Client
	submit tracker.Submit
	// programs holds the path of each program to upload, by hash.
	programs map[string]string
}

// Submit starts a job and returns its ID. The job belongs to the mesh, and goes
// on without this client.
func (c *Client) Submit(ctx context.Context, job Job) (id string, err error) {
	submission, err := c.Prepare(ctx, job)
	if err != nil {
		return "", err
	}
	return submission.ID, submission.Start(ctx)
}

// Prepare is the first half of [Client.Submit]: it builds the job, finds its
// inputs and checks its output, and changes nothing in the mesh.
func (c *Client) Prepare(ctx context.Context, job Job) (*Submission, error) {
	program, err := jobprog.Load(ctx, job.Program)
	if err != nil {
		return nil, err
	}
	spec, searches, err := jobspec.Request(job).Draft(func(config plan.Config) (plan.Plan, error) {
		return program.Describe(ctx, config, cmp.Or(job.Log, io.Discard))
	})
	switch {
	case err != nil || job.Output == "":
	case jobspec.PlaceOf(job.Output) == jobspec.S3:
		err = s3job.Service{}.SetOutput(ctx, &spec, job.Output)
	default:
		spec.Output, err = catalog.CleanPath(job.Output)
	}
	if err != nil {
		return nil, err
	}
	s := &Submission{ID: spec.ID, client: c, submit: tracker.Submit{Spec: spec}}
	if err := s.addProgram(ctx, program); err != nil {
		return nil, err
	}
	ground, err := api.PrepareJob.Call(ctx, c, api.JobQuery{
		Inputs: meshPatterns(searches), Excludes: job.Excludes,
		Output: spec.Output, Overwrite: spec.Overwrite, Programs: slices.Collect(maps.Keys(s.programs)),
	})
	if err != nil {
		return nil, err
	}
	for _, hash := range ground.Stored {
		delete(s.programs, hash)
	}
	if s.Outline, err = gatherInputs(ctx, &s.submit, searches, ground.Inputs); err != nil {
		return nil, err
	}
	s.Nodes = ground.Nodes
	return s, nil
}

// addProgram builds a job of the user's own for the nodes' platforms.
func (s *Submission) addProgram(ctx context.Context, program *jobprog.Program) error {
	if program.Builtin != "" {
		s.submit.Spec.Program.Builtin = program.Builtin
		return nil
	}
	status, err := s.client.Status(ctx)
	if err != nil {
		return err
	}
	var platforms []string
	for _, node := range status.Nodes {
		if node.State == api.Alive && !slices.Contains(platforms, node.Platform) {
			platforms = append(platforms, node.Platform)
		}
	}
	paths, err := program.ForPlatforms(ctx, platforms)
	if err != nil {
		return err
	}
	s.programs, s.submit.Spec.Program.Hashes = map[string]string{}, map[string]string{}
	for platform, path := range paths {
		hash, err := hashFile(path)
		if err != nil {
			return err
		}
		s.submit.Spec.Program.Hashes[platform], s.programs[hash] = hash, path
	}
	return nil
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// Start uploads the job's program and local inputs, which get no names in the
// mesh and go when the job ends, and starts the job. Call it once.
func (s *Submission) Start(ctx context.Context) (err error) {
	c := s.client
	if len(s.programs) > 0 || slices.ContainsFunc(s.submit.Inputs, isLocal) {
		var u *upload
		if u, err = c.openUpload(ctx, PutOptions{Replicas: s.submit.Spec.Replicas, Progress: s.Progress}); err != nil {
			return err
		}
		defer func() { u.end(err == nil) }()
		u.meter.total = s.uploadSize()
		if err := u.addJob(&s.submit, s.programs); err != nil {
			return err
		}
	}
	return s3job.Service{}.Submit(ctx, s.submit.Spec, func() error {
		_, err := api.SubmitJob.Call(ctx, c.tireless(), api.JobSubmission{RequestID: newRequestID(), Submit: s.submit})
		return err
	})
}

func (s *Submission) uploadSize() (total int64) {
	counted := map[string]bool{}
	for _, file := range s.submit.Inputs {
		if isLocal(file) && !counted[file.Path] {
			total, counted[file.Path] = total+file.Size, true
		}
	}
	for _, path := range s.programs {
		if info, err := os.Stat(path); err == nil { // the upload reports an error
			total += info.Size()
		}
	}
	return total
}

func (u *upload) addJob(submit *tracker.Submit, programs map[string]string) error {
	// A file that several inputs read is sent once.
	uploaded := map[string]int{}
	for _, file := range submit.Inputs {
		if _, sent := uploaded[file.Path]; !sent && isLocal(file) {
			uploaded[file.Path] = len(uploaded)
			if err := u.addFile(file.Path, file.Path); err != nil {
				return err
			}
		}
	}
	// However few copies the data has, no one node's death should take the program.
	u.sendShared()
	u.options.Replicas = max(u.options.Replicas, catalog.DefaultReplicas)
	for hash, path := range programs {
		if err := u.addFile(hash, path); err != nil {
			return err
		}
	}
	lease, blocks, files, err := u.finish()
	if err != nil {
		return err
	}
	for i, file := range submit.Inputs {
		if at, local := uploaded[file.Path]; local {
			submit.Inputs[i] = files[at]
		}
	}
	submit.Lease, submit.Blocks, submit.Programs = lease, blocks, files[len(uploaded):]
	return nil
}
