package jobrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/job/jobprog"
	"github.com/mrmesh/mrnode/internal/job/outdir"
)

// Replay copies the task that failed a job to this machine, and runs it with the
// named program, or else with the one that failed. If keep is not empty, the task
// stays in that new folder.
func Replay(ctx context.Context, mesh *client.Client, id, program, keep string, log io.Writer) error {
	task, err := mesh.FailedTask(ctx, id)
	if err != nil {
		return err
	}
	dir, clearUp, err := replayFolder(keep)
	if err != nil {
		return err
	}
	defer clearUp()
	fmt.Fprintf(log, "replaying %s of job %s\n", task.Label, task.Job)
	if err := task.Save(ctx, dir); err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	if keep != "" && task.Builtin == "" {
		fmt.Fprintf(log, "its input stays in %[1]s; in the job's folder, debug it with: dlv debug . -- --replay %[1]s\n", term.Safe(dir))
	}
	if program = cmp.Or(program, task.Builtin); program == "" {
		program = filepath.Join(dir, "job")
		if err := task.SaveProgram(ctx, program); err != nil {
			return err
		}
	}
	loaded, err := jobprog.Load(ctx, program)
	if err != nil {
		return err
	}
	return loaded.Replay(ctx, dir, log)
}

// replayFolder returns the absolute path of an empty folder.
func replayFolder(keep string) (dir string, clearUp func(), err error) {
	if keep != "" {
		if err = os.Mkdir(keep, 0o700); err == nil {
			dir, err = disk.Abs(keep)
		}
		return dir, func() {}, err
	}
	staging, err := outdir.Stage("", false)
	if err != nil {
		return "", nil, err
	}
	return staging.Work, staging.Remove, nil
}
