package jobcli

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const (
	// A job with more stages than this shows only as many, of those under way.
	maxGauges = 8
	// A mesh answers a watcher a few times a second, unless it has no leader.
	silenceLimit = 3 * time.Second
	silenceText  = "waiting: the mesh does not answer; it may be choosing a leader, or have lost its majority"
	// A stage that has read all of its input has yet to write its output.
	almostDone = 0.99
	// A mistake in a job fails every task alike, and would bury the error that explains it.
	maxRetriesTold = 3
)

// Progress takes the state of a running job, a few times a second.
func (c *Console) Progress(info tracker.JobInfo) {
	if c.Narrator != nil {
		c.Narrator.Progress(info)
		return
	}
	now := time.Now()
	c.progress.observe(now, info)
	c.tellEvents(info)
	if c.expectNews(); c.screen != nil {
		c.screen.Show(c.progress.frame)
		return
	}
	due := c.pacer.Due(now)
	if line := c.progress.line(); due && line != "" && info.Waiting == "" {
		fmt.Fprintln(c.Stderr, line)
	}
	if info.Waiting != "" && info.Waiting != c.lastWaiting {
		fmt.Fprintln(c.Stderr, "waiting:", term.Safe(info.Waiting))
	}
	c.lastWaiting = info.Waiting
}

// expectNews tells the user if Progress is not called again soon.
func (c *Console) expectNews() {
	if c.silence != nil {
		c.silence.Reset(silenceLimit)
	} else if c.onMesh {
		c.silence = time.AfterFunc(silenceLimit, func() {
			if !c.progress.markSilent() || c.screen == nil {
				fmt.Fprintln(c.Stderr, silenceText)
			}
		})
	}
}

func (c *Console) tellEvents(info tracker.JobInfo) {
	if info.ID != c.lastJob {
		c.lastJob, c.lastEvent, c.retries = info.ID, 0, 0
	}
	for _, event := range info.Events {
		// A job that has failed is about to say the same at length.
		repeats := event.Kind == tracker.EventRetry && info.State == tracker.Failed
		if event.Number <= c.lastEvent || repeats {
			continue
		}
		if c.lastEvent = event.Number; event.Kind == tracker.EventRetry {
			if c.retries++; c.retries > maxRetriesTold+1 {
				continue
			} else if c.retries > maxRetriesTold {
				event.Text = "more tasks have failed and will be tried again"
			}
		}
		fmt.Fprintln(c.Stderr, EventLine(event))
	}
}

// EventLine returns an event with its time of day.
func EventLine(event tracker.Event) string {
	return event.Time.Time().Format(time.TimeOnly) + " " + term.Safe(event.Text)
}

// progress is the last that was heard of a job, and the rates of its stages.
type progress struct {
	mu     sync.Mutex
	info   tracker.JobInfo
	meters []term.Meter
	silent bool
}

func (p *progress) observe(now time.Time, info tracker.JobInfo) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if info.ID != p.info.ID {
		p.meters = make([]term.Meter, len(info.Stages))
	}
	p.info, p.silent = info, false
	for i, stage := range info.Stages {
		if stage.Running == 0 && stage.Read == 0 {
			p.meters[i] = term.Meter{} // waiting to start is no part of a rate
		}
		p.meters[i].Observe(now, stage.Read)
	}
}

// markSilent reports whether there is a frame to say so in.
func (p *progress) markSilent() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.silent = true
	return p.info.ID != ""
}

func (p *progress) frame() (frame term.Frame) {
	p.mu.Lock()
	defer p.mu.Unlock()
	stages, running, finished := p.info.Stages, 0, 0
	for i, stage := range stages {
		if running += stage.Running; isDone(stage) {
			finished++
		}
		if len(stages) <= maxGauges || isUnderWay(stage) && len(frame.Gauges) < maxGauges {
			frame.Gauges = append(frame.Gauges, p.gauge(i))
		}
	}
	frame.Remark = fmt.Sprintf("%s so far, %s running", term.Clock(max(time.Since(p.info.Submitted.Time()), 0)), term.Count(running, "task"))
	if len(stages) > maxGauges {
		frame.Remark += fmt.Sprintf(", %d of %d stages done", finished, len(stages))
	}
	if p.silent {
		frame.Warning = silenceText
	} else if p.info.Waiting != "" {
		frame.Warning = "waiting: " + p.info.Waiting
	}
	return frame
}

// line describes the stages that are under way.
func (p *progress) line() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var gauges []string
	for i, stage := range p.info.Stages {
		if isUnderWay(stage) && len(gauges) < maxGauges {
			gauges = append(gauges, p.gauge(i).String())
		}
	}
	return strings.Join(gauges, "; ")
}

func isDone(stage tracker.StageInfo) bool { return stage.Tasks > 0 && stage.Done == stage.Tasks }

func isUnderWay(stage tracker.StageInfo) bool { return stage.Running+stage.Done > 0 && !isDone(stage) }

func (p *progress) gauge(number int) term.Gauge {
	stage := p.info.Stages[number]
	gauge := term.Gauge{Label: stageName(p.info.Stages, number)}
	if stage.Tasks == 0 {
		return gauge
	}
	tasks := fmt.Sprintf("%d/%d tasks", stage.Done, stage.Tasks)
	if isDone(stage) {
		took := max(Took(stage.Start, stage.End), time.Millisecond)
		rate := fmt.Sprintf("%v/s", term.Size(float64(stage.Bytes)/took.Seconds()))
		gauge.Done, gauge.Notes = 1, []string{tasks, rate, "took " + took.String()}
		return gauge
	}
	if gauge.Done = float64(stage.Done) / float64(stage.Tasks); stage.Bytes > 0 {
		gauge.Done = min(float64(stage.Read)/float64(stage.Bytes), almostDone)
	}
	var rate, left string
	if !p.silent {
		rate, left = p.meters[number].Notes(stage.Bytes)
	}
	gauge.Notes = []string{tasks, rate, left}
	return gauge
}
