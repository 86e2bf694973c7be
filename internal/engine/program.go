// Package engine owns the data path of one attempt: read, partition, combine,
// sort, merge and write. It knows nothing of the mesh.
package engine

import (
	"fmt"
	"io"

	"github.com/mrmesh/mrnode/internal/plan"
)

// Program is a job as a worker sees it. Both methods run the job's plan
// function afresh and turn its panics into errors. Calls do not overlap, but
// Progress may be called at any time.
type Program interface {
	Describe(plan.Config) (plan.Plan, error)
	Run(*plan.Task, Env) (plan.Result, error)
	// Progress returns a number that changes whenever Run gets on, if only by
	// one record.
	Progress() uint64
}

// Env is an attempt's way to its input and output.
type Env struct {
	// Open returns exactly length bytes, from offset, of the file that the
	// task's split number lies in. Only one reader is open at a time. Bytes
	// outside the split may be costly, so they are asked for in small pieces.
	// Errors come back from Run wrapped, so that errors.As finds them.
	Open func(split int, offset, length int64) (io.ReadCloser, error)
	// Output takes the task's part, if the stage writes output.
	Output io.Writer
	// ShufflePath is the file to create, if the stage writes a shuffle.
	ShufflePath string
	// ScratchDir is an existing folder for spills.
	ScratchDir string
	// Side has the files of each side input, by its name, in input order.
	Side map[string][]SideFile
	// SetStatus shows a text beside the running attempt. It is cheap.
	SetStatus func(string)
	// SetRead, if not nil, takes how many bytes of its shuffle the attempt has got through.
	SetRead func(bytes int64)
	// CheckFolds, for tests, sends every value through the shuffle, and fails if
	// a fold or combiner depends on how they are ordered or grouped.
	CheckFolds bool
}

// SideFile is a file that lies whole on this machine for as long as the job runs.
type SideFile struct {
	// Name is its path as the user knows it, and Path where to open it.
	Name, Path string
}

// SourceError says that a shuffle source is missing, short or corrupt: the
// fault of its producer's node, not of the job.
type SourceError struct {
	// Source is an index into the task's Sources.
	Source int
	Err    error
}

func (e *SourceError) Error() string { return fmt.Sprintf("read map output: %v", e.Err) }
func (e *SourceError) Unwrap() error { return e.Err }

// DiskError says that writing a spill, shuffle file or part failed: the fault
// of this machine, so the task may well succeed on another.
type DiskError struct{ Err error }

func (e *DiskError) Error() string { return e.Err.Error() }
func (e *DiskError) Unwrap() error { return e.Err }
