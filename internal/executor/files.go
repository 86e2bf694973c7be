package executor

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mrmesh/mrnode/internal/engine/shuffle"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const outputSuffix = ".shuffle"

// Files is the folder of an Executor's work. It has a folder for each job, which
// holds a scratch folder for each running attempt and a shuffle file for each
// finished one. None of it is synced: readers check what they get.
type Files string

// JobDir returns the folder that lasts as long as a job.
func (f Files) JobDir(job string) string { return filepath.Join(string(f), filepath.Base(job)) }

// Output returns the path of a finished attempt's shuffle file.
func (f Files) Output(job string, attempt tracker.AttemptID) string {
	return filepath.Join(f.JobDir(job), fmt.Sprint(attempt, outputSuffix))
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
		jobs = append(jobs, folder.Name())
		entries, _ := os.ReadDir(f.JobDir(folder.Name())) // unreadable outputs are made again
		for _, entry := range entries {
			if path := filepath.Join(f.JobDir(folder.Name()), entry.Name()); !isWholeOutput(path) {
				_ = os.RemoveAll(path)
			}
		}
	}
	return jobs, err
}

// isWholeOutput is false for a shuffle file that a power cut has left short.
func isWholeOutput(path string) bool {
	if !strings.HasSuffix(path, outputSuffix) {
		return false
	}
	slice, err := shuffle.OpenSlice(path, plan.Range{})
	return err == nil && slice.Close() == nil
}

func (f Files) outputs(jobs []string) (attempts []tracker.AttemptID) {
	for _, job := range jobs {
		entries, _ := os.ReadDir(f.JobDir(job)) // unreadable outputs are made again
		for _, entry := range entries {
			name, isOutput := strings.CutSuffix(entry.Name(), outputSuffix)
			if id, err := strconv.ParseUint(name, 10, 64); isOutput && err == nil {
				attempts = append(attempts, tracker.AttemptID(id))
			}
		}
	}
	return attempts
}

// removeJob leaves what it cannot remove for the next start to try.
func (f Files) removeJob(job string) { _ = os.RemoveAll(f.JobDir(job)) }
