package tracker

import (
	"cmp"
	"math"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/term"
	"github.com/mrmesh/mrnode/internal/wire"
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
	// shrink wave by wave, each wave taking this share of what is left.
	foldWaveShare = 2.0 / 3
	minFoldTask   = 48 * mib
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

	sampleWindow           = 4 * kib
	sampleWindowsPerBucket = 2
	minSampleWindows       = 64
	sampleBucketShare      = 16
)

func splitWeight(split Split) int64 { return split.Length + min(split.Length, fileWeight) }

// TaskMemory returns the allowance that lets every slot of every live node work
// on the job at once. It never falls below plan.MinTaskMemory: nodes leave
// slots empty instead.
func (s *State) TaskMemory(spec Spec) (int64, error) {
	allowance := int64(math.MaxInt64)
	for _, node := range s.Nodes {
		if node.Alive && spec.Program.runsOn(node.Platform) {
			allowance = min(allowance, spec.memoryOn(node)/int64(spec.slotsOn(node)))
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
		if node.Alive && job.Program.runsOn(node.Platform) {
			slots, nodes = slots+job.slotsOn(node), nodes+1
		}
	}
	return max(slots, 1), nodes
}

// planStage decides a stage's tasks and buckets. weights are the sizes of the
// buckets that it reads, as far as this leader has heard them.
func (v view) planStage(job *Job, index int, weights []int64) (*OpenStage, error) {
	open := &OpenStage{Job: job.ID, Stage: index}
	stage := job.Plan.Stages[index]
	slots, nodes := v.capacity(job)
	var bytes int64
	var splits []Split
	if stage.ReadsFiles() {
		var err error
		if splits, open.Tasks, err = v.planMaps(job, stage, slots); err != nil {
			return nil, err
		}
		bytes = expandedSize(job.Inputs)
	} else {
		producer := job.Stages[stage.Inputs[0]]
		for i := range producer.Tasks {
			bytes += producer.Tasks[i].Winner.Result.Bytes
		}
		open.Tasks = planReduces(job.Reducers, producer.Layout.Buckets, bytes, weights, slots)
	}
	if stage.Sink == plan.ToOutput {
		return open, nil
	}
	buckets := bucketCount(stage.Sink, bytes, slots, job.Reducers)
	open.Layout = plan.Layout{Buckets: buckets, Compress: nodes > 1}
	if stage.Sink == plan.ToRange && buckets > 1 {
		windows := max(minSampleWindows, buckets*sampleWindowsPerBucket)
		open.Sampler = &Task{Splits: sampleSplits(job, splits, windows, sampleWindow)}
		open.SampleBytes = int64(windows) * sampleWindow / int64(max(1, min(windows, len(open.Sampler.Splits))))
		if !stage.ReadsFiles() {
			open.Sampler.Buckets.To = ceilDiv(job.Stages[stage.Inputs[0]].Layout.Buckets, sampleBucketShare)
		}
	}
	return open, nil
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
func (s Spec) MayCut(size int64) bool { return size > cmp.Or(s.SplitSize, minSplit) }

func (v view) planMaps(job *Job, stage plan.Stage, slots int) ([]Split, []Task, error) {
	var total, weight int64
	for _, file := range job.Inputs {
		total += file.Size
	}
	splitSize := cmp.Or(job.SplitSize, min(max(ceilDiv(total, int64(slots*waves)), minSplit), maxSplit))
	if total/splitSize > maxTasks {
		return nil, nil, wire.Errorf(wire.Invalid, "splits of %v would make more than %d map tasks; raise --split-size", term.Size(splitSize), maxTasks)
	}
	folding := job.SplitSize == 0 && stage.Folds && total > int64(slots)*2*minFoldTask
	if folding {
		splitSize = max(splitSize/waves, minSplit)
	}
	splits := cutSplits(job, splitSize)
	for _, split := range splits {
		weight += splitWeight(split)
	}
	size := func(int) int64 { return cmp.Or(job.SplitSize, min(weight/int64(slots*waves), maxSplit)) }
	if folding {
		size = shrinkingWaves(weight, slots)
	}
	// A part is in input order only if its splits are neighbours.
	return splits, v.packSplits(job, splits, stage.Sink == plan.ToOutput, size), nil
}

func shrinkingWaves(left int64, slots int) func(n int) int64 {
	var size int64
	return func(n int) int64 {
		if n%slots == 0 {
			share := left / int64(slots)
			if size = min(int64(float64(share)*foldWaveShare), maxFoldTask); share < 2*minFoldTask {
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

// planReduces groups adjacent buckets into tasks of about equal size, or into
// equal numbers of buckets if the user stated how many reducers.
func planReduces(reducers, buckets int, bytes int64, weights []int64, slots int) []Task {
	count := reducers
	if count == 0 {
		count = ceilDiv(int(ceilDiv(bytes, reduceBytes)), slots) * slots
		count = max(1, min(count, int(bytes/minReduceBytes), buckets))
	}
	weight := func(bucket int) int64 {
		if reducers > 0 || len(weights) != buckets {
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
		for ; to < buckets && 2*taken+weight(to) <= 2*target; to++ {
			taken += weight(to)
		}
		share := float64(taken) / float64(total)
		tasks = append(tasks, Task{Buckets: plan.Range{From: from, To: to}, Bytes: int64(share * float64(bytes))})
		from, left = to, left-taken
	}
	return tasks
}
