package tracker

import (
	"slices"
	"testing"

	"github.com/mrmesh/mrnode/internal/catalog"
)

func TestSampleMeetsRecordsOfAnySize(t *testing.T) {
	const size, splitSize, windows = 1000 * mib, 50 * mib, 500
	job := &Job{Inputs: []catalog.File{{Size: size}}}
	var splits []Split
	for at := int64(0); at < size; at += splitSize {
		splits = append(splits, Split{Offset: at, Length: splitSize})
	}
	for _, record := range []int64{100, 100_000, mib + 1, 3*mib + 1} {
		met := 0
		for _, window := range sampleSplits(job, splits, false, windows, sampleWindow) {
			if ceilDiv(window.Offset, record)*record < window.Offset+window.Length {
				met++
			}
		}
		if met < windows/8 {
			t.Errorf("a record of %d bytes starts in only %d of %d windows", record, met, windows)
		}
	}
}

func TestOnlyHeavyTasksJumpTheQueue(t *testing.T) {
	stage := new(Stage)
	for _, bytes := range []int64{10, 12, 9, 70, 11, 100, 13, 10} {
		stage.Tasks = append(stage.Tasks, Task{Bytes: bytes})
	}
	tasks := []int{0, 1, 2, 3, 4, 5, 6, 7}
	if heavyFirst(stage, tasks); !slices.Equal(tasks, []int{3, 5, 0, 1, 2, 4, 6, 7}) {
		t.Errorf("they start in the order %v", tasks)
	}
}
