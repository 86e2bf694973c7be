package tracker

import (
	"slices"

	"github.com/mrmesh/mrnode/internal/catalog"
)

// cutSplits divides a stage's input into splits of at most size bytes, where it
// can be divided. A split stays within a block.
func cutSplits(job *Job, stage int, size int64) []Split {
	var splits []Split
	add := func(split Split) {
		split.Order = len(splits)
		splits = append(splits, split)
	}
	files, format := job.filesOf(job.Plan.Stages[stage].Files), job.format(stage)
	for f := files.From; f < files.To; f++ {
		file := job.Inputs[f]
		if file.Whole || format.Whole || format.KeepEmpty && file.Size == 0 {
			add(Split{File: f, Length: file.Size})
			continue
		}
		extents := file.Extents
		if len(extents) == 0 {
			extents = []catalog.Extent{{Length: file.Size}}
		}
		var start int64
		for e, extent := range extents {
			// Equal pieces leave no sliver at the end.
			piece := ceilDiv(extent.Length, max(1, ceilDiv(extent.Length, size)))
			for at := int64(0); at < extent.Length; at += piece {
				add(Split{File: f, Offset: start + at, Length: min(piece, extent.Length-at), Extent: e, OffsetOfExtentInFile: start})
			}
			start += extent.Length
		}
	}
	return splits
}

// surveyedSplits returns a survey's splits, each with the count before it in its
// file, and its own count.
func surveyedSplits(survey *Stage) (splits []Split, counts []int64) {
	splits, counts = make([]Split, survey.splits), make([]int64, survey.splits)
	for _, task := range survey.Tasks {
		for i, split := range task.Splits {
			splits[split.Order], counts[split.Order] = split, task.Winner.Result.Counts[i]
		}
	}
	for i := 1; i < len(splits); i++ {
		if splits[i].File == splits[i-1].File {
			splits[i].Before = splits[i-1].Before + counts[i-1]
		}
	}
	return splits, counts
}

// countedTasks gives each task perMap of what was counted, within one file.
func countedTasks(splits []Split, counts []int64, perMap int64) (tasks []Task) {
	var open *Split
	for i, split := range splits {
		for taken := int64(0); taken < counts[i]; {
			if open == nil || open.File != split.File || open.Take == perMap {
				tasks = append(tasks, Task{Splits: []Split{split}})
				open = &tasks[len(tasks)-1].Splits[0]
				open.Order, open.Skip = len(tasks)-1, taken
			}
			more := min(perMap-open.Take, counts[i]-taken)
			open.Take, open.Length, taken = open.Take+more, split.Offset+split.Length-open.Offset, taken+more
			tasks[len(tasks)-1].Bytes += split.Length / counts[i] * more
		}
	}
	return tasks
}

func ceilDiv[N int | int64](a, b N) N { return (a + b - 1) / b }

// holders returns the live nodes that hold every block of the splits. If some
// block has no live copy, it also returns the split that needs it.
func (v view) holders(job *Job, splits []Split) (nodes []string, stranded *Split) {
	first := true
	for i, split := range splits {
		for _, extent := range job.extentsOf(split) {
			block, _ := v.files.Block(extent.Block)
			if !slices.ContainsFunc(block.Nodes, v.alive) {
				return nil, &splits[i]
			}
			if first {
				nodes, first = slices.Clone(block.Nodes), false
			}
			nodes = slices.DeleteFunc(nodes, func(node string) bool { return !v.alive(node) || !slices.Contains(block.Nodes, node) })
		}
	}
	return nodes, nil
}

func (j *Job) extentsOf(split Split) []catalog.Extent {
	extents, count := j.Inputs[split.File].Extents[split.Extent:], 0
	for at := split.OffsetOfExtentInFile; count < len(extents) && at < split.Offset+split.Length; count++ {
		at += extents[count].Length
	}
	return extents[:count]
}

// packSplits gathers splits that one node holds into tasks. size gives the
// weight to aim for in the nth task.
func (v view) packSplits(job *Job, splits []Split, consecutive bool, size func(n int) int64) []Task {
	type home struct {
		task       int // the one being filled
		room, load int64
	}
	homes := map[string]*home{}
	fits := func(h *home, tasks []Task, split Split) bool {
		if h == nil || h.room < splitWeight(split)/2+1 {
			return false
		}
		packed := tasks[h.task].Splits
		return !consecutive || packed[len(packed)-1].Order+1 == split.Order
	}
	load := func(node string) int64 {
		if h := homes[node]; h != nil {
			return h.load
		}
		return 0
	}
	var tasks []Task
	var node string
	for i, split := range splits {
		holders, _ := v.holders(job, splits[i:i+1])
		if len(holders) == 0 {
			node = ""
		} else if !slices.Contains(holders, node) || !fits(homes[node], tasks, split) {
			node = slices.MinFunc(holders, func(a, b string) int { return int(load(a) - load(b)) })
		}
		if !fits(homes[node], tasks, split) {
			homes[node] = &home{task: len(tasks), room: size(len(tasks)), load: load(node)}
			tasks = append(tasks, Task{})
		}
		h := homes[node]
		h.room, h.load = h.room-splitWeight(split), h.load+splitWeight(split)
		tasks[h.task].Splits = append(tasks[h.task].Splits, split)
		tasks[h.task].Bytes += split.Length
	}
	return tasks
}

// No record may start in a short window if records are large, so some windows reach
// to the next. A sampling run reads no more of those than it needs.
const wideWindowEvery = 4

// sampleSplits picks short windows, evenly spaced by bytes through the splits.
func sampleSplits(job *Job, splits []Split, surveyed bool, windows int, window int64) []Split {
	var total, passed int64
	for _, split := range splits {
		total += split.Length
	}
	stride := max(total/int64(windows), window)
	next := min(stride-window, total) / 2
	var sample []Split
	for _, split := range splits {
		// Nobody may have looked whether a file that is one split can be cut.
		// A window that starts inside a split would not know the survey's count.
		whole := split.Length == job.Inputs[split.File].Size || surveyed
		for taken := false; next < passed+split.Length; next, taken = next+stride, true {
			picked := split
			if !whole {
				// Windows of adjacent short splits add up to one of full length.
				skip, length := max(0, next-passed), window
				if len(sample)%wideWindowEvery == 0 {
					length = stride
				}
				picked.Offset, picked.Length = split.Offset+skip, min(length, split.Length-skip)
				if stride == window {
					next += picked.Length - stride
				}
			} else if taken {
				continue
			}
			picked.Order = len(sample)
			sample = append(sample, picked)
		}
		passed += split.Length
	}
	return sample
}
