package chaostests

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/plan"
)

// The input has this many records, with as many keys as the job draws at random.
const (
	records = 2000
	keys    = 40
)

// stagesOf has the kinds of job in testdata/job.
var stagesOf = map[string]int{"filter": 1, "count": 2, "group": 2, "sort": 2, "scatter": 3}

type record struct {
	key int
	// value is "ID TEXT".
	value string
}

type input struct {
	text    string
	records []record
}

func makeInput(seed uint64) (in input) {
	random := rand.New(rand.NewPCG(seed, 1))
	var text strings.Builder
	for id := range records {
		key, word := random.IntN(keys), random.Uint64()
		fmt.Fprintf(&text, "%04d %02d %016x\n", id, key, word)
		in.records = append(in.records, record{key, fmt.Sprintf("%d %016x", id, word)})
	}
	in.text = text.String()
	return in
}

// answer is what a job must give. Its lines' order counts only if ordered.
type answer struct {
	lines    []string
	ordered  bool
	counters map[string]int64
}

// reference works a job out in the plainest way, with no code of mrnode's.
func reference(kind string, in input) answer {
	a := answer{ordered: kind == "filter" || kind == "sort", counters: map[string]int64{
		plan.MapInputRecords: records, plan.MapInputBytes: int64(len(in.text)), plan.MapOutputRecords: records,
		"stage_0": records, "id_sum": records * (records - 1) / 2,
	}}
	emit := func(key int, value any) { a.lines = append(a.lines, fmt.Sprintf("%d\t%v\n", key, value)) }
	values := map[int][]string{}
	for _, r := range in.records {
		values[r.key] = append(values[r.key], r.value)
	}
	groups := int64(len(values))
	switch kind {
	case "filter":
		for _, r := range in.records {
			if r.key%2 == 0 {
				emit(r.key, r.value)
			}
		}
		a.counters[plan.MapOutputRecords] = int64(len(a.lines))
	case "count":
		for key, list := range values {
			emit(key, len(list))
		}
		a.reduces(1, groups, groups, groups)
	case "group":
		for key, list := range values {
			emit(key, strings.Join(list, ",")+",")
		}
		a.reduces(1, groups, groups, groups)
	case "sort":
		for _, r := range slices.SortedStableFunc(slices.Values(in.records), func(a, b record) int { return cmp.Compare(a.key, b.key) }) {
			emit(r.key, r.value)
		}
		a.reduces(1, 0, records, records)
	case "scatter":
		for _, r := range in.records {
			a.lines = append(a.lines, r.value+"\n")
		}
		a.reduces(1, keys, keys, records)
		a.reduces(2, keys, keys, records)
	}
	a.counters[plan.OutputBytes] = int64(len(strings.Join(a.lines, "")))
	return a
}

// reduces adds a reduce stage's counters.
func (a answer) reduces(stage int, groups, calls, emitted int64) {
	a.counters[plan.ReduceInputGroups] += groups
	a.counters[plan.ReduceOutputRecords] += emitted
	a.counters[fmt.Sprint("stage_", stage)] = calls
}

// difference describes the first line in which output departs from the answer, if any does.
func (a answer) difference(output string) string {
	want, got := a.lines, slices.Collect(strings.Lines(output))
	if !a.ordered {
		want, got = slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))
	}
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			return fmt.Sprintf("line %d of %d is %.100q, want %.100q of %d", i, len(got), got[i], want[i], len(want))
		}
	}
	if len(want) != len(got) {
		return fmt.Sprintf("%d lines, want %d", len(got), len(want))
	}
	return ""
}
