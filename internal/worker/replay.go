package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const recordingFile = "task"

// Recording is a task whose input has been copied to this machine.
type Recording struct {
	Version int
	// Stages are those of the job that the task belonged to.
	Stages        []plan.Stage
	Order         Order
	WritesShuffle bool
}

// Save writes the recording into the folder that has its input.
func (r Recording) Save(dir string) error {
	r.Version = protocolVersion
	return os.WriteFile(filepath.Join(dir, recordingFile), wire.Marshal(r), 0o600)
}

// Replay runs the task that is recorded in dir, in this process, and says on
// log how it went. The program may have been edited since, if its stages are the same.
func Replay(ctx context.Context, program engine.Program, dir string, log io.Writer) error {
	var r Recording
	data, err := os.ReadFile(filepath.Join(dir, recordingFile))
	if err != nil {
		return fmt.Errorf("%s is not a folder that `mrnode job replay` wrote: %w", dir, err)
	}
	if err := wire.Unmarshal(data, &r); err != nil || r.Version != protocolVersion {
		return fmt.Errorf("the task in %s is damaged, or was saved by another version of mrnode", dir)
	}
	order := &r.Order
	described, err := program.Describe(order.Task.Config)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(described.Stages, r.Stages, sameButForLabel) {
		return errors.New("this program has other stages than the job whose task is to be replayed")
	}
	if order.ScratchDir, err = os.MkdirTemp(dir, "scratch"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(order.ScratchDir) }() // the folder is the user's to remove anyway
	if order.Task.Fingerprint = described.Fingerprint; r.WritesShuffle {
		order.ShufflePath = filepath.Join(order.ScratchDir, "shuffle")
	}
	if reply := (InProcess{Program: program}).Run(ctx, order, Host{Log: log}); reply.Cause != tracker.Done {
		return errors.New(reply.Message)
	}
	fmt.Fprintln(log, "The task succeeded here. If you have not changed its code, look at what differs on the node: its files and programs, the memory limit and the timeout.")
	return nil
}

// sameButForLabel lets lines move, as they do when a print is added.
func sameButForLabel(a, b plan.Stage) bool {
	a.Label = b.Label
	return bytes.Equal(wire.Marshal(a), wire.Marshal(b))
}
