package executor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mrmesh/mrnode/internal/base/machine"
	"github.com/mrmesh/mrnode/internal/engine/shuffle"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const (
	stagePrefix = "stage-"
	// outputName has a shuffle file's task, attempt and digest.
	outputName = "%d-%d-%x.shuffle"
)

// Files is the folder of an Executor's work. It has a folder for each job, which
// holds a scratch folder for each running attempt and a folder of shuffle files
// for each stage. None of it is synced: readers check what they get.
type Files string

// JobDir returns the folder that lasts as long as a job.
func (f Files) JobDir(job string) string { return filepath.Join(string(f), filepath.Base(job)) }

func (f Files) stageDir(job string, stage int) string {
	return filepath.Join(f.JobDir(job), fmt.Sprint(stagePrefix, stage))
}

// Output returns the path of a finished attempt's shuffle file.
func (f Files) Output(job string, file tracker.ShuffleFile) string {
	return filepath.Join(f.stageDir(job, file.Stage), fmt.Sprintf(outputName, file.Task, file.Attempt, file.Digest))
}

// Pick returns those of a holding's files that are here.
func (f Files) Pick(job string, holding tracker.Holding) ([]tracker.ShuffleFile, error) {
	return holding.Pick(func() ([]tracker.ShuffleFile, error) { return f.list(job, holding.Stage) })
}

func (f Files) list(job string, stage int) (files []tracker.ShuffleFile, err error) {
	entries, err := os.ReadDir(f.stageDir(job, stage))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		file := tracker.ShuffleFile{Stage: stage}
		if _, err := fmt.Sscanf(entry.Name(), outputName, &file.Task, &file.Attempt, &file.Digest); err == nil {
			files = append(files, file)
		}
	}
	return files, err
}

// keep puts a finished attempt's shuffle file where readers look for it.
func (f Files) keep(a *tracker.Assignment, digest uint64) error {
	if err := os.MkdirAll(f.stageDir(a.Job, a.Task.Stage), 0o700); err != nil {
		return err
	}
	file := tracker.ShuffleFile{Stage: a.Task.Stage, Task: a.Task.Index, Attempt: a.Attempt, Digest: digest}
	return os.Rename(f.unfinishedOutput(a.Job, a.Attempt), f.Output(a.Job, file))
}

func (f Files) scratch(job string, attempt tracker.AttemptID) string {
	return filepath.Join(f.JobDir(job), fmt.Sprint(attempt))
}

func (f Files) unfinishedOutput(job string, attempt tracker.AttemptID) string {
	return filepath.Join(f.scratch(job, attempt), "output")
}

// recover removes all but finished shuffle files, and lists their jobs.
func (f Files) recover() (jobs []string, err error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, err
	}
	folders, err := os.ReadDir(string(f))
	for _, folder := range folders {
		job := folder.Name()
		jobs = append(jobs, job)
		entries, _ := os.ReadDir(f.JobDir(job)) // unreadable outputs are made again
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), stagePrefix) {
				_ = os.RemoveAll(filepath.Join(f.JobDir(job), entry.Name()))
			}
		}
		for _, file := range f.listAll(job) {
			if path := f.Output(job, file); !isWholeOutput(path) {
				_ = os.Remove(path)
			}
		}
	}
	return jobs, err
}

// isWholeOutput is false for a shuffle file that a power cut has left short.
func isWholeOutput(path string) bool {
	slice, err := shuffle.OpenSlice(path, plan.Range{})
	return err == nil && slice.Close() == nil
}

// listAll leaves out what it cannot read, which is made again.
func (f Files) listAll(job string) (all []tracker.ShuffleFile) {
	entries, _ := os.ReadDir(f.JobDir(job))
	for _, entry := range entries {
		number, isStage := strings.CutPrefix(entry.Name(), stagePrefix)
		if stage, err := strconv.Atoi(number); isStage && err == nil {
			files, _ := f.list(job, stage)
			all = append(all, files...)
		}
	}
	return all
}

func (f Files) outputs(jobs []string) (attempts []tracker.AttemptID) {
	for _, job := range jobs {
		for _, file := range f.listAll(job) {
			attempts = append(attempts, file.Attempt)
		}
	}
	return attempts
}

// removeJob leaves what it cannot remove for the next start to try.
func (f Files) removeJob(job string) {
	// Freeing a shuffle's pages takes the kernel a while, and an embedded run waits for it.
	var removing sync.WaitGroup
	files, slots := f.listAll(job), machine.Slots()
	for share := range slices.Chunk(files, max(1, (len(files)+slots-1)/slots)) {
		removing.Go(func() {
			for _, file := range share {
				_ = os.Remove(f.Output(job, file))
			}
		})
	}
	removing.Wait()
	_ = os.RemoveAll(f.JobDir(job))
}
