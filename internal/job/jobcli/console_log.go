package jobcli

import (
	"bytes"
	"io"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const (
	// maxLogLine is how much of a line is held back for its end.
	maxLogLine = 64 << 10
	// maxRemembered bounds the lines that a retry is kept from repeating.
	maxRemembered = 100_000
	// inSight is about how much of the tasks' logs is still in the user's window.
	inSight = 4 << 10
)

// TaskLog shows what one attempt prints as it happens: in whole lines, so that
// those of several attempts do not mix, and as text.
type TaskLog struct {
	out  io.Writer
	line []byte
}

// NewTaskLog returns a TaskLog that writes to out.
func NewTaskLog(out io.Writer) *TaskLog { return &TaskLog{out: out} }

func (l *TaskLog) Write(p []byte) (int, error) {
	end := bytes.LastIndexByte(p, '\n') + 1
	var err error
	if end > 0 {
		err = l.show(p[:end])
	}
	if l.line = append(l.line, p[end:]...); len(l.line) > maxLogLine {
		l.Finish()
	}
	return len(p), err
}

// show prints what was held back, and the lines that complete it.
func (l *TaskLog) show(lines []byte) error {
	text := bytes.ReplaceAll(append(l.line, lines...), []byte("\r\n"), []byte("\n"))
	l.line = l.line[:0]
	_, err := io.WriteString(l.out, term.SafeLines(string(text)))
	return err
}

// Finish ends the last line. The user has seen it all, so it returns nothing
// to quote beside an error.
func (l *TaskLog) Finish() (tail string) {
	if len(l.line) > 0 {
		_ = l.show([]byte("\n")) // a log that fails must not fail the job
	}
	return ""
}

// TaskLog returns the log of an attempt that runs on this machine. It leaves out
// the lines that another attempt at the same task has shown.
func (c *Console) TaskLog(a *tracker.Assignment) *TaskLog {
	return NewTaskLog(attemptLines{c, a})
}

// attemptLines is a writer of whole lines.
type attemptLines struct {
	console    *Console
	assignment *tracker.Assignment
}

func (w attemptLines) Write(lines []byte) (int, error) {
	_, err := w.console.Stderr.Write(w.console.logs.news(w.assignment, lines))
	return len(lines), err
}

// shownLogs is what a Console has shown of its tasks' logs.
type shownLogs struct {
	mu     sync.Mutex
	by     map[taskLine]tracker.AttemptID
	recent []byte
}

type taskLine struct {
	stage, task int
	hash        uint64
}

func (s *shownLogs) news(a *tracker.Assignment, lines []byte) (news []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.by == nil || len(s.by) > maxRemembered {
		s.by = map[taskLine]tracker.AttemptID{}
	}
	for line := range bytes.Lines(lines) {
		key := taskLine{a.Task.Stage, a.Task.Index, xxh3.Hash(line)}
		if by, shown := s.by[key]; !shown || by == a.Attempt {
			s.by[key], news = a.Attempt, append(news, line...)
		}
	}
	s.recent = append(s.recent, news...)
	s.recent = s.recent[max(0, len(s.recent)-inSight):]
	return news
}

// abridge takes out of a job's error the quote of a log that is still in sight.
func (s *shownLogs) abridge(message string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	before, quote, found := strings.Cut(message, plan.StderrQuote+"\n")
	if found && bytes.Contains(s.recent, []byte(term.SafeLines(quote))) {
		return before + plan.StderrQuote + " see above"
	}
	return message
}
