package main

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/embedded"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/job/jobinput"
	"github.com/mrmesh/mrnode/internal/job/jobprog"
	"github.com/mrmesh/mrnode/internal/job/outdir"
	"github.com/mrmesh/mrnode/internal/s3/s3job"
)

// runFlags are the flags of a job, with those that need a mesh.
type runFlags struct {
	jobcli.Options
	replicas, nodes int
	detach          bool
	profile         string
	// narrator, if not nil, tells of the job in place of the console.
	narrator jobcli.Narrator
}

func (f *runFlags) register(cmd *cobra.Command) {
	f.Register(cmd.Flags())
	cmd.Flags().IntVar(&f.replicas, "replicas", catalog.DefaultReplicas, "copies of the output, and of uploaded input, on a mesh")
}

// registerRunning adds the flags of a command that calls run.
func (f *runFlags) registerRunning(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.nodes, "nodes", 0, "run on a throwaway mesh of this many node processes")
	cmd.Flags().BoolVar(&f.detach, "detach", false, "print the job's ID and leave it running (needs a mesh: or s3:// output)")
	cmd.Flags().StringVar(&f.profile, "profile", "", "save one CPU profile of all tasks as `FILE`, for go tool pprof")
}

func oneJob(_ *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return usageErrorf("name a job: a built-in (%s), a Go package folder or a built job program", jobprog.Builtins())
	case len(args) > 1:
		return jobcli.StrayArgument(args[1])
	}
	return nil
}

func newRunCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run JOB -i PATH [-o DIR]",
		Short: "Run a job",
		Long: `Run a job. JOB is a built-in (` + jobprog.Builtins() + `), a Go package
folder or a built job program.

A path is local unless it starts with "mesh:" or "s3://". The job runs on a mesh
when it is given a peer, a mesh: path or --detach, and local files are then
uploaded and downloaded. With --nodes it runs on a throwaway mesh, and otherwise
embedded, on this machine.

Ctrl-C cancels the job. On a mesh, a client that is killed leaves it running.`,
		Example: `  mrnode run wordcount -i 'notes/**/*.txt'
  mrnode run grep -p pattern='^ERROR' -i logs -o errors
  mrnode run ./myjob -i mesh:/data -o mesh:/results/today
  mrnode run sort -i 's3://logs/2026/*.gz' -o s3://results/sorted`,
		Args: oneJob,
		RunE: func(cmd *cobra.Command, args []string) error {
			return f.profiled(cmd.ErrOrStderr(), func() error { return f.run(cmd, args[0]) })
		},
	}
	f.register(cmd)
	f.registerRunning(cmd)
	return cmd
}

func (f *runFlags) hasPath(is func(string) bool) bool {
	return is(f.Output) || slices.ContainsFunc(f.Inputs, func(input string) bool {
		_, named, _ := strings.Cut(input, "=")
		return is(input) || is(named)
	})
}

// check refuses bad usage before anything is built or started.
func (f *runFlags) check(cmd *cobra.Command) error {
	throwaway := f.nodes != 0 || cmd.Flags().Changed("nodes")
	switch _, err := f.Spec(); {
	case err != nil:
		return err
	case f.replicas < 1 || f.replicas > catalog.MaxReplicas:
		return usageErrorf("--replicas must be between 1 and %d", catalog.MaxReplicas)
	case f.hasPath(func(path string) bool {
		return strings.Contains(path, "://") && !strings.Contains(path, client.MeshPrefix) && !strings.Contains(path, string(jobinput.S3))
	}):
		return usageErrorf("a path must be local or start with %s or %s; other URLs are not supported", jobinput.Mesh, jobinput.S3)
	case throwaway && (f.hasPath(client.IsMeshPath) || cmd.Flags().Changed("peer")):
		return usageErrorf("a throwaway mesh (--nodes) takes no mesh: path and no --peer")
	case f.detach && jobinput.PlaceOf(f.Output) == jobinput.Local:
		return usageErrorf("--detach needs an output in the mesh or in S3, such as -o mesh:/results")
	case f.detach && throwaway:
		return usageErrorf("--detach needs a mesh that stays, so it cannot go with --nodes")
	}
	return nil
}

func (f *runFlags) run(cmd *cobra.Command, name string) error {
	if err := f.check(cmd); err != nil {
		return err
	}
	ctx, throwaway := cmd.Context(), cmd.Flags().Changed("nodes")
	console := jobcli.NewConsole(cmd.OutOrStdout(), cmd.ErrOrStderr(), f.JSON)
	defer console.Close()
	console.Narrator = f.narrator
	if !throwaway && !f.detach && givenPeers(cmd) == "" && !f.hasPath(client.IsMeshPath) {
		program, err := jobprog.Load(ctx, name)
		if err != nil {
			return err
		}
		return embedded.RunWith(ctx, s3job.Service{}, &f.Options, program.Launcher(f.Slots), console)
	}
	job, err := f.meshJob(name, console)
	if err != nil {
		return err
	}
	run := &meshRun{flags: f, console: console}
	if throwaway {
		err = run.startThrowaway(ctx)
	} else {
		run.mesh, err = connect(cmd)
	}
	if err != nil {
		return err
	}
	defer run.close()
	return run.run(ctx, job)
}

// meshJob also checks a local output, which is not the mesh's concern.
func (f *runFlags) meshJob(name string, console *jobcli.Console) (client.Job, error) {
	spec, err := f.Spec()
	job := client.Job{
		Program: name, Inputs: f.Inputs, Excludes: f.Excludes, Overwrite: f.Overwrite, Printed: spec.Config.Printed, Profile: spec.Profile,
		Name: spec.Name, Params: spec.Config.Params, Delimiter: spec.Config.Delimiter, Now: time.Unix(0, spec.Config.Now),
		Reducers: spec.Reducers, Replicas: f.replicas, Slots: spec.Slots, SkipBad: spec.Config.SkipBad,
		SplitSize: spec.SplitSize, Memory: spec.Memory, Timeout: spec.Timeout, TaskTimeout: spec.TaskTimeout, Log: console.Stderr,
	}
	if jobinput.PlaceOf(f.Output) != jobinput.Local {
		job.Output = f.Output
	} else if err == nil && f.Output != "" {
		err = outdir.Check(f.Output, f.Overwrite)
	}
	return job, err
}
