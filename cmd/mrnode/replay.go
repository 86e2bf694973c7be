package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/machine"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/job/jobprog"
	"github.com/mrmesh/mrnode/internal/worker"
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
folder, and the job's program runs it again when it is given --replay and that folder.`,
		Example: `  mrnode job replay 3fa9
  mrnode job replay 3fa9 ./myjob
  mrnode job replay 3fa9 --keep task && dlv debug ./myjob -- --replay task`,
		Args: cobra.RangeArgs(1, 2),
		RunE: withMesh(func(cmd *cobra.Command, mesh *client.Client, args []string) error {
			task, err := mesh.FailedTask(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			dir := keep
			if keep != "" {
				err = os.Mkdir(keep, 0o700)
			} else if dir, err = os.MkdirTemp("", "mrnode-replay-"); err == nil {
				defer func() { _ = os.RemoveAll(dir) }() // it lies among temporary files
			}
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "replaying %s of job %s\n", task.Label, task.Job)
			if err := task.Save(cmd.Context(), absolute(dir)); err != nil {
				return errors.Join(err, os.RemoveAll(dir))
			}
			if keep != "" && task.Builtin == "" {
				fmt.Fprintf(cmd.ErrOrStderr(), "its input stays in %[1]s; in the job's folder, debug it with: dlv debug . -- --replay %[1]s\n", term.Safe(absolute(dir)))
			}
			return replay(cmd.Context(), task, append(args, "")[1], absolute(dir), cmd.ErrOrStderr())
		}),
	}
	cmd.Flags().StringVar(&keep, "keep", "", "leave the task and its input in this new `folder`")
	return cmd
}

func absolute(path string) string {
	abs, _ := disk.Abs(path) // without a working folder the path is as good as it gets
	return cmp.Or(abs, path)
}

// replay runs the task in dir with the named job, or else with the one that failed.
func replay(ctx context.Context, task *client.FailedTask, name, dir string, log io.Writer) error {
	if name = cmp.Or(name, task.Builtin); name == "" {
		name = filepath.Join(dir, "job")
		if err := task.SaveProgram(ctx, name); err != nil {
			return err
		}
	}
	if builtin := jobprog.Builtin(name); builtin != nil {
		return worker.Replay(ctx, builtin, dir, log)
	}
	program, err := jobprog.Load(ctx, name)
	if err != nil {
		return err
	}
	paths, err := program.ForPlatforms(ctx, []string{machine.Platform})
	if err != nil {
		return err
	}
	process := exec.CommandContext(ctx, paths[machine.Platform], "--replay", dir)
	process.Stdout, process.Stderr = log, log
	if err := process.Run(); err != nil {
		return fmt.Errorf("the task failed again (%w)", err)
	}
	return nil
}
