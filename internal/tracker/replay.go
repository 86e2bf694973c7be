package tracker

import (
	"cmp"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// A job that one task has failed keeps that task's input, within these bounds.
const (
	replayLife   = 24 * time.Hour
	keptFailures = 4
	// It goes when less than one in this many bytes of a disk is free.
	tightDisk = 20
)

func (j *Job) culprit() *Attempt { return j.Attempts[j.findAttempt(j.Culprit)] }

// keepsShuffle reports whether replaying an ended job needs its shuffle files.
func (j *Job) keepsShuffle() bool {
	return j.Culprit != 0 && !j.Plan.Stages[j.culprit().Stage].ReadsFiles()
}

// Replay returns the task that failed a job, with its program for platform if there is one.
func (j *Job) Replay(platform string, files *catalog.Catalog) (*Assignment, error) {
	switch {
	case j.Culprit != 0:
		return assign(j.culprit(), platform, files), nil
	case j.State != Failed:
		return nil, wire.Errorf(wire.Failed, "job %s has no failed task to replay: it is %s", j.ID, j.State)
	}
	return nil, wire.Errorf(wire.Failed, "the mesh keeps no failed task of job %s. It keeps one only if the job's own code failed it, "+
		"for a day, for the last %d such jobs, and while its disks have room", j.ID, keptFailures)
}

// discard lets go of what an ended job needed in order to run.
func (c change) discard(job *Job) {
	if job != nil && job.Ended() {
		job.Culprit, job.Inputs, job.Stages = 0, nil, nil
		c.files.Release(inputHold(job.ID))
		c.stirAll()
	}
}

func (v view) discardFailures() (commands []Command) {
	var failed []*Job
	for _, job := range v.Jobs {
		if job.Culprit != 0 {
			failed = append(failed, job)
		}
	}
	slices.SortStableFunc(failed, func(a, b *Job) int { return cmp.Compare(b.EndedAt, a.EndedAt) })
	for i, job := range failed {
		if i >= keptFailures || v.now-job.EndedAt > int64(replayLife) || v.shortOfRoom() {
			commands = append(commands, Command{Discard: job.ID})
		}
	}
	return commands
}

func (v view) shortOfRoom() bool {
	return slices.ContainsFunc(v.Nodes, func(node *Node) bool {
		contact := v.heard[node.ID]
		return node.Alive && contact != nil && (v.now < contact.restsUntil || contact.gauges.DiskFree < contact.gauges.DiskSize/tightDisk)
	})
}

// CulpritLabel names the task that Replay returns.
func (j *Job) CulpritLabel() string { return j.culprit().label() }
