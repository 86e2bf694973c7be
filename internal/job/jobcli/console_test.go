package jobcli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

func TestSkewIsPointedOutOnlyWhereItMatters(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		kind           string
		bytes, seconds []int64
		want           string
	}{
		{"reduce", []int64{30 * mib, 900 * mib, 32 * mib, 0}, []int64{1, 20, 1, 1}, "skew: reduce 0.1 read 900 MiB in 20s; the others' median is 30 MiB"},
		{"map", []int64{mib, mib, mib}, []int64{2, 2, 9}, "skew: map 0.2 took 9s for 1.0 MiB on node a; the others' median is 2s"},
		{"reduce", []int64{30 * mib, 50 * mib}, []int64{10, 16}, ""},
		{"reduce", []int64{10, 9000}, []int64{0, 1}, ""},
		{"reduce", []int64{900 * mib}, []int64{20}, ""},
		{"map", []int64{64 * mib, mib}, []int64{1, 0}, ""},
	} {
		// An attempt that was lost says nothing of its task.
		info := tracker.JobInfo{Stages: []tracker.StageInfo{{Kind: c.kind}}, Attempts: []tracker.AttemptInfo{{Task: 9, State: tracker.AttemptLost, End: 1e12}}}
		for i, bytes := range c.bytes {
			info.Attempts = append(info.Attempts, tracker.AttemptInfo{
				Kind: c.kind, Task: i, Node: "a", State: tracker.AttemptSucceeded, Bytes: bytes, End: tracker.Time(c.seconds[i] * int64(time.Second)),
			})
		}
		if got := strings.Join(Findings(info), "\n"); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestNewsIsToldOnce(t *testing.T) {
	var stderr strings.Builder
	console := NewConsole(nil, &stderr, false)
	lost, moved := tracker.Event{Number: 4, Text: "node \x1b[2J was lost"}, tracker.Event{Number: 6, Text: "2 tasks moved"}
	info := tracker.JobInfo{ID: "id", Waiting: "no room", Events: []tracker.Event{lost}}
	console.Progress(info)
	console.Progress(info)
	info.State, info.Events = tracker.Succeeded, []tracker.Event{lost, moved}
	if err := console.Conclude(info); err != nil {
		t.Fatal(err)
	}
	for _, news := range []string{`node \x1b[2J was lost`, "waiting: no room", "2 tasks moved"} {
		if strings.Count(stderr.String(), news+"\n") != 1 {
			t.Errorf("want %q once in:\n%s", news, &stderr)
		}
	}
}

func TestOnlyTheFirstRetriesAreTold(t *testing.T) {
	var stderr strings.Builder
	info := tracker.JobInfo{ID: "id"}
	for n := range uint64(20) {
		info.Events = append(info.Events, tracker.Event{Number: n + 1, Kind: tracker.EventRetry, Text: "a task failed"})
	}
	info.Events = append(info.Events, tracker.Event{Number: 21, Text: "node a was lost"})
	NewConsole(nil, &stderr, false).Progress(info)
	for news, want := range map[string]int{"a task failed": maxRetriesTold, "more tasks have failed": 1, "node a was lost": 1} {
		if strings.Count(stderr.String(), news) != want {
			t.Errorf("want %q %d times in:\n%s", news, want, &stderr)
		}
	}
}

func TestLinesOfTasksDoNotMix(t *testing.T) {
	var out strings.Builder
	a, b := NewTaskLog(&out), NewTaskLog(&out)
	fmt.Fprint(a, "caf\xc3")
	fmt.Fprint(b, "one\r\ntw")
	fmt.Fprint(a, "\xa9\n")
	fmt.Fprint(b, "o\r\x07")
	a.Finish()
	b.Finish()
	if want := "one\ncafé\ntwo\\r\\a\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestATracebackIsShownOnce(t *testing.T) {
	const traceback = "Traceback\n  again\n  again\nValueError"
	var stderr strings.Builder
	console := NewConsole(nil, &stderr, false)
	attempt := func(id tracker.AttemptID, task int, text string) {
		fmt.Fprintln(console.TaskLog(&tracker.Assignment{Attempt: id, Task: plan.Task{Index: task}}), text)
	}
	attempt(1, 0, traceback)
	attempt(2, 0, "second try\n"+traceback)
	attempt(3, 1, "ValueError")
	if want := traceback + "\nsecond try\nValueError\n"; stderr.String() != want {
		t.Errorf("got %q, want %q", &stderr, want)
	}
	failed := tracker.JobInfo{State: tracker.Failed, Error: "it exited\nthe end of its stderr:\n" + traceback}
	if err := console.Failure(failed); strings.Contains(err.Error(), "Traceback") {
		t.Errorf("the error repeats what is in sight: %v", err)
	}
	attempt(4, 1, strings.Repeat("chatter\n", inSight))
	if err := console.Failure(failed); !strings.Contains(err.Error(), traceback) {
		t.Errorf("the error lacks what has scrolled away: %v", err)
	}
}
