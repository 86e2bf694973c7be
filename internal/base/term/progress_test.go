package term

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestFramesFitAnyWindow(t *testing.T) {
	frame := Frame{
		Gauges: []Gauge{
			{Label: "日本語のとても長い名前\x1b[2J", Done: 0.5, Notes: []string{"3/8 tasks", "210 MiB/s", "2s left"}},
			{Label: "over", Done: 7, Notes: []string{"a\nb"}},
			{Label: "stdin", Done: -1, Notes: []string{"3 GiB", "1 GiB/s"}},
		},
		Warning: "waiting: " + strings.Repeat("名", 70) + " does not\r answer",
	}
	for columns := range 200 {
		for _, line := range frame.lines(style{unicode: true}, columns) {
			if columnsOf(line) > max(columns, 20) || Safe(line) != line {
				t.Fatalf("%d columns got %q", columns, line)
			}
		}
	}
}

func TestANarrowWindowKeepsTheTimeLeft(t *testing.T) {
	frame := Frame{Gauges: []Gauge{{Label: "地図", Done: 0.5, Notes: []string{"3/8 tasks", "210 MiB/s", "2s left"}}, {Label: "reduce"}}}
	for columns, want := range map[int][]string{
		80: {"地図    ##########----------  50%  3/8 tasks  210 MiB/s  2s left", "reduce  --------------------   0%"},
		40: {"地図    #####-----  50%  2s left", "reduce  ----------   0%"},
	} {
		if got := frame.lines(style{}, columns); !slices.Equal(got, want) {
			t.Errorf("%d columns got\n%s", columns, strings.Join(got, "\n"))
		}
	}
}

func TestTheRateIsTheRecentOne(t *testing.T) {
	var meter Meter
	now, done := time.Unix(1, 0), int64(1<<30) // as a resumed transfer starts
	run := func(seconds int, perSecond int64) string {
		for range seconds * 10 {
			now, done = now.Add(time.Second/10), done+perSecond/10
			meter.Observe(now, done)
		}
		rate, left := meter.Notes(done + 125*perSecond + 1)
		return rate + ", " + left
	}
	for _, step := range []struct {
		seconds   int
		perSecond int64
		want      string
	}{{0, 0, ", "}, {3, 50 << 20, "50 MiB/s, 2m06s left"}, {15, 20 << 10, "20 KiB/s, 2m06s left"}, {15, 0, ", "}} {
		if got := run(step.seconds, step.perSecond); got != step.want {
			t.Errorf("%+v: got %q", step, got)
		}
	}
}

func TestPlainLinesThinOut(t *testing.T) {
	var pacer Pacer
	var due []int
	for second := range 3600 {
		if pacer.Due(time.Unix(int64(1+second), 0)) {
			due = append(due, second)
		}
	}
	if n := len(due); due[0] != 2 || n > 100 || due[n-1]-due[n-2] != 60 {
		t.Errorf("lines came at seconds %v", due)
	}
}
