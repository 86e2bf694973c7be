package runner

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/term"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const (
	// An attempt's log keeps its start and its end.
	logHead = 1 << 20
	logTail = 64 << 10
	// quotedLog is how much of its end goes with an error, unless the process
	// crashed: Go then prints the cause first.
	quotedLog = 2 << 10
	// The oldest logs of a node go when all exceed either of these.
	keptLogBytes = 512 << 20
	keptLogs     = 20_000
)

// logs keeps what attempts print, in a file for each that prints anything.
type logs struct {
	dir string

	mu       sync.Mutex
	finished []fs.FileInfo // oldest first
	bytes    int64
}

func openLogs(dir string) (*logs, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	l := &logs{dir: dir}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			l.finished, l.bytes = append(l.finished, info), l.bytes+info.Size()
		}
	}
	slices.SortFunc(l.finished, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return l, err
}

func (l *logs) path(name api.LogName) string {
	return filepath.Join(l.dir, fmt.Sprintf("%s-%d", filepath.Base(name.Job), name.Attempt))
}

func (l *logs) list(_ context.Context, job string) (attempts []tracker.AttemptID, err error) {
	entries, err := os.ReadDir(l.dir)
	for _, entry := range entries {
		number, ofJob := strings.CutPrefix(entry.Name(), job+"-")
		if id, err := strconv.ParseUint(number, 10, 64); ofJob && err == nil {
			attempts = append(attempts, tracker.AttemptID(id))
		}
	}
	return attempts, err
}

func (l *logs) read(_ context.Context, name api.LogName) ([]byte, error) {
	return os.ReadFile(l.path(name))
}

func (l *logs) add(info fs.FileInfo) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.finished, l.bytes = append(l.finished, info), l.bytes+info.Size()
	for ; l.bytes > keptLogBytes || len(l.finished) > keptLogs; l.finished = l.finished[1:] {
		l.bytes -= l.finished[0].Size()
		_ = os.Remove(filepath.Join(l.dir, l.finished[0].Name())) // the next start counts it again
	}
}

func (l *logs) open(name api.LogName) *attemptLog { return &attemptLog{logs: l, path: l.path(name)} }

// attemptLog never fails: a job should not, for want of room for its log.
type attemptLog struct {
	logs    *logs
	path    string
	file    *os.File
	printed int64
	tail    []byte
}

func (a *attemptLog) Write(p []byte) (int, error) {
	if a.printed == 0 && len(p) > 0 {
		a.file, _ = os.Create(a.path)
	}
	if room := logHead - a.printed; room > 0 && len(p) > 0 {
		_, _ = a.file.Write(p[:min(room, int64(len(p)))])
	}
	a.printed += int64(len(p))
	if a.tail = append(a.tail, p...); len(a.tail) > 2*logTail {
		a.tail = a.tail[:copy(a.tail, lastBytes(a.tail, logTail))]
	}
	return len(p), nil
}

func lastBytes(data []byte, n int) []byte { return data[max(0, len(data)-n):] }

// Finish implements executor.Log.
func (a *attemptLog) Finish() string {
	if a.file != nil {
		defer a.file.Close()
		rest := max(0, a.printed-logHead)
		if rest > logTail {
			fmt.Fprintf(a.file, "\n[%v of the log left out]\n", term.Size(rest-logTail))
		}
		_, _ = a.file.Write(lastBytes(a.tail, int(min(rest, logTail))))
		if info, err := a.file.Stat(); err == nil {
			a.logs.add(info)
		}
	}
	for _, crash := range []string{"fatal error: ", "panic: "} {
		if at := bytes.LastIndex(a.tail, []byte(crash)); at == 0 || at > 0 && a.tail[at-1] == '\n' {
			return string(a.tail[at:min(len(a.tail), at+quotedLog)])
		}
	}
	return string(lastBytes(a.tail, quotedLog))
}
