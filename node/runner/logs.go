package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const (
	// An attempt's log keeps its start and its end.
	logHead = 1 << 20
	logTail = 64 << 10
	// quotedLog is how much of its end goes with an error, unless the process
	// crashed: Go then prints the cause first.
	quotedLog = 2 << 10
	// The oldest logs and profiles of a node go when all exceed either of these.
	keptLogBytes = 512 << 20
	keptLogs     = 20_000

	profileSuffix = ".pprof"
)

// logs keeps what attempts print, in a file for each that prints anything,
// and their profiles.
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

func (l *logs) register(mux *http.ServeMux) {
	api.LogSizes.Handle(mux, l.sizes)
	api.ReadLogRange.Handle(mux, l.read)
	api.ReadProfile.Handle(mux, l.readProfile)
}

func (l *logs) sizes(_ context.Context, job string) (map[tracker.AttemptID]int64, error) {
	sizes := map[tracker.AttemptID]int64{}
	entries, err := os.ReadDir(l.dir)
	for _, entry := range entries {
		number, ofJob := strings.CutPrefix(entry.Name(), job+"-")
		id, notLog := strconv.ParseUint(number, 10, 64)
		if !ofJob || notLog != nil {
			continue
		}
		if info, err := entry.Info(); err == nil {
			sizes[tracker.AttemptID(id)] = info.Size()
		}
	}
	return sizes, err
}

func (l *logs) read(_ context.Context, want api.LogRange) (piece api.LogPiece, err error) {
	file, err := os.Open(l.path(want.LogName))
	if err != nil {
		return piece, unlessAbsent(err)
	}
	defer file.Close()
	if piece.Size, err = file.Seek(0, io.SeekEnd); err != nil {
		return piece, err
	}
	if piece.Offset = min(want.Offset, piece.Size); want.Offset < 0 {
		piece.Offset = max(piece.Size+want.Offset, 0)
	}
	piece.Text = make([]byte, max(min(want.Length, piece.Size-piece.Offset), 0))
	_, err = file.ReadAt(piece.Text, piece.Offset)
	return piece, err
}

func (l *logs) readProfile(_ context.Context, name api.LogName) ([]byte, error) {
	profile, err := os.ReadFile(l.path(name) + profileSuffix)
	return profile, unlessAbsent(err)
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// keepProfile keeps all of a profile or none: a job should not fail for want of room for it.
func (l *logs) keepProfile(name api.LogName, profile []byte) {
	path := l.path(name) + profileSuffix
	if os.WriteFile(path, profile, 0o600) != nil {
		_ = os.Remove(path)
	} else if info, err := os.Stat(path); err == nil {
		l.add(info)
	}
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
	quoted := lastBytes(a.tail, quotedLog)
	if _, whole, _ := bytes.Cut(quoted, []byte("\n")); a.printed > quotedLog && len(whole) > 0 {
		quoted = whole // the first line was cut
	}
	return string(quoted)
}
