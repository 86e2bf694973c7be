package tracker

import (
	"math"
	"slices"
	"testing"

	"github.com/mrmesh/mrnode/internal/plan"
)

func TestWeightsAddUpToTheBuckets(t *testing.T) {
	const buckets = 100
	for name, size := range map[string]func(task, tasks, bucket int) int64{
		"skewed": func(_, _, bucket int) int64 { return int64(1000 * (1 + bucket%7)) },
		"sorted": func(task, tasks, bucket int) int64 {
			if bucket == task*buckets/tasks {
				return 99_999
			}
			return 0
		},
	} {
		for tasks, tolerance := range map[int]float64{200: 0, 20_000: 0.25} {
			got, want, weights := make([]float64, buckets), make([]float64, buckets), 0
			for task := range tasks {
				var outcome Outcome
				for bucket := range buckets {
					outcome.Result.BucketBytes = append(outcome.Result.BucketBytes, size(task, tasks, bucket))
					want[bucket] += float64(size(task, tasks, bucket))
				}
				(&Assignment{Task: plan.Task{Index: task, Tasks: tasks}}).Weigh(&outcome)
				for _, weight := range outcome.Weights {
					got[weight.Bucket], weights = got[weight.Bucket]+float64(weight.Bytes), weights+1
				}
			}
			near := func(got, want float64) bool { return math.Abs(got-want) <= tolerance*want }
			if !slices.EqualFunc(got, want, near) || weights > max(minWeights*tasks, weightsPerBucket*buckets) {
				t.Errorf("%d %s tasks: %d weights add up to %v, not %v", tasks, name, weights, got, want)
			}
		}
	}
}
