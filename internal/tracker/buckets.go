package tracker

import (
	"cmp"
	"maps"
	"slices"
)

// What has an entry for each bucket must not travel with each task, or the
// leader's work would grow with maps times reducers.

const (
	// A stage's tasks report about this many Weights for each bucket between them.
	weightsPerBucket = 256
	minWeights       = 4
)

// Weight stands for some bytes of shuffle output in a bucket.
type Weight struct {
	_      struct{} `cbor:",toarray"`
	Bucket int
	Bytes  int64
}

// Weigh turns an outcome's BucketBytes into its Weights. They are exact in a stage
// of few tasks. In others they are a sample, which favours no bucket or task.
func (a *Assignment) Weigh(outcome *Outcome) {
	sizes, total := outcome.Result.BucketBytes, int64(0)
	outcome.Result.BucketBytes = nil
	for _, size := range sizes {
		total += size
	}
	step, ahead := int64(1), int64(0)
	if limit := max(minWeights, weightsPerBucket*len(sizes)/max(1, a.Task.Tasks)); limit < len(sizes) {
		// One pick in every step of bytes, from a start that differs between tasks.
		step = max(1, ceilDiv(total, int64(limit)))
		ahead = int64(ShuffleFile{Stage: a.Task.Stage, Task: a.Task.Index}.hash() % uint64(step))
	}
	for bucket, size := range sizes {
		if ahead += size; ahead >= step {
			outcome.Weights = append(outcome.Weights, Weight{Bucket: bucket, Bytes: ahead - ahead%step})
			ahead %= step
		}
	}
}

func (n *jobNotes) weigh(attempt *Attempt, weights []Weight) {
	buckets := attempt.stage().Layout.Buckets
	for _, weight := range weights {
		if n.weights[attempt.Stage] == nil {
			n.weights[attempt.Stage] = make([]int64, buckets)
		}
		if weight.Bucket >= 0 && weight.Bucket < buckets {
			n.weights[attempt.Stage][weight.Bucket] += weight.Bytes
		}
	}
}

// KnownBounds holds the bounds that a node has been sent, by the attempt that
// sampled them. Orders leave out those that its report lists.
type KnownBounds map[AttemptID]jobBounds

type jobBounds struct {
	job    string
	bounds [][]byte
}

// List returns what belongs in Report.Bounds.
func (k KnownBounds) List() []AttemptID { return slices.Sorted(maps.Keys(k)) }

// Follow takes in the bounds that orders bring, fills in those that they leave
// out, and forgets those of ended jobs.
func (k KnownBounds) Follow(orders Orders) {
	for _, a := range orders.Start {
		switch layout := &a.Task.Layout; {
		case a.BoundsFrom == 0:
		case len(layout.Bounds) > 0:
			k[a.BoundsFrom] = jobBounds{a.Job, layout.Bounds}
		default:
			if layout.Bounds = k[a.BoundsFrom].bounds; layout.Bounds == nil {
				a.Broken = cmp.Or(a.Broken, "the node lacks the bounds of the task's buckets; this is a bug in mrnode")
			}
		}
	}
	maps.DeleteFunc(k, func(_ AttemptID, known jobBounds) bool { return slices.Contains(orders.Release, known.job) })
}

func omitKnownBounds(starts []*Assignment, known []AttemptID) {
	known = slices.Clip(known)
	for _, a := range starts {
		if slices.Contains(known, a.BoundsFrom) {
			a.Task.Layout.Bounds = nil
		} else if a.BoundsFrom != 0 {
			known = append(known, a.BoundsFrom)
		}
	}
}
