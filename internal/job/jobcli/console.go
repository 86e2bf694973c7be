package jobcli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/job/inputs"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// muchForOneReducer is the input from which a lone reducer is worth a warning.
const muchForOneReducer = 256 << 20

// Console tells the user about one job. One that is not from NewConsole shows
// progress as plain lines.
type Console struct {
	Stdout, Stderr io.Writer
	// JSON puts the closing report on Stdout.
	JSON bool
	// Narrator, if not nil, speaks in the Console's place.
	Narrator Narrator

	onMesh bool
	// screen is nil unless progress is live.
	screen   *term.Screen
	progress progress
	logs     shownLogs

	pacer term.Pacer
	// silence fires when a mesh has not answered for a while.
	silence     *time.Timer
	lastJob     string
	lastEvent   uint64
	lastWaiting string
	retries     int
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

// Close ends the showing of progress. The Console may still print.
func (c *Console) Close() {
	if c.screen != nil {
		c.screen.Clear()
	}
	if c.silence != nil {
		c.silence.Stop()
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

// PrintJSON writes one JSON value.
func PrintJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Preparing shows a terminal what takes the time until Announce, if it is long:
// the first build of a Go job compiles all that the job imports.
func (c *Console) Preparing(program string) {
	if c.screen == nil || c.Narrator != nil {
		return
	}
	since := time.Now()
	c.screen.Show(func() term.Frame {
		if time.Since(since) < time.Second {
			return term.Frame{}
		}
		return term.Frame{Remark: fmt.Sprintf("preparing %s and finding its input, %v", program, time.Since(since).Truncate(time.Second))}
	})
}

// Announce says where a job runs and what it reads.
func (c *Console) Announce(job tracker.Outline, where string) {
	if c.screen != nil {
		c.screen.Clear()
	}
	if c.Narrator != nil {
		c.Narrator.Announce(job, where)
		return
	}
	fmt.Fprintf(c.Stderr, "%s runs %s and reads %s, %v\n", term.Safe(job.Name), where, term.Count(job.Files, "file"), term.Size(job.Bytes))
	if job.PassedOver != "" {
		fmt.Fprintln(c.Stderr, inputs.PassedOver(job.PassedOver))
	}
	if job.OneReducer && job.Bytes >= muchForOneReducer {
		fmt.Fprintln(c.Stderr, "one reducer gets every record; if keys can be reduced apart, more are faster (--reducers)")
	}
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

// Transfer returns the display of the job's input or result on its way.
func (c *Console) Transfer(label string) *term.Transfer {
	if c.Narrator != nil {
		return term.NewTransfer(io.Discard, label)
	}
	return term.NewTransfer(c.Stderr, label)
}

// Submitted is Attach for a job that a mesh has just taken.
func (c *Console) Submitted(id string) {
	if c.Narrator == nil {
		fmt.Fprintln(c.Stderr, "submitted job", id)
	}
	c.Attach()
}

// Attach begins the watch of a job that a mesh will keep, so that "mrnode job" can look into it.
func (c *Console) Attach() {
	if c.onMesh = true; c.Narrator == nil {
		c.expectNews()
	}
}

// Unreached names the nodes, if any, that could not be asked for something.
func (c *Console) Unreached(what string, nodes []string) {
	if len(nodes) > 0 {
		fmt.Fprintf(c.Stderr, "the %s on these nodes are out of reach: %s\n", what, term.Safe(strings.Join(nodes, ", ")))
	}
}

// Conclude reports on a job that has ended, and returns an error unless it succeeded.
func (c *Console) Conclude(info tracker.JobInfo) error {
	c.Close()
	var printErr error
	if c.JSON {
		printErr = PrintJSON(c.Stdout, info)
	}
	if c.Narrator != nil {
		c.Narrator.Conclude(info)
	} else {
		c.tellEvents(info)
	}
	if info.State != tracker.Succeeded {
		return c.Failure(info)
	}
	if c.Narrator == nil {
		fmt.Fprint(c.Stderr, summary(info))
	}
	return printErr
}

// Failure returns the error of a job that has not succeeded.
func (c *Console) Failure(info tracker.JobInfo) error {
	if info.State == tracker.Cancelled {
		return fmt.Errorf("job %s was cancelled: %s", info.ID, info.Error)
	}
	var hints string
	if c.onMesh {
		hints = Hints(info)
	}
	return fmt.Errorf("job %s failed: %s%s", info.ID, c.logs.abridge(info.Error), hints)
}

// Hints returns the commands that look further into a failed job on a mesh, each on a new line.
func Hints(info tracker.JobInfo) string {
	if !info.Replayable {
		return ""
	}
	return fmt.Sprintf("\nto read the tasks' logs:   mrnode job logs --failed %[1]s\nto run the task here:      mrnode job replay %[1]s", info.ID)
}

// Took returns the time between two moments, rounded for reading.
func Took(from, to tracker.Time) time.Duration { return rounded(time.Duration(to - from)) }

func rounded(took time.Duration) time.Duration {
	switch {
	case took > time.Minute:
		return took.Round(time.Second)
	case took > 10*time.Second:
		return took.Round(100 * time.Millisecond)
	case took > time.Second:
		return took.Round(10 * time.Millisecond)
	}
	return took.Round(time.Millisecond)
}

// TaskName names an attempt's task by its kind, stage and number.
func TaskName(a tracker.AttemptInfo) string {
	if a.Task == tracker.SamplerIndex {
		return fmt.Sprintf("%s %d", a.Kind, a.Stage)
	}
	return fmt.Sprintf("%s %d.%d", a.Kind, a.Stage, a.Task)
}

// stageName leaves the number out where the kind is enough.
func stageName(stages []tracker.StageInfo, number int) string {
	if len(stages) == 1 || len(stages) == 2 && stages[0].Kind != stages[1].Kind {
		return stages[number].Kind
	}
	return fmt.Sprintf("%s %d", stages[number].Kind, number)
}
