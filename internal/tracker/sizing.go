package tracker

import (
	"cmp"
	"math"
	"slices"

	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/plan"
)

const (
	kib = 1 << 10
	mib = 1 << 20

	// A stage has this many tasks for each slot, so that slots finish together
	// and a new node finds work.
	waves = 4
	// Input is not cut finer than minSplit unless the user asks for it.
	minSplit = 1 * mib
	maxSplit = 64 * mib
	// Opening a file costs about as much as reading this many bytes.
	fileWeight = 4 * kib
	// A folding map sends each distinct key once, so its tasks start large and
	// shrink wave by wave, each wave taking this share of what is left. A later
	// wave takes it all if that makes tasks of at most lastFoldTask.
	foldWaveShare = 0.75
	minFoldTask   = 16 * mib
	lastFoldTask  = 128 * mib
	maxFoldTask   = 512 * mib
	maxTasks      = 4_000_000

	// A reducer works on one bucket at a time, which should fit the cache.
	bucketBytes    = 4 * mib
	minBucketBytes = 256 * kib
	maxAutoBuckets = 4096
	// wholeFileGrowth guesses how much compressed input expands.
	wholeFileGrowth = 4

	reduceBytes    = 32 * mib
	minReduceBytes = 1 * mib
	// A sort's reducer holds one bucket at a time, so once there are enough tasks
	// they grow up to this size. Each part costs a wait for the disk.
	maxSortBytes = 128 * mib
	// Two nodes spend about as much on a new connection as on moving this much through it.
	connectionBytes = 512 * kib
	// Connections to so few nodes cost less than a worker's start.
	fewHolders = 8

	// A shuffle of over a quarter of the job's memory, and over this, is more than the
	// kernel will leave unwritten. The disk is then as narrow as a network.
	minDiskShuffle = 2048 * mib

	sampleWindow           = 4 * kib
	sampleWindowsPerBucket = 2
	minSampleWindows       = 64
	// A sampling run reads one in this many of a shuffle's buckets or files.
	sampleShare = 16
)

func splitWeight(split Split) int64 { return split.Length + min(split.Length, fileWeight) }

// TaskMemory returns the allowance that lets every slot of every live node work
// on the job at once. It never falls below plan.MinTaskMemory: nodes leave
// slots empty instead.
func (s *State) TaskMemory(spec Spec) (int64, error) {
	allowance := int64(math.MaxInt64)
	for _, node := range s.Nodes {
		if node.takesWork(spec.Program) {
			sharers := node.Slots // the job's share of a node, unless it states its own
			if spec.Memory > 0 {
				sharers = spec.slotsOn(node)
			}
			allowance = min(allowance, spec.memoryOn(node)/int64(sharers))
		}
	}
	if allowance == math.MaxInt64 {
		return 0, wire.Errorf(wire.Unavailable, "no live node can run the job")
	}
	if spec.Memory > 0 && spec.Memory < plan.MinTaskMemory {
		return 0, wire.Errorf(wire.Invalid, "a job needs at least %v of memory", term.Size(plan.MinTaskMemory))
	}
	return max(allowance, plan.MinTaskMemory), nil
}

func (s Spec) slotsOn(node *Node) int    { return min(node.Slots, cmp.Or(s.Slots, node.Slots)) }
func (s Spec) memoryOn(node *Node) int64 { return min(node.Memory, cmp.Or(s.Memory, node.Memory)) }

// capacity returns the job's slots and how many nodes they are on.
func (v view) capacity(job *Job) (slots, nodes int) {
	for _, node := range v.Nodes {
		if node.takesWork(job.Program) {
			slots, nodes = slots+job.slotsOn(node), nodes+1
		}
	}
	return max(slots, 1), nodes
}

// planStage decides a stage's tasks and buckets. weights are the sizes of the
// buckets that it reads, as far as this leader has heard them.
func (v view) planStage(job *Job, index int, weights []int64) (open *OpenStage, err error) {
	open = &OpenStage{Job: job.ID, Stage: index}
	slots, nodes := v.capacity(job)
	stage, bytes := job.Plan.Stages[index], job.inputSize(index)
	switch {
	case stage.ReadsFiles():
		if open.Tasks, err = v.planMaps(job, index, slots); err != nil {
			return nil, err
		}
	case job.readsForwarded(index):
		for _, id := range job.inputTasks(index) {
			open.Tasks = append(open.Tasks, Task{Reads: []TaskID{id}, Buckets: plan.Range{To: 1}, Bytes: job.winner(id).Result.Bytes})
		}
	default:
		first, spread := stage.Inputs[0], reduceSlots(bytes, slots, nodes, job.holderCount(index))
		open.Tasks = planReduces(job.Stages[first].Layout, bytes, weights, reducerCount(job.Plan.Stages[first].Sink, bytes, spread))
	}
	if len(open.Tasks) == 0 {
		open.Tasks = []Task{{}} // so that there is a part, if only an empty one
	}
	switch stage.Sink {
	case plan.ToOutput, plan.ToSurvey:
	case plan.ToForward:
		open.Layout.Buckets = 1
	default:
		open.Layout = job.planLayout(index, slots)
		open.Layout.Compress = nodes > 1 || bytes > max(minDiskShuffle, job.TaskMemory*int64(slots)/4)
	}
	if stage.Sink == plan.ToRange && open.Layout.Buckets > 1 {
		job.planSampler(open)
	}
	return open, nil
}

// inputSize is how much a stage reads, or a guess if its producers have yet to finish.
func (j *Job) inputSize(index int) int64 {
	sizes := make([]int64, index+1)
	for i, stage := range j.Plan.Stages[:index+1] {
		if files := j.filesOf(stage.Files); stage.ReadsFiles() {
			sizes[i] = expandedSize(j.Inputs[files.From:files.To])
			continue
		}
		for _, input := range stage.Inputs {
			if !j.Stages[input].complete() {
				sizes[i] = max(sizes[i], sizes[input])
				continue
			}
			for _, task := range j.Stages[input].Tasks {
				sizes[i] += task.Winner.Result.Bytes
			}
		}
	}
	return sizes[index]
}

// planLayout gives all the stages that meet in one reader the same buckets.
func (j *Job) planLayout(index, slots int) plan.Layout {
	reader := slices.IndexFunc(j.Plan.Stages, func(stage plan.Stage) bool { return slices.Contains(stage.Inputs, index) })
	var bytes int64
	var stated int
	var partition plan.Partition
	for _, sibling := range j.Plan.Stages[reader].Inputs {
		if j.Stages[sibling].opened() {
			return j.Stages[sibling].Layout
		}
		stage := j.Plan.Stages[sibling]
		bytes, stated, partition = bytes+j.inputSize(sibling), max(stated, stage.Reducers), max(partition, stage.Partition)
	}
	parts := cmp.Or(stated, j.Reducers)
	switch {
	case parts > 0:
	case partition == plan.InAdvance:
		parts = min(reducerCount(j.Plan.Stages[index].Sink, bytes, slots), maxAutoBuckets)
	case partition == plan.Single:
		parts = 1
	}
	return plan.Layout{Buckets: bucketCount(j.Plan.Stages[index].Sink, bytes, slots, parts), Parts: parts}
}

// planSampler adds a run over a little of the stage's input, spread through it.
func (j *Job) planSampler(open *OpenStage) {
	stage, windows := j.Plan.Stages[open.Stage], max(minSampleWindows, open.Layout.Buckets*sampleWindowsPerBucket)
	open.Sampler = &Task{}
	switch {
	case stage.ReadsFiles():
		var splits []Split
		for _, task := range open.Tasks {
			splits = append(splits, task.Splits...)
		}
		slices.SortFunc(splits, func(a, b Split) int { return a.Order - b.Order })
		open.Sampler.Splits = sampleSplits(j, splits, stage.Surveyed, windows, sampleWindow)
	case j.readsForwarded(open.Stage):
		open.Sampler.Buckets.To = 1
		for t := 0; t < len(open.Tasks); t += sampleShare {
			open.Sampler.Reads = append(open.Sampler.Reads, open.Tasks[t].Reads...)
		}
	default:
		open.Sampler.Buckets.To = ceilDiv(j.Stages[stage.Inputs[0]].Layout.Buckets, sampleShare)
	}
	open.SampleBytes = int64(windows) * sampleWindow / int64(max(1, min(windows, len(open.Sampler.Splits))))
}

func expandedSize(files []catalog.File) (bytes int64) {
	for _, file := range files {
		if bytes += file.Size; file.Whole {
			bytes += file.Size * (wholeFileGrowth - 1)
		}
	}
	return bytes
}

// MayCut reports whether a local file of this size could become several splits.
func (s Spec) MayCut(size int64) bool {
	hinted := slices.ContainsFunc(s.Plan.Stages, func(stage plan.Stage) bool { return stage.Maps > 0 })
	return hinted || size > cmp.Or(s.SplitSize, minSplit)
}

func (v view) planMaps(job *Job, index, slots int) ([]Task, error) {
	stage, files := job.Plan.Stages[index], job.filesOf(job.Plan.Stages[index].Files)
	var total, weight int64
	for _, file := range job.Inputs[files.From:files.To] {
		total += file.Size
	}
	stated := job.SplitSize
	if stated == 0 && stage.Maps > 0 {
		stated = max(1, ceilDiv(total, int64(stage.Maps)))
	}
	splitSize := cmp.Or(stated, min(max(ceilDiv(total, int64(slots*waves)), minSplit), maxSplit))
	if total/splitSize > maxTasks {
		return nil, wire.Errorf(wire.Invalid, "splits of %v would make more than %d map tasks; raise --split-size", term.Size(splitSize), maxTasks)
	}
	folding := stated == 0 && stage.Folds && total > int64(slots*waves)*minFoldTask
	if folding {
		splitSize = max(splitSize/waves, minSplit)
	}
	splits, counts := cutSplits(job, index, splitSize), []int64(nil)
	if stage.Surveyed {
		splits, counts = surveyedSplits(job.Stages[stage.Inputs[0]])
	}
	if perMap := job.format(index).PerMap; stage.Surveyed && perMap > 0 {
		var counted int64
		for _, count := range counts {
			counted += count
		}
		if counted/perMap > maxTasks {
			return nil, wire.Errorf(wire.Invalid, "%d lines at %d for each map would make more than %d map tasks", counted, perMap, maxTasks)
		}
		return countedTasks(splits, counts, perMap), nil
	}
	if job.format(index).Apart {
		tasks := make([]Task, len(splits))
		for i, split := range splits {
			tasks[i] = Task{Splits: []Split{split}, Bytes: split.Length}
		}
		return tasks, nil
	}
	for _, split := range splits {
		weight += splitWeight(split)
	}
	size := func(int) int64 { return cmp.Or(stated, min(weight/int64(slots*waves), maxSplit)) }
	if folding {
		size = shrinkingWaves(weight, slots)
	}
	// Output is in input order only if a task's splits are neighbours.
	return v.packSplits(job, splits, stage.Sink == plan.ToOutput || stage.Sink == plan.ToForward, size), nil
}

func shrinkingWaves(left int64, slots int) func(n int) int64 {
	var size int64
	return func(n int) int64 {
		if n%slots == 0 {
			share := left / int64(slots)
			if size = min(int64(float64(share)*foldWaveShare), maxFoldTask); n > 0 && share <= lastFoldTask {
				size = max(share, minFoldTask)
			}
			left -= size * int64(slots)
		}
		return size
	}
}

func bucketCount(sink plan.Sink, bytes int64, slots, reducers int) int {
	spread := int64(slots * waves)
	if sink == plan.ToRange {
		spread = min(spread, bytes/minBucketBytes) // one bucket needs no sampling run
	}
	buckets := int(min(max(bytes/bucketBytes, spread, 1), maxAutoBuckets))
	if reducers > 0 {
		return reducers * min(ceilDiv(buckets, reducers), plan.MaxBuckets/reducers)
	}
	return buckets
}

// holderCount returns how many nodes have some of a stage's input, which is complete.
func (j *Job) holderCount(index int) int {
	holders := map[string]bool{}
	for _, input := range j.Plan.Stages[index].Inputs {
		for _, task := range j.Stages[input].Tasks {
			holders[task.Winner.Node] = true
		}
	}
	return len(holders)
}

// reduceSlots returns how many slots to spread a shuffle over. Each node that reduces
// connects to every holder, so a small shuffle in a large mesh keeps to a few.
func reduceSlots(bytes int64, slots, nodes, holders int) int {
	if holders <= fewHolders || bytes >= int64(nodes)*int64(holders)*connectionBytes {
		return slots
	}
	return max(1, int(bytes/(int64(holders)*connectionBytes)))
}

// reducerCount fills whole waves of slots, unless that would make tiny parts.
func reducerCount(sink plan.Sink, bytes int64, slots int) int {
	size := int64(reduceBytes)
	if sink == plan.ToRange {
		size = min(max(ceilDiv(bytes, int64(slots*waves)), size), maxSortBytes)
	}
	return max(1, min(ceilDiv(int(ceilDiv(bytes, size)), slots)*slots, int(bytes/minReduceBytes)))
}

// planReduces groups adjacent buckets into about wanted tasks of equal size, or
// into equal numbers of buckets if the number of parts is fixed.
func planReduces(layout plan.Layout, bytes int64, weights []int64, wanted int) []Task {
	buckets := layout.Buckets
	count := cmp.Or(layout.Parts, min(wanted, buckets))
	weight := func(bucket int) int64 {
		if len(weights) != buckets {
			return 1
		}
		return weights[bucket] + 1
	}
	var total int64
	for bucket := range buckets {
		total += weight(bucket)
	}
	var tasks []Task
	for from, left := 0, total; from < buckets; {
		target := left / int64(count-len(tasks))
		to, taken := from+1, weight(from)
		joins := func(bucket int) bool {
			if layout.Parts > 0 {
				return bucket%(buckets/layout.Parts) != 0
			}
			return 2*taken+weight(bucket) <= 2*target
		}
		for ; to < buckets && joins(to); to++ {
			taken += weight(to)
		}
		share := float64(taken) / float64(total)
		tasks = append(tasks, Task{Buckets: plan.Range{From: from, To: to}, Bytes: int64(share * float64(bytes))})
		from, left = to, left-taken
	}
	return tasks
}
