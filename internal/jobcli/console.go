package jobcli

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/term"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const (
	// progressEvery spaces the lines of a long job's progress.
	progressEvery = 2 * time.Second
	shownSkips    = 20
)

// Console tells the user about one job.
type Console struct {
	Stdout, Stderr io.Writer
	// JSON puts the closing report on Stdout.
	JSON bool

	lastLine string
	lastAt   time.Time
}

// PrintJSON writes one JSON value.
func PrintJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Announce says where a job runs and what it reads.
func (c *Console) Announce(job tracker.Outline, where string) {
	c.lastAt = time.Now()
	fmt.Fprintf(c.Stderr, "%s runs %s and reads %s, %v\n", term.Safe(job.Name), where, term.Count(job.Files, "file"), term.Size(job.Bytes))
}

// ShowPlan prints what a job would do.
func (c *Console) ShowPlan(job tracker.Outline) error {
	if c.JSON {
		return PrintJSON(c.Stdout, job)
	}
	for i, stage := range job.Stages {
		var after string
		if len(stage.Inputs) > 0 {
			after = fmt.Sprint(" of ", stage.Inputs)
		}
		if _, err := fmt.Fprintf(c.Stdout, "stage %d, %s%s: %s\n", i, stage.Kind, after, term.Safe(stage.Steps)); err != nil {
			return err
		}
	}
	return nil
}

// Progress prints a line now and then, when there is news.
func (c *Console) Progress(info tracker.JobInfo) {
	var stages []string
	for _, stage := range info.Stages {
		if stage.Tasks > 0 && (stage.Done < stage.Tasks || len(info.Stages) <= 2) {
			stages = append(stages, fmt.Sprintf("%s %d/%d", stage.Kind, stage.Done, stage.Tasks))
		}
	}
	if info.Waiting != "" {
		stages = append(stages, "waiting: "+term.Safe(info.Waiting))
	}
	if line := strings.Join(stages, ", "); line != "" && line != c.lastLine && time.Since(c.lastAt) >= progressEvery {
		c.lastLine, c.lastAt = line, time.Now()
		fmt.Fprintln(c.Stderr, line)
	}
}

// Conclude reports on a job that has ended, and returns an error unless it succeeded.
func (c *Console) Conclude(info tracker.JobInfo) error {
	var printErr error
	if c.JSON {
		printErr = PrintJSON(c.Stdout, info)
	}
	switch info.State {
	case tracker.Succeeded:
		fmt.Fprintf(c.Stderr, "%s succeeded in %v: %s read, %v written%s\n", term.Safe(info.Name), Took(info.Submitted, info.Ended),
			term.Count(int(info.Counters[plan.MapInputRecords]), "record"), term.Size(info.Counters[plan.OutputBytes]), ownCounters(info))
		c.listSkipped(info)
		return printErr
	case tracker.Cancelled:
		return fmt.Errorf("job %s was cancelled: %s", info.ID, info.Error)
	}
	return fmt.Errorf("job %s failed: %s", info.ID, info.Error)
}

func (c *Console) listSkipped(info tracker.JobInfo) {
	skipped, shown := int(info.Counters[plan.SkippedRecords]), info.Skipped[:min(len(info.Skipped), shownSkips)]
	if skipped > 0 {
		fmt.Fprintf(c.Stderr, "passed over %s:\n", term.Count(skipped, "bad record"))
	}
	for _, record := range shown {
		fmt.Fprintf(c.Stderr, "  %s\n", term.Safe(record))
	}
	if skipped > len(shown) {
		fmt.Fprintf(c.Stderr, "  and more; --json lists up to %d\n", plan.MaxListedSkips)
	}
}

// Took returns the time between two moments, rounded for reading.
func Took(from, to tracker.Time) time.Duration {
	took := time.Duration(to - from)
	if took > 10*time.Second {
		return took.Round(100 * time.Millisecond)
	}
	return took.Round(time.Millisecond)
}

func ownCounters(info tracker.JobInfo) string {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(info.Counters)) {
		if !plan.IsBuiltinCounter(name) {
			fmt.Fprintf(&lines, "\n  %s: %s", term.Safe(name), humanize.Comma(info.Counters[name]))
		}
	}
	return lines.String()
}
