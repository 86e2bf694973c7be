package main

import (
	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/job/jobrun"
)

func newJobCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "job",
		Short: "List, inspect and cancel the mesh's jobs",
		Long:  "List, inspect and cancel the mesh's jobs. An ID may be shortened to any unique prefix.",
		Example: `  mrnode job list
  mrnode job show 3fa9`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newJobListCommand(), newJobShowCommand(), newJobWaitCommand(), newJobOutputCommand(), newJobLogsCommand(), newJobReplayCommand(), newJobCancelCommand())
	return cmd
}

// jobVerb returns a command that takes one job's ID.
func jobVerb(verb, short string, run func(cmd *cobra.Command, mesh *client.Client, id string) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " ID", Short: short, Example: "  mrnode job " + verb + " 3fa9", Args: cobra.ExactArgs(1),
		RunE: withMesh(func(cmd *cobra.Command, mesh *client.Client, args []string) error { return run(cmd, mesh, args[0]) }),
	}
}

// meshConsole returns the console for a job that is on a mesh already.
func meshConsole(cmd *cobra.Command, asJSON bool) *jobcli.Console {
	console := jobcli.NewConsole(cmd.OutOrStdout(), cmd.ErrOrStderr(), asJSON)
	console.Attach()
	return console
}

func newJobWaitCommand() *cobra.Command {
	var asJSON bool
	cmd := jobVerb("wait", "Wait for a job to end, and exit as run would have", func(cmd *cobra.Command, mesh *client.Client, id string) error {
		console := meshConsole(cmd, asJSON)
		job, err := jobrun.Watch(cmd.Context(), mesh, id, console)
		if err != nil {
			return err
		}
		return console.Conclude(job)
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the job's report as JSON")
	return cmd
}

func newJobOutputCommand() *cobra.Command {
	var dir string
	cmd := jobVerb("output", "Fetch the result that a killed client never got", func(cmd *cobra.Command, mesh *client.Client, id string) error {
		return jobrun.Fetch(cmd.Context(), mesh, id, dir, meshConsole(cmd, false))
	})
	cmd.Long = `Fetch the result of a job that was to print it or save it locally, and whose
client was killed or cut off. The mesh keeps such a result for a day, or until all
of it is fetched.`
	cmd.Flags().StringVarP(&dir, "output", "o", "", "the local `DIR` to create for the result (default: print it)")
	return cmd
}

func newJobCancelCommand() *cobra.Command {
	return jobVerb("cancel", "Stop a job; nothing of its output appears", func(cmd *cobra.Command, mesh *client.Client, id string) error {
		return mesh.Cancel(cmd.Context(), id)
	})
}
