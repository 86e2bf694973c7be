package mr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/internal/plan"
)

var errNo = errors.New("no")

// fragile emits and counts each word, and then fails on some in a second mapper.
func fragile(job *Job, lines Collection[int64, string]) Collection[[]byte, int] {
	var buf []byte
	words := Map(lines, func(_ int64, line string, out Out[string, int]) error {
		for word := range Words(line) {
			job.Counter("saw " + word).Add(1)
			out.Emit(word, 1)
		}
		return nil
	})
	return Map(words, func(word string, n int, out Out[[]byte, int]) error {
		buf = append(buf[:0], word...)
		switch out.Emit(buf, n); word {
		case "error":
			return errNo
		case "panic":
			panic("no")
		}
		return nil
	})
}

func TestSkippedRecordsLeaveNothing(t *testing.T) {
	for name, define := range map[string]func(*Job){
		"fold":            func(job *Job) { fragile(job, job.Lines()).Fold(Sum).Save() },
		"sampled":         func(job *Job) { fragile(job, job.Lines()).Fold(Sum).Sorted().Save() },
		"after a shuffle": func(job *Job) { fragile(job, job.Lines().Grouped()).Fold(Sum).Save() },
	} {
		h := newHarness(t, "a b\na error c\nb panic\nb a\n")
		h.buckets, h.config.SkipBad = 2, 2
		parts := h.mustRun(define)
		_, sawC := h.counters["saw c"]
		if parts[0] != "a\t2\nb\t2\n" || h.counters["saw a"] != 2 || sawC || h.counters[plan.SkippedRecords] != 2 || len(h.skipped) != 2 {
			t.Fatalf("%s: got %q, %v and %q", name, parts, h.counters, h.skipped)
		}
		wantError(t, errors.New(h.skipped[1]), `^map at skip_test.go:\d+ failed on ("in/0", line 3 \(byte 14\)|key "14"): panic: no$`)
		h.config.SkipBad = 1
		_, err := h.run(define)
		wantError(t, err, `^more records fail than --skip-bad 1 allows: map at .* panic: no\n`)
	}
}

func TestSkippingKeepsReusedSlicesApart(t *testing.T) {
	type tagged struct {
		tags []string
		seen map[string][]int
	}
	h := newHarness(t, "a b\n")
	h.config.SkipBad = 1
	parts := h.mustRun(func(job *Job) {
		reused := tagged{[]string{""}, map[string][]int{"n": {0}}}
		MapAll(Map(job.Lines(), func(_ int64, line string, out Out[None, tagged]) error {
			for reused.tags[0] = range Words(line) {
				reused.seen["n"][0]++
				out.Emit(None{}, reused)
			}
			return nil
		}), func(in Records[None, tagged], out Out[string, None]) error {
			for _, value := range in.All() {
				out.Emit(fmt.Sprint(value), None{})
			}
			return nil
		}).Save()
	})
	if want := "{[a] map[n:[1]]}\n{[b] map[n:[2]]}\n"; parts[0] != want {
		t.Errorf("got %q, want %q", parts[0], want)
	}
}

func TestOnlyMappersAndParsersAreSkipped(t *testing.T) {
	const at, lineTwo = ` at \w+_test.go:\d+`, ` failed on "in/0", line 2 \(byte 4\): `
	refuse := func(string, Values[int], Out[string, int]) error { return errNo }
	type rows = Collection[string, int]
	for pattern, step := range map[string]func(*Job, rows) rows{
		`^partitioner` + at + lineTwo + `it returned 2 for key "b", but a part.s number must be from 0 to 1$`: func(_ *Job, c rows) rows {
			return c.PartitionBy(func(_ string, n, _ int) int { return n }).Reducers(2)
		},
		`^partitioner` + at + ` failed on .*line 1.*: panic: no`: func(_ *Job, c rows) rows {
			return c.PartitionBy(func(string, int, int) int { panic("no") })
		},
		`^reduce` + at + ` failed on key "a": no$`:  func(_ *Job, c rows) rows { return negated(Reduce(c, refuse)) },
		`^combine` + at + ` failed on key "a": no$`: func(_ *Job, c rows) rows { return Reduce(c.Combine(refuse), sumSerials) },
		`^setup` + at + `: no$`:                     func(_ *Job, c rows) rows { return c.Setup(func() error { return errNo }) },
		`^close` + at + `: panic: no`:               func(_ *Job, c rows) rows { return c.Close(func(Out[string, int]) error { panic("no") }) },
		`^map` + at + ` failed on .*line 1.*: no$`: func(job *Job, c rows) rows {
			return where(c, func(int) bool { job.Fail(errNo); return true })
		},
		`^side input` + at + `: load table: no$`: func(job *Job, c rows) rows {
			table := Side(job, "table", func([]SideFile) (bool, error) { return false, errNo })
			return where(c, func(int) bool { return table.Get() })
		},
		`^map` + at + lineTwo + `no$`: func(_ *Job, c rows) rows {
			return MapAll(c, func(in Records[string, int], _ Out[string, int]) error {
				for key := range in.All() {
					if key == "b" {
						return errNo
					}
				}
				return nil
			})
		},
	} {
		for _, skipBad := range []int{0, 10} {
			h := newHarness(t, "a 1\nb 2\nc 1\n")
			h.config.SkipBad = skipBad
			_, err := h.run(func(job *Job) { step(job, readRows(job)).Save() })
			wantError(t, err, pattern)
		}
	}
}

func TestTasksKnowThemselvesAndShareSideData(t *testing.T) {
	h, loads := newHarness(t, "a\n", "b\n", "c\n"), 0
	h.maps = 3
	var progress []uint64
	parts := h.mustRun(func(job *Job) {
		table := Side(job, "table", func([]SideFile) (int, error) { loads++; return loads, nil })
		Map(job.Lines(), func(_ int64, _ string, out Out[string, int]) error {
			task := job.Task()
			out.Emit(fmt.Sprint(task.File, " ", task.Number, "/", task.Count), table.Get())
			progress = append(progress, h.program.Progress())
			job.Progress()
			progress = append(progress, h.program.Progress())
			job.SetStatus("at " + task.File)
			return nil
		}).Save()
	})
	if got, want := strings.Join(parts, "")+h.status, "in/0 0/3\t1\nin/1 1/3\t1\nin/2 2/3\t1\nat in/2"; got != want || len(slices.Compact(progress)) != 6 {
		t.Errorf("got %q, want %q; progress was %v", got, want, progress)
	}
}
