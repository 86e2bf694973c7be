package tracker

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/plan"
)

// DefaultTaskTimeout is how long an attempt may go without progress.
const DefaultTaskTimeout = 10 * time.Minute

// Orders returns what a node must do to agree with the log.
func (s *State) Orders(report *Report, files *catalog.Catalog) Orders {
	var orders Orders
	node := s.Node(report.Node.ID)
	if node == nil || !node.Alive || node.Boot != report.Node.Boot {
		// Anything more might delete files that registering would put to use.
		orders.Register = !report.Registers
		return orders
	}
	orders.Registered = true
	known := map[AttemptID]bool{}
	for _, id := range report.Running {
		if known[id] = true; s.running[id] == nil {
			orders.Kill = append(orders.Kill, id)
		}
	}
	for _, outcome := range report.Ended {
		if known[outcome.Attempt] = true; s.running[outcome.Attempt] == nil {
			orders.Forget = append(orders.Forget, outcome.Attempt)
		}
	}
	for _, attempt := range node.attempts {
		if !known[attempt.ID] {
			orders.Start = append(orders.Start, assign(attempt, node.Platform, files))
		}
	}
	omitKnownBounds(orders.Start, report.Bounds)
	for _, id := range report.Jobs {
		switch job := s.jobs[id]; {
		case job != nil && !job.Ended():
		case job != nil && job.keepsShuffle():
			orders.Dismiss = append(orders.Dismiss, id)
		default:
			orders.Release = append(orders.Release, id)
		}
	}
	return orders
}

func assign(attempt *Attempt, platform string, files *catalog.Catalog) (a *Assignment) {
	defer func() {
		if cause := recover(); cause != nil {
			a = &Assignment{Attempt: attempt.ID, Job: attempt.job.ID, Broken: fmt.Sprint("the scheduler cannot describe this task: ", cause)}
		}
	}()
	job, stage, task := attempt.job, attempt.stage(), attempt.task()
	a = &Assignment{
		Attempt: attempt.ID, Job: job.ID, Builtin: job.Program.Builtin,
		Timeout: cmp.Or(job.TaskTimeout, DefaultTaskTimeout), Profile: job.Profile,
		Task: plan.Task{
			Config: job.Config, Fingerprint: job.Plan.Fingerprint, Stage: attempt.Stage, Index: attempt.Task,
			Tasks: len(stage.Tasks), SplitCount: stage.splits, Job: job.ID, JobName: job.Name, Attempt: uint64(attempt.ID),
			Memory: job.TaskMemory, Buckets: task.Buckets, Layout: stage.Layout,
		},
		WritesPart: job.writesOutput(attempt.Stage), Lease: job.Lease,
		Replicas: cmp.Or(job.Replicas, catalog.DefaultReplicas), PartRests: job.Replicas == 1 && job.Output != "",
	}
	if task == stage.Sampler {
		a.Task.SampleBytes = stage.SampleBytes
	} else {
		a.WritesShuffle = stage.Layout.Buckets > 0
	}
	if stage.Sampler != nil && len(stage.Layout.Bounds) > 0 {
		a.BoundsFrom = stage.Sampler.Winner.Attempt
	}
	if a.WritesPart && job.S3Output != "" {
		a.S3Output, a.PartName = job.S3Output, partName(job.Plan.Stages[attempt.Stage], attempt.Task, len(stage.Tasks))
	}
	located := map[catalog.BlockID]bool{}
	locate := func(extents []catalog.Extent) {
		for _, extent := range extents {
			if block, found := files.Block(extent.Block); found && !located[block.ID] {
				block.Nodes = slices.Clone(block.Nodes) // the orders outlive this view of the catalog
				located[block.ID], a.Blocks = true, append(a.Blocks, block)
			}
		}
	}
	if a.Program = job.programFile(platform, files); a.Program != nil {
		locate(a.Program.Extents)
	}
	for _, split := range task.Splits {
		planned, window := resolve(job.Inputs[split.File], split, job.format(attempt.Stage))
		a.Task.Splits, a.Windows = append(a.Task.Splits, planned), append(a.Windows, window)
		locate(window.Extents)
		locate(window.Head)
	}
	a.Side = job.sideFiles()
	for _, name := range slices.Sorted(maps.Keys(a.Side)) {
		for _, file := range a.Side[name] {
			locate(file.Extents)
		}
	}
	a.Holdings = job.holdings(attempt.Stage, task)
	return a
}

func (j *Job) winner(id TaskID) *Winner { return j.Stages[id.Stage].Tasks[id.Task].Winner }

func (j *Job) inputTasks(stage int) (ids []TaskID) {
	for _, input := range j.Plan.Stages[stage].Inputs {
		for t := range j.Stages[input].Tasks {
			ids = append(ids, TaskID{input, t})
		}
	}
	return ids
}

func (j *Job) sideFiles() map[string][]catalog.File {
	side := map[string][]catalog.File{}
	for i, input := range j.Plan.Inputs {
		if files := j.filesOf(i); input.Side {
			side[input.Name] = j.Inputs[files.From:files.To]
		}
	}
	return side
}

func (j *Job) programFile(platform string, files *catalog.Catalog) *catalog.File {
	hash := j.Program.Hashes[platform]
	if hash == "" {
		return nil
	}
	held, _ := files.Held(inputHold(j.ID))
	for _, file := range slices.Backward(held) {
		if file.Path == hash {
			return &file
		}
	}
	return nil
}

// resolve widens a split to the extents that its first and last records may reach.
func resolve(file catalog.File, split Split, format plan.Input) (plan.Split, Window) {
	planned := plan.Split{
		Path: file.Path, FileSize: file.Size, Offset: split.Offset, Length: split.Length, Order: split.Order,
		Before: split.Before, Skip: split.Skip, Take: split.Take,
	}
	if len(file.Extents) == 0 {
		return planned, Window{Modified: file.Modified, ETag: file.ETag}
	}
	endsRecord := func(extent int) bool { return file.Extents[extent].EndsLine && !format.SpansLines }
	first, start := split.Extent, split.OffsetOfExtentInFile
	planned.AtRecord = split.Offset == start && first > 0 && endsRecord(first-1)
	for !planned.AtRecord && first > 0 && start > split.Offset-lookBehind {
		first--
		start -= file.Extents[first].Length
	}
	splitEnd := split.Offset + split.Length
	last, end := split.Extent, split.OffsetOfExtentInFile+file.Extents[split.Extent].Length
	for last+1 < len(file.Extents) && (end < splitEnd || !endsRecord(last) && end < splitEnd+2*plan.MaxRecord) {
		last++
		end += file.Extents[last].Length
	}
	window := Window{Offset: start, Extents: file.Extents[first : last+1]}
	for size := int64(0); format.Header && size < plan.MaxHeader && len(window.Head) < len(file.Extents); {
		size += file.Extents[len(window.Head)].Length
		window.Head = file.Extents[:len(window.Head)+1]
	}
	return planned, window
}

// lookBehind is more than a reader needs to tell whether a record starts at its split.
const lookBehind = plan.MaxDelimiter + 16
