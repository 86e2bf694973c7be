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
	// OnMesh says that a mesh will keep the job, so that "mrnode job" can look into it.
	OnMesh bool
	// Narrator, if not nil, speaks in the Console's place.
	Narrator Narrator

	screen   *term.Screen
	lastLine string
	lastAt   time.Time
}

// Narrator tells of a job in words of its own. A short job ends without any Progress.
type Narrator interface {
	Announce(job tracker.Outline, where string)
	Progress(tracker.JobInfo)
	Conclude(tracker.JobInfo)
}

// NewConsole returns a Console that shows live progress if stderr is a terminal.
// All that is printed until it is closed must go through its Stdout and Stderr.
func NewConsole(stdout, stderr io.Writer, asJSON bool) *Console {
	c := &Console{Stdout: stdout, Stderr: stderr, JSON: asJSON}
	if screen := term.NewScreen(stderr); screen.Live() {
		c.screen, c.Stderr, c.Stdout = screen, screen, resultWriter{stdout, screen}
	}
	return c
}

// Close takes the live progress away.
func (c *Console) Close() {
	if c.screen != nil {
		c.screen.Clear()
	}
}

// resultWriter ends live progress, since stdout may lead to the same terminal.
type resultWriter struct {
	out    io.Writer
	screen *term.Screen
}

func (w resultWriter) Write(p []byte) (int, error) {
	w.screen.Clear()
	return w.out.Write(p)
}

// ReadFrom lets the kernel copy from file to file.
func (w resultWriter) ReadFrom(r io.Reader) (int64, error) {
	w.screen.Clear()
	return io.Copy(w.out, r)
}

// Submitted says that a mesh has taken the job, and will keep it.
func (c *Console) Submitted(id string) {
	if c.OnMesh = true; c.Narrator == nil {
		fmt.Fprintln(c.Stderr, "submitted job", id)
	}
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
	if c.Narrator != nil {
		c.Narrator.Announce(job, where)
		return
	}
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
	if c.Narrator != nil {
		c.Narrator.Progress(info)
		return
	}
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
	if c.Narrator != nil {
		c.Narrator.Conclude(info)
	}
	switch info.State {
	case tracker.Succeeded:
		if c.Narrator != nil {
			return printErr
		}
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

// TaskName names an attempt's task by its kind, stage and number.
func TaskName(a tracker.AttemptInfo) string {
	if a.Task == tracker.SamplerIndex {
		return fmt.Sprintf("%s %d", a.Kind, a.Stage)
	}
	return fmt.Sprintf("%s %d.%d", a.Kind, a.Stage, a.Task)
}
