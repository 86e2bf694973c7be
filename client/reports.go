package client

import (
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// JobInfo describes a job as "mrnode job show --json" does:
//
//	ID, Name          string
//	State             JobState
//	Error, Waiting    string // why it failed; what holds it up
//	Output            string
//	Submitted, Ended  Time
//	Stages            []StageInfo
//	Counters          map[string]int64
//	Skipped           []string // the first records that SkipBad passed over
//	Attempts          []AttemptInfo
//	Events            []Event
//	Replayable        bool // FailedTask will find its task
type JobInfo = tracker.JobInfo

// JobState is a string. Its method Ended reports whether it is final.
type JobState = tracker.JobState

// The states of a job.
const (
	Queued    JobState = tracker.Queued
	Running   JobState = tracker.Running
	Succeeded JobState = tracker.Succeeded
	Failed    JobState = tracker.Failed
	Cancelled JobState = tracker.Cancelled
)

// StageInfo describes a set of tasks that run the same steps:
//
//	Kind, Steps                  string
//	Inputs                       []int // the stages that it reads
//	Tasks, Done, Running, Local  int   // Local maps ran beside their input
//	Bytes, Read                  int64
//	Start, End                   Time
//	Heaviest                     []HeavyKey
type StageInfo = tracker.StageInfo

// HeavyKey is a Key with many Records.
type HeavyKey = plan.HeavyKey

// AttemptInfo describes one run of a task:
//
//	ID             AttemptID
//	Stage, Task    int
//	Kind           string // such as "map" or "reduce"
//	Node, NodeID   string
//	Local          bool // the node held the map's input
//	State          AttemptState
//	Status, Error  string
//	Start, End     Time
//	Bytes          int64 // about how much it has to read
type AttemptInfo = tracker.AttemptInfo

// AttemptID is an attempt's number.
type AttemptID = tracker.AttemptID

// AttemptState is a string.
type AttemptState = tracker.AttemptState

// The states of an attempt. One is lost through no fault of its job, and killed
// when it is no longer needed.
const (
	AttemptRunning   AttemptState = tracker.AttemptRunning
	AttemptSucceeded AttemptState = tracker.AttemptSucceeded
	AttemptFailed    AttemptState = tracker.AttemptFailed
	AttemptLost      AttemptState = tracker.AttemptLost
	AttemptKilled    AttemptState = tracker.AttemptKilled
)

// Event is news of a Job or a Node, with a rising Number, a Time, a Kind such as
// "node_lost", and a Text for people.
type Event = tracker.Event

// Activity holds the Jobs and Events since some time, the leader's time Now, and
// the time to ask for Next.
type Activity = tracker.Activity

// Time is in Unix nanoseconds, or zero for never. Its method Time gives a [time.Time].
type Time = tracker.Time

// Outline describes a job that has yet to run: its Name, its Stages, the Files
// and Bytes that it reads, and whether its output is Ordered from part to part.
// PassedOver is a file or folder that it does not read because of a leading "_" or ".", if any.
type Outline = tracker.Outline

// LogPiece is the Text at Offset in a log that has Size bytes so far.
type LogPiece = api.LogPiece

// MeshStatus describes a mesh as "mrnode status --json" does:
//
//	Leader   string // a node's name, or empty
//	Term     uint64 // counts elections
//	Paused   string // why no work goes on, or empty
//	Settled  bool   // every live node takes work, and the voters are chosen
//	Nodes    []NodeStatus
//	Blocks   BlockHealth
//	Spare    int    // how many more nodes may fail
//	Hold     string // why unused blocks are kept, or empty
type MeshStatus = api.MeshStatus

// NodeStatus describes a node:
//
//	ID, Name, Addr, Zone        string
//	Platform, Version           string
//	State                       string // "alive", "draining" or "dead"
//	Voter                       bool
//	Slots, Running, Blocks      int
//	Load                        float64 // for each core
//	Memory, DiskFree, DiskSize  int64
//	Stored                      int64 // the bytes of its Blocks
type NodeStatus = api.NodeStatus

// BlockHealth counts the blocks: in Total, UnderReplicated and Missing.
type BlockHealth = api.BlockHealth

// Usage is what a Path takes up, with all below it if it is a Folder: its Files,
// its Folders, their Size, and the bytes Stored for all copies.
type Usage = catalog.Usage

// DrainProgress is what still depends on a node that is being drained: Blocks and
// their Bytes, Jobs, Uploads, and its being a Voter. Safe says that it can be
// switched off, Caveat what the mesh will then lack, and Obstacle why waiting
// will not make it safe.
type DrainProgress = api.DrainProgress

// Backup is the Content of a file for "mrnode restore", and what it Covers: a
// mesh's file names and job history, and no file data.
type Backup = api.Backup

// Coverage is how many Files and Jobs a backup has, as of which Time.
type Coverage = api.Coverage
