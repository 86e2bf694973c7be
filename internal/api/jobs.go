package api

import (
	"time"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/driver"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// The leader's routes for jobs. A string is a job's ID, or a unique prefix of it.
const (
	// PrepareJob looks up what a submission needs, and changes nothing.
	PrepareJob Route[JobQuery, JobGround]         = LeaderPrefix + "jobs/prepare"
	SubmitJob  Route[JobSubmission, struct{}]     = LeaderPrefix + "jobs/submit"
	ListJobs   Route[struct{}, []tracker.JobInfo] = LeaderPrefix + "jobs/list"
	ShowJob    Route[string, tracker.JobInfo]     = LeaderPrefix + "jobs/show"
	// WatchJob answers when the job ends, or without counters and attempts after WatchTime.
	WatchJob  Route[string, tracker.JobInfo] = LeaderPrefix + "jobs/watch"
	CancelJob Route[string, struct{}]        = LeaderPrefix + "jobs/cancel"
	// LocateResult finds a job's unnamed output, and CollectResult deletes it.
	LocateResult  Route[string, Result]   = LeaderPrefix + "jobs/result"
	CollectResult Route[string, struct{}] = LeaderPrefix + "jobs/collect"
	// Activity lists the attempts and events of all jobs that are newer than a time.
	Activity Route[tracker.Time, tracker.Activity] = LeaderPrefix + "jobs/activity"
	// ReplayJob locates the input of the task that failed a job.
	ReplayJob Route[ReplayQuery, Replay] = LeaderPrefix + "jobs/replay"
	// Sync is a node's report.
	Sync Route[*tracker.Report, driver.Reply] = LeaderPrefix + "sync"
)

// WatchTime is the longest that WatchJob waits.
const WatchTime = 400 * time.Millisecond

// JobQuery is what a client asks before it uploads anything.
type JobQuery struct {
	// Inputs holds lists of patterns, each matched by itself.
	Inputs    [][]string
	Excludes  []string
	Output    string
	Overwrite bool
	// Programs holds hashes.
	Programs []string
}

// JobGround answers a JobQuery.
type JobGround struct {
	Inputs []Matched
	// Stored lists the programs that need no upload.
	Stored []string
	// Nodes counts the live nodes.
	Nodes int
}

// Matched is what Catalog.Match finds for one list of patterns.
type Matched struct {
	Files  []catalog.File
	Passed string
}

// JobSubmission takes effect once, however often it is sent.
type JobSubmission struct {
	RequestID string
	Submit    tracker.Submit
}

// Result locates the parts of a job's unnamed output.
type Result struct {
	Parts  []catalog.File
	Blocks []catalog.Block
	Nodes  []catalog.Node
}

// LogName names an attempt's log.
type LogName struct {
	Job     string
	Attempt tracker.AttemptID
}

// ReplayQuery names a failed job, and the platform that will replay its task.
type ReplayQuery struct{ Job, Platform string }

// Replay is a failed task, and the nodes that have its input.
type Replay struct {
	Assignment *tracker.Assignment
	// Label names the task, and Stages are its job's.
	Label  string
	Stages []plan.Stage
	Nodes  []catalog.Node
}
