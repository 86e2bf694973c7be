package tracker

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/plan"
)

// History and unfinished work are bounded, so that snapshots stay small.
const (
	maxActiveJobs = 10_000
	keptJobs      = 1000
	keptAttempts  = 200_000
	keptPrograms  = 16
	// minHistory is time enough for a waiting client to hear how its job ended.
	minHistory = time.Minute
)

// partName returns the path of a task's file within the output folder. The
// numbers of a stage have one width, so that they sort in order.
func partName(stage plan.Stage, task, tasks int) string {
	return path.Join(stage.Output, fmt.Sprintf("part-%0*d%s", max(5, len(fmt.Sprint(tasks-1))), task, stage.Suffix))
}

func inputHold(job string) string { return "input/" + job }

// ResultHold names a job's unnamed output in the catalog.
func ResultHold(job string) string { return "result/" + job }

func programHold(hash string) string { return "program/" + hash }

func (c change) submit(cmd *Submit) error {
	if c.jobs[cmd.Spec.ID] != nil {
		return nil
	}
	if err := cmd.Spec.Check(); err != nil {
		return err
	}
	if slices.ContainsFunc(cmd.Spec.Files, func(r plan.Range) bool { return r.From < 0 || r.To < r.From || r.To > len(cmd.Inputs) }) {
		return wire.Errorf(wire.Invalid, "the job's inputs name files that it does not have")
	}
	if len(c.active) >= maxActiveJobs {
		return wire.Errorf(wire.Failed, "the mesh has %d unfinished jobs, which is its limit", len(c.active))
	}
	programs, err := c.programFiles(cmd)
	if err != nil {
		return err
	}
	if err := c.pin(cmd, programs); err != nil {
		return err
	}
	job := &Job{
		Spec: cmd.Spec, State: Queued, SubmittedAt: c.now, EventsAfter: c.LastEvent,
		TaskMemory: cmd.TaskMemory, Inputs: cmd.Inputs, Lease: c.files.OpenJobLease(),
	}
	for range job.Plan.Stages {
		job.Stages = append(job.Stages, &Stage{})
	}
	c.Jobs, c.active, c.jobs[job.ID] = append(c.Jobs, job), append(c.active, job), job
	c.keepPrograms(programs)
	return nil
}

// programFiles finds the job's program for each platform, uploaded or stored.
func (c change) programFiles(cmd *Submit) ([]catalog.File, error) {
	var programs []catalog.File
	for _, hash := range slices.Sorted(maps.Values(cmd.Spec.Program.Hashes)) {
		stored, _ := c.files.Held(programHold(hash))
		candidates := slices.Concat(cmd.Programs, stored)
		at := slices.IndexFunc(candidates, func(file catalog.File) bool { return file.Path == hash })
		if at < 0 {
			return nil, wire.Errorf(wire.NotFound, "the mesh dropped the job's program during submission; run the job again")
		}
		programs = append(programs, candidates[at])
	}
	return programs, nil
}

// pin holds the job's input and programs, in that order, and reserves its output.
func (c change) pin(cmd *Submit, programs []catalog.File) error {
	spec := cmd.Spec
	if spec.Output != "" {
		if err := c.files.Reserve(spec.Output, spec.ID, spec.Overwrite); err != nil {
			return err
		}
	}
	stored := slices.DeleteFunc(slices.Concat(cmd.Inputs, programs), func(file catalog.File) bool { return len(file.Extents) == 0 })
	if err := c.files.Hold(inputHold(spec.ID), cmd.Blocks, stored); err != nil {
		if spec.Output != "" {
			c.files.Unreserve(spec.Output)
		}
		return err
	}
	c.files.CloseLease(cmd.Lease)
	return nil
}

// keepPrograms lets the next job with the same code skip the upload.
func (c change) keepPrograms(programs []catalog.File) {
	for _, program := range programs {
		c.files.Release(programHold(program.Path))
		c.Programs = without(c.Programs, program.Path)
		if c.files.Hold(programHold(program.Path), nil, []catalog.File{program}) == nil {
			c.Programs = append(c.Programs, program.Path)
		}
	}
	for ; len(c.Programs) > keptPrograms; c.Programs = c.Programs[1:] {
		c.files.Release(programHold(c.Programs[0]))
	}
}

func (c change) stop(cmd *Stop) error {
	job := c.jobs[cmd.Job]
	switch {
	case job == nil || cmd.State != Failed && cmd.State != Cancelled:
		return errStale
	case job.State == cmd.State:
		return nil
	case job.Closing != nil:
		return job.Closing.answer(job.ID, cmd.State)
	case job.Ended():
		return wire.Errorf(wire.Failed, "job %s has already ended: it is %s", job.ID, job.State)
	}
	c.endJob(job, cmd.State, cmd.Reason)
	return nil
}

func (c change) publish(id string) error {
	job := c.activeJob(id)
	if job == nil || !job.outputsHeld() {
		return errStale
	}
	err := job.checkBalance()
	if err == nil && job.S3Output == "" {
		err = c.nameOutput(job)
	}
	if err != nil {
		c.endJob(job, Failed, err.Error())
	} else {
		c.endJob(job, Succeeded, "")
	}
	return nil
}

// checkBalance is the last line of defence against a lost or repeated record.
func (j *Job) checkBalance() error {
	sent := make([]int64, len(j.Stages))
	for i, stage := range j.Stages {
		var received, expected int64
		for t := range stage.Tasks {
			if winner := stage.Tasks[t].Winner; winner != nil {
				sent[i] += winner.Result.Sent
				received += winner.Result.Received
			}
		}
		for _, input := range j.Plan.Stages[i].Inputs {
			expected += sent[input]
		}
		if received != expected && !fault.Unguarded("balance") {
			return fmt.Errorf("stage %d received %d records of the %d sent to it, so its output is withheld; this is a bug in mrnode", i, received, expected)
		}
	}
	return nil
}

// parts yields the name and winner of each part, once the outputs are all held.
func (j *Job) parts() iter.Seq2[string, *Winner] {
	return func(yield func(string, *Winner) bool) {
		for s, stage := range j.Stages {
			for t := 0; j.writesOutput(s) && t < len(stage.Tasks); t++ {
				planned, winner := j.Plan.Stages[s], stage.Tasks[t].Winner
				if planned.Lazy && winner.Result.Counters[plan.OutputBytes] == 0 {
					continue
				}
				if !yield(partName(planned, t, len(stage.Tasks)), winner) {
					return
				}
			}
		}
	}
}

func (c change) nameOutput(job *Job) error {
	var blocks []catalog.Block
	var parts []catalog.File
	for name, winner := range job.parts() {
		blocks = append(blocks, winner.Part.Blocks...)
		parts = append(parts, catalog.File{Path: name, Size: winner.Part.Size, Extents: winner.Part.Extents, Whole: plan.MustReadWhole(name, nil)})
	}
	if job.Output != "" {
		return c.files.Publish(job.Output, blocks, append(parts, catalog.File{Path: catalog.SuccessMarker}), c.now)
	}
	err := c.files.Hold(ResultHold(job.ID), blocks, parts)
	job.Uncollected = err == nil
	return err
}

// endJob stops a job's tasks for good. That ends it, unless it has an S3Output to settle.
func (c change) endJob(job *Job, state JobState, reason string) {
	for _, attempt := range job.Attempts {
		if attempt.State == AttemptRunning {
			c.end(attempt, AttemptKilled, "")
		}
	}
	job.Summary, job.CounterNames, c.active = job.summarize(), nil, without(c.active, job)
	if job.S3Output == "" {
		c.conclude(job, state, reason)
	} else {
		job.Closing, job.Culprit = &Closing{State: state, Reason: reason, Culprit: job.Culprit}, 0
	}
}

func (c change) conclude(job *Job, state JobState, reason string) {
	job.State, job.Error, job.EndedAt, job.EventsUntil = state, reason, c.now, c.LastEvent
	if job.Output != "" && state != Succeeded {
		c.files.Unreserve(job.Output)
	}
	if job.Culprit == 0 {
		c.discard(job)
	}
	c.files.CloseLease(job.Lease)
	c.stirAll()
	c.pruneHistory()
}

func (c change) collect(job *Job) {
	if job != nil && job.Uncollected {
		c.files.Release(ResultHold(job.ID))
		job.Uncollected = false
	}
}

// pruneHistory forgets the jobs that ended longest ago, and sooner their attempts.
func (c change) pruneHistory() {
	ended := slices.DeleteFunc(slices.Clone(c.Jobs), func(job *Job) bool { return !job.Ended() })
	slices.SortStableFunc(ended, func(a, b *Job) int { return cmp.Compare(b.EndedAt, a.EndedAt) })
	attempts := 0
	for i, job := range ended {
		if i >= keptJobs && !job.Uncollected && job.Culprit == 0 && job.EndedAt < c.now-int64(minHistory) {
			delete(c.jobs, job.ID)
		}
		if attempts += len(job.Attempts); attempts > keptAttempts && i > 0 && job.Culprit == 0 {
			job.Attempts = nil
		}
	}
	c.Jobs = slices.DeleteFunc(c.Jobs, func(job *Job) bool { return c.jobs[job.ID] == nil })
}

// HasProgram reports whether a program is stored with a live copy of every block.
func (s *State) HasProgram(hash string, files *catalog.Catalog) bool {
	program, stored := files.Held(programHold(hash))
	return stored && s.reachable(&Part{Blocks: files.BlocksOf(program)})
}
