package hadoop

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/streaming"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const (
	jobLogger    = "mapreduce.Job"
	streamLogger = "streaming.StreamJob"
)

// jobLog tells of a job in the lines that Hadoop's client logs, which programs
// such as mrjob parse. It is a jobcli.Narrator.
type jobLog struct {
	w io.Writer
	// id follows "job_", "application_" and "attempt_".
	id      string
	output  string
	mapOnly bool

	ownID    string
	progress string
	told     map[tracker.AttemptID]bool
	quoted   map[string]bool
	waiting  string
	// failed says that the job ran, did not succeed, and that the log says why.
	failed bool
}

func newJobLog(w io.Writer) *jobLog {
	return &jobLog{w: w, id: fmt.Sprintf("%d_0001", time.Now().UnixMilli()), told: map[tracker.AttemptID]bool{}, quoted: map[string]bool{}}
}

func (l *jobLog) print(level, logger, message string) {
	fmt.Fprintf(l.w, "%s %s %s: %s\n", time.Now().Format("2006-01-02 15:04:05,000"), level, logger, term.SafeLines(message))
}

func (l *jobLog) infof(format string, args ...any) {
	l.print("INFO", jobLogger, fmt.Sprintf(format, args...))
}

func (l *jobLog) warn(message string) { l.print("WARN", streamLogger, message) }

func (l *jobLog) Announce(job tracker.Outline, where string) {
	l.print("INFO", streamLogger, fmt.Sprintf("mrnode runs %s %s", term.Safe(job.Name), where))
	l.print("INFO", "impl.YarnClientImpl", "Submitted application application_"+l.id)
	l.infof("Running job: job_%s", l.id)
	l.showProgress(0, 0)
}

func (l *jobLog) Progress(info tracker.JobInfo) {
	if l.ownID != info.ID {
		l.ownID = info.ID
		l.infof("In mrnode this is job %s", info.ID)
	}
	if info.Waiting != l.waiting && info.Waiting != "" {
		l.infof("Waiting: %s", info.Waiting)
	}
	l.waiting = info.Waiting
	l.showFailures(info.Attempts)
	percent := map[string]int{}
	for _, stage := range info.Stages {
		if percent[stage.Kind] = 100 * stage.Done / max(1, stage.Tasks); stage.Bytes > 0 {
			// A task that has read all of its input has yet to end.
			percent[stage.Kind] = max(percent[stage.Kind], int(99*float64(min(stage.Read, stage.Bytes))/float64(stage.Bytes)))
		}
		if info.State == tracker.Succeeded {
			percent[stage.Kind] = 100
		}
	}
	l.showProgress(percent["map"], percent["reduce"])
}

func (l *jobLog) showProgress(mapped, reduced int) {
	if line := fmt.Sprintf(" map %d%% reduce %d%%", mapped, reduced); line != l.progress {
		l.progress = line
		l.infof("%s", line)
	}
}

func (l *jobLog) showFailures(attempts []tracker.AttemptInfo) {
	for _, attempt := range attempts {
		kind := "m"
		if attempt.Kind == "reduce" {
			kind = "r"
		}
		if attempt.State == tracker.AttemptFailed && !l.told[attempt.ID] {
			l.told[attempt.ID] = true
			l.infof("Task Id : attempt_%s_%s_%06d_%d, Status : FAILED\nError: %s", l.id, kind, attempt.Task, attempt.ID, l.once(attempt.Error))
		}
	}
}

// once returns only the first line of an error whose other lines the log has already.
func (l *jobLog) once(message string) string {
	first, details, _ := strings.Cut(message, "\n")
	if l.quoted[details] {
		return first
	}
	l.quoted[details] = true
	return message
}

func (l *jobLog) Conclude(info tracker.JobInfo) {
	l.Progress(info)
	switch l.failed = info.State != tracker.Succeeded; info.State {
	case tracker.Succeeded:
		l.infof("Job job_%s completed successfully", l.id)
	case tracker.Cancelled:
		l.infof("Job job_%s failed with state KILLED due to: %s", l.id, info.Error)
	default:
		l.infof("Job job_%s failed with state FAILED due to: %s", l.id, l.once(info.Error))
	}
	l.infof("%s", l.counters(info))
	if !l.failed {
		l.print("INFO", streamLogger, "Output directory: "+l.output)
	}
}

const (
	jobGroup       = "Job Counters "
	frameworkGroup = "Map-Reduce Framework"
)

// builtinCounters gives Hadoop's group and name to those of mrnode's counters that mean the same.
var builtinCounters = []struct {
	own, group, name string
	needsReduce      bool
}{
	{plan.MapInputRecords, frameworkGroup, "Map input records", false},
	{plan.MapOutputRecords, frameworkGroup, "Map output records", false},
	{plan.ReduceInputGroups, frameworkGroup, "Reduce input groups", true},
	{plan.ShuffleBytes, frameworkGroup, "Reduce shuffle bytes", true},
	{plan.ReduceOutputRecords, frameworkGroup, "Reduce output records", true},
	{plan.MapInputBytes, "File Input Format Counters ", "Bytes Read", false},
	{plan.OutputBytes, "File Output Format Counters ", "Bytes Written", false},
}

// counterTable keeps groups, and the counters in each, in the order of their first use.
type counterTable struct {
	groups []string
	lines  map[string][]string
	count  int
}

func (t *counterTable) add(group, name string, value int64) {
	if t.lines[group] == nil {
		t.groups = append(t.groups, group)
	}
	t.lines[group] = append(t.lines[group], fmt.Sprintf("\n\t\t%s=%d", term.Safe(name), value))
	t.count++
}

func (l *jobLog) counters(info tracker.JobInfo) string {
	table := counterTable{lines: map[string][]string{}}
	tasks := countAttempts(info.Attempts)
	for _, name := range slices.Sorted(maps.Keys(tasks)) {
		table.add(jobGroup, name, tasks[name])
	}
	for _, c := range builtinCounters {
		if !c.needsReduce || !l.mapOnly {
			table.add(c.group, c.name, info.Counters[c.own])
		}
	}
	for _, counter := range slices.Sorted(maps.Keys(info.Counters)) {
		if group, name, ok := strings.Cut(counter, streaming.CounterSeparator); ok {
			table.add(cmp.Or(group, "(no group)"), name, info.Counters[counter])
		}
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Counters: %d", table.count)
	for _, group := range table.groups {
		text.WriteString("\n\t" + term.Safe(group) + strings.Join(table.lines[group], ""))
	}
	return text.String()
}

func countAttempts(attempts []tracker.AttemptInfo) map[string]int64 {
	counts := map[string]int64{}
	for _, attempt := range attempts {
		if attempt.Kind != "map" && attempt.Kind != "reduce" {
			continue
		}
		tasks := " " + attempt.Kind + " tasks"
		counts["Launched"+tasks]++
		switch attempt.State {
		case tracker.AttemptFailed:
			counts["Failed"+tasks]++
		case tracker.AttemptKilled, tracker.AttemptLost:
			counts["Killed"+tasks]++
		}
		if attempt.Local && attempt.Kind == "map" {
			counts["Data-local map tasks"]++
		}
	}
	return counts
}
