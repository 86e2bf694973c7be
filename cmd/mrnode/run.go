package main

import (
	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/job/jobprog"
	"github.com/mrmesh/mrnode/internal/job/jobrun"
)

// runFlags are the flags of a job, with those that need a mesh.
type runFlags struct{ jobrun.Job }

func (f *runFlags) register(cmd *cobra.Command) {
	f.Register(cmd.Flags())
	cmd.Flags().IntVar(&f.Replicas, "replicas", catalog.DefaultReplicas, "copies of the output, and of uploaded input, on a mesh")
}

// registerRunning adds the flags of a command that calls run.
func (f *runFlags) registerRunning(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.Nodes, "nodes", 0, "run on a throwaway mesh of this many node processes")
	cmd.Flags().BoolVar(&f.Detach, "detach", false, "print the job's ID and leave it running (needs a mesh: or s3:// output)")
	cmd.Flags().StringVar(&f.ProfileFile, "profile", "", "save one CPU profile of all tasks as `FILE`, for go tool pprof")
}

func oneJob(_ *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return jobcli.Usagef("name a job: a built-in (%s), a Go package folder or a built job program", jobprog.Builtins())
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
after "mrnode login", or when it is given a peer, a mesh: path or --detach, and
local files are then uploaded and downloaded. With --nodes it runs on a throwaway
mesh. Otherwise, or with --peer '', it runs embedded, on this machine.

Ctrl-C cancels the job. On a mesh, a client that is killed leaves it running.`,
		Example: `  mrnode run wordcount -i 'notes/**/*.txt'
  mrnode run grep -p pattern='^ERROR' -i logs -o errors
  mrnode run ./myjob -i mesh:/data -o mesh:/results/today
  mrnode run sort -i 's3://logs/2026/*.gz' -o s3://results/sorted`,
		Args: oneJob,
		RunE: func(cmd *cobra.Command, args []string) error {
			f.Program = args[0]
			return f.run(cmd)
		},
	}
	f.register(cmd)
	f.registerRunning(cmd)
	return cmd
}

// check refuses what only a command line can get wrong.
func (f *runFlags) check(cmd *cobra.Command) error {
	switch {
	case f.Replicas < 1 || f.Replicas > catalog.MaxReplicas:
		return jobcli.Usagef("--replicas must be between 1 and %d", catalog.MaxReplicas)
	case !cmd.Flags().Changed("nodes"):
		return nil
	case cmd.Flags().Changed("peer"):
		return jobrun.ErrNotThrowaway
	}
	return jobrun.CheckNodes(f.Nodes)
}

func (f *runFlags) run(cmd *cobra.Command) error {
	if err := f.check(cmd); err != nil {
		return err
	}
	f.HasPeer, f.Connect = givenPeers(cmd) != "", func() (*client.Client, error) { return connect(cmd) }
	return f.Run(cmd.Context(), jobcli.NewConsole(cmd.OutOrStdout(), cmd.ErrOrStderr(), f.JSON))
}
