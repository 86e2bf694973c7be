package tracker

import (
	"slices"

	"github.com/mrmesh/mrnode/internal/catalog"
)

// cutSplits divides a job's input into splits of at most size bytes, where it
// can be divided. A split stays within a block.
func cutSplits(job *Job, size int64) []Split {
	var splits []Split
	add := func(split Split) {
		split.Order = len(splits)
		splits = append(splits, split)
	}
	for f, file := range job.Inputs {
		if file.Whole || !job.Config.SplitsFiles() {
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
	file := j.Inputs[split.File]
	if len(file.Extents) == 0 || split.Length == file.Size {
		return file.Extents
	}
	return file.Extents[split.Extent : split.Extent+1]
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
	if len(tasks) == 0 {
		return []Task{{}}
	}
	return tasks
}

// sampleSplits picks short windows, evenly spaced by bytes through the splits.
func sampleSplits(job *Job, splits []Split, windows int, window int64) []Split {
	var total, passed int64
	for _, split := range splits {
		total += split.Length
	}
	stride := max(total/int64(windows), window)
	next := min(stride-window, total) / 2
	var sample []Split
	for _, split := range splits {
		// Nobody may have looked whether a file that is one split can be cut.
		whole := split.Length == job.Inputs[split.File].Size
		for taken := false; next < passed+split.Length; next, taken = next+stride, true {
			picked := split
			if !whole {
				// Windows of adjacent short splits add up to one of full length.
				skip := max(0, next-passed)
				picked.Offset, picked.Length = split.Offset+skip, min(window, split.Length-skip)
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
