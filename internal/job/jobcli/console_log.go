package jobcli

import (
	"bytes"
	"io"

	"github.com/mrmesh/mrnode/internal/base/term"
)

// maxLogLine is how much of a line is held back for its end.
const maxLogLine = 64 << 10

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
