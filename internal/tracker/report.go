package tracker

import (
	"time"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Report is all that a node has to say, repeated until the leader has acted on
// it. Orders are the difference between it and the log, so either may be lost
// or repeated without harm, and a new leader needs nothing from the old.
type Report struct {
	Node Node
	// Sequence orders the reports of one boot.
	Sequence uint64
	Running  []AttemptID
	// Status has the text of those running attempts that have set one.
	Status map[AttemptID]string `cbor:",omitempty"`
	// Read says how many bytes of its input each running attempt has got through.
	Read   map[AttemptID]int64 `cbor:",omitempty"`
	Gauges Gauges
	Ended  []Outcome
	// Jobs lists the jobs for which the node keeps files or workers.
	Jobs []string
	// Bounds lists its KnownBounds.
	Bounds []AttemptID `cbor:",omitempty"`
	// Registers says that Outputs is filled in. That is so until the leader says
	// that the node is Registered.
	Registers bool
	Outputs   []AttemptID
}

// Gauges are readings of a node's machine. They stay out of the log.
type Gauges struct {
	// DiskFree is what blocks and spills may still take of the data directory's disk.
	DiskFree, DiskSize int64
	// Load is the machine's load average over a minute, divided by its cores.
	Load float64
}

// Cause says why an attempt ended.
type Cause uint8

// The causes. Their numbers are stored in the log.
const (
	Done              Cause = iota
	JobError                // the job's code or data is at fault
	NodeError               // this node's disk, for example, is at fault
	Interrupted             // the worker was killed, or input was out of reach
	SourceGone              // a shuffle file is missing or corrupt
	SourceUnreachable       // the node that has it does not answer
)

// Outcome is how an attempt ended.
type Outcome struct {
	Attempt AttemptID
	Cause   Cause
	Message string      `cbor:",omitempty"`
	Source  *BadSource  `cbor:",omitempty"`
	Result  plan.Result `cbor:",omitempty"`
	Part    *Part       `cbor:",omitempty"`
	// Weights divides the shuffle output among its buckets. It stays out of the log.
	Weights []Weight `cbor:",omitempty"`
}

// Orders answer a Report.
type Orders struct {
	// Registered says that the log has this boot of the node as alive. Until it
	// does, Register asks for a report with Outputs.
	Registered, Register bool
	Start                []*Assignment
	// Kill lists running attempts that the log has ended.
	Kill []AttemptID
	// Forget lists ended attempts that need no more reporting.
	Forget []AttemptID
	// Release lists jobs that have ended.
	Release []string
	// Dismiss lists ended jobs whose workers should go while their shuffle files stay.
	Dismiss []string `cbor:",omitempty"`
}

// Urgent reports whether the node should hear these orders at once.
func (o Orders) Urgent() bool {
	return o.Register || len(o.Start)+len(o.Kill)+len(o.Release) > 0
}

// Assignment is all that a node needs to run an attempt.
type Assignment struct {
	Attempt AttemptID
	Job     string
	// Broken says why the attempt must fail at once, which spares the leader.
	Broken  string
	Builtin string
	// Program is named by its hash. It is nil for a built-in or embedded job.
	Program *catalog.File
	// Timeout is how long the attempt may go without progress.
	Timeout time.Duration
	// Profile asks for a CPU profile of the attempt.
	Profile bool

	Task plan.Task
	// BoundsFrom names the bounds of Task.Layout among the node's KnownBounds.
	BoundsFrom AttemptID
	// Windows has an entry for each of Task.Splits.
	Windows []Window
	// Holdings says where the node finds Task.Sources, which it has yet to fill in.
	Holdings []Holding
	// Side has the files of each side input, by its name.
	Side map[string][]catalog.File
	// Blocks locates the extents of Windows, Side and Program.
	Blocks []catalog.Block

	// WritesShuffle says that the task leaves a shuffle file.
	WritesShuffle bool
	// WritesPart says that the task's output is a Part, whose blocks are to be
	// written under Lease.
	WritesPart bool
	Lease      catalog.Lease
	Replicas   int
	// PartRests says that nothing is about to read the Part, to copy or to collect it.
	PartRests bool
	// If PartName is set, the Part is to be an Upload of that name within S3Output instead.
	S3Output, PartName string
}

// Block locates one of the attempt's blocks. An unknown one is on no node.
func (a *Assignment) Block(id catalog.BlockID) catalog.Block {
	for _, block := range a.Blocks {
		if block.ID == id {
			return block
		}
	}
	return catalog.Block{ID: id}
}

// Window is the stretch of a file that reading a split may touch.
type Window struct {
	// Offset is where in the file the first extent starts.
	Offset int64
	// Extents is empty for a local file, which must still have this Modified
	// time, and for an object in S3, which must still have this ETag.
	Extents  []catalog.Extent
	Modified int64
	ETag     string `cbor:",omitempty"`
	// Head holds the file's first extents, if the split may read its header.
	Head []catalog.Extent `cbor:",omitempty"`
}
