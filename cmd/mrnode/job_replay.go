package main

import (
	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/job/jobrun"
)

func newJobReplayCommand() *cobra.Command {
	var keep string
	cmd := &cobra.Command{
		Use:   "replay ID [JOB]",
		Short: "Run the task that failed a job on this machine",
		Long: `Copy the input of the task that failed a job to this machine, and run the task
on it in one process. Nothing in the mesh changes.

The task runs the program that failed, or JOB, a Go package folder or a built job
program with the same stages, to try a fix. With --keep the input stays in a
folder, and the job's program runs it again when it is given --replay and that folder.
A streaming task runs its scripts as they were shipped, without your later edits.`,
		Example: `  mrnode job replay 3fa9
  mrnode job replay 3fa9 ./myjob
  mrnode job replay 3fa9 --keep task && dlv debug ./myjob -- --replay task`,
		Args: cobra.RangeArgs(1, 2),
		RunE: withMesh(func(cmd *cobra.Command, mesh *client.Client, args []string) error {
			return jobrun.Replay(cmd.Context(), mesh, args[0], append(args, "")[1], keep, cmd.ErrOrStderr())
		}),
	}
	cmd.Flags().StringVar(&keep, "keep", "", "leave the task and its input in this new `folder`")
	return cmd
}
