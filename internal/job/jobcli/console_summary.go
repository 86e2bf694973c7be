package jobcli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const (
	indent     = "  "
	shownSkips = 20
	// A task stands out when it has this many times the median of the others,
	// and exceeds it by enough to matter.
	skewFactor   = 3
	minSkewBytes = 256 << 10
	minSkewTime  = 2 * time.Second
)

// summary describes a job that has succeeded.
func summary(info tracker.JobInfo) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s succeeded in %v: %s read, %v written\n", term.Safe(info.Name), Took(info.Submitted, info.Ended),
		term.Count(int(info.Counters[plan.MapInputRecords]), "record"), term.Size(info.Counters[plan.OutputBytes]))
	text.WriteString(term.Table(indent, stageRows(info.Stages)))
	for _, line := range slices.Concat(traffic(info), counterLines(info.Counters), Findings(info), skipLines(info)) {
		fmt.Fprintln(&text, indent+line)
	}
	return text.String()
}

func stageRows(stages []tracker.StageInfo) (rows [][]string) {
	for i, stage := range stages {
		row := []string{stageName(stages, i), term.Count(stage.Tasks, "task")}
		if stage.End != 0 && stage.Start != 0 {
			row = append(row, Took(stage.Start, stage.End).String(), fmt.Sprintf("%v", term.Size(stage.Bytes)))
		}
		if local := Locality(stage); local != "" {
			row = append(row, local+" local")
		}
		rows = append(rows, row)
	}
	return rows
}

// Locality returns the share of a stage's done maps that ran beside their input, if it has any.
func Locality(stage tracker.StageInfo) string {
	if stage.Kind == "reduce" || stage.Done == 0 {
		return ""
	}
	return fmt.Sprintf("%d%%", 100*stage.Local/stage.Done)
}

func traffic(info tracker.JobInfo) (lines []string) {
	shuffled, remote, spilled := info.Counters[plan.ShuffleBytes], info.Counters[plan.ShuffleRemoteBytes], info.Counters[plan.SpilledBytes]
	if shuffled+spilled > 0 {
		var between string
		if remote > 0 {
			between = fmt.Sprintf(" (%v between nodes)", term.Size(remote))
		}
		lines = append(lines, fmt.Sprintf("shuffled %v%s, spilled %v", term.Size(shuffled), between, term.Size(spilled)))
	}
	wasted := 0
	for _, attempt := range info.Attempts {
		if attempt.State == tracker.AttemptFailed || attempt.State == tracker.AttemptLost {
			wasted++
		}
	}
	if wasted > 0 {
		lines = append(lines, fmt.Sprintf("recovered from %s that failed or got lost", term.Count(wasted, "attempt")))
	}
	return lines
}

// counterLines lists the counters that the other lines do not give, the job's own last.
func counterLines(counters map[string]int64) (lines []string) {
	names := slices.DeleteFunc([]string{plan.MapOutputRecords, plan.ReduceInputGroups, plan.ReduceOutputRecords},
		func(name string) bool { return counters[name] == 0 })
	for _, name := range append(names, slices.DeleteFunc(slices.Sorted(maps.Keys(counters)), plan.IsBuiltinCounter)...) {
		lines = append(lines, term.Safe(name)+": "+humanize.Comma(counters[name]))
	}
	return lines
}

func skipLines(info tracker.JobInfo) (lines []string) {
	skipped, shown := int(info.Counters[plan.SkippedRecords]), info.Skipped[:min(len(info.Skipped), shownSkips)]
	if skipped > 0 {
		lines = append(lines, fmt.Sprintf("passed over %s:", term.Count(skipped, "bad record")))
	}
	for _, record := range shown {
		lines = append(lines, indent+term.Safe(record))
	}
	if skipped > len(shown) {
		lines = append(lines, fmt.Sprintf("%sand more; --json lists up to %d", indent, plan.MaxListedSkips))
	}
	return lines
}

// Findings returns lines that point out a job's skew and name its heaviest keys.
func Findings(info tracker.JobInfo) (lines []string) {
	// A task that ran again counts by its last success.
	winners := make([]map[int]tracker.AttemptInfo, len(info.Stages))
	for i := range winners {
		winners[i] = map[int]tracker.AttemptInfo{}
	}
	for _, attempt := range info.Attempts {
		if attempt.State == tracker.AttemptSucceeded && attempt.Task != tracker.SamplerIndex {
			winners[attempt.Stage][attempt.Task] = attempt
		}
	}
	for i, stage := range info.Stages {
		if line := skew(slices.Collect(maps.Values(winners[i]))); line != "" {
			lines = append(lines, line)
		}
		if len(stage.Heaviest) > 0 {
			lines = append(lines, fmt.Sprintf("heaviest keys in %s:", stageName(info.Stages, i)))
			lines = append(lines, heavyLines(stage.Heaviest)...)
		}
	}
	return lines
}

func heavyLines(keys []plan.HeavyKey) []string {
	var rows [][]string
	for _, key := range keys {
		rows = append(rows, []string{strconv.Quote(key.Key), term.Count(int(key.Records), "record")})
	}
	return strings.Split(strings.TrimSuffix(term.Table(indent, rows), "\n"), "\n")
}

// skew describes the task that held its stage up, if one did. A map's size says
// little, since the last of a file takes what is left.
func skew(tasks []tracker.AttemptInfo) string {
	if len(tasks) < 2 {
		return ""
	}
	largest, usualBytes := outlier(tasks, func(a tracker.AttemptInfo) int64 { return a.Bytes })
	if largest.Kind == "reduce" && standsOut(largest.Bytes, usualBytes, minSkewBytes) {
		return fmt.Sprintf("skew: %s read %v in %v; the others' median is %v",
			TaskName(largest), term.Size(largest.Bytes), Took(largest.Start, largest.End), term.Size(usualBytes))
	}
	slowest, usualTime := outlier(tasks, func(a tracker.AttemptInfo) int64 { return int64(a.End - a.Start) })
	if standsOut(int64(slowest.End-slowest.Start), usualTime, int64(minSkewTime)) {
		return fmt.Sprintf("skew: %s took %v for %v on node %s; the others' median is %v",
			TaskName(slowest), Took(slowest.Start, slowest.End), term.Size(slowest.Bytes), term.Safe(slowest.Node), rounded(time.Duration(usualTime)))
	}
	return ""
}

// outlier returns the task with the most of something, and the median of the others.
func outlier(tasks []tracker.AttemptInfo, measure func(tracker.AttemptInfo) int64) (most tracker.AttemptInfo, median int64) {
	slices.SortFunc(tasks, func(a, b tracker.AttemptInfo) int {
		return cmp.Or(cmp.Compare(measure(a), measure(b)), cmp.Compare(a.ID, b.ID))
	})
	return tasks[len(tasks)-1], measure(tasks[(len(tasks)-1)/2])
}

func standsOut(most, usual, enough int64) bool {
	return most >= skewFactor*usual && most-usual >= enough
}
