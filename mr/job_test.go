package mr

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/plan"
)

func wantError(t *testing.T, err error, pattern string) {
	t.Helper()
	if err == nil || !regexp.MustCompile(pattern).MatchString(err.Error()) {
		t.Errorf("got error: %v\nwant a match of: %s", err, pattern)
	}
}

func TestDescribeFusesSteps(t *testing.T) {
	pass := func(key string, n int, out Out[string, int]) error { out.Emit(key, n); return nil }
	description, err := newProgram("name", func(job *Job) {
		folded := Map(readRows(job), pass).Fold(Sum)
		Reduce(Map(folded, pass).Sorted(), listSerials).Save()
	}).Describe(plan.Config{})
	must(t, err)
	var got []string
	for _, s := range description.Stages {
		steps := regexp.MustCompile(` at \w+_test.go:\d+`).ReplaceAllString(s.Label, "")
		got = append(got, fmt.Sprintln(steps, s.Inputs, s.Sink, s.Folds))
	}
	want := []string{
		fmt.Sprintln("map, map []", plan.ToHash, true),
		fmt.Sprintln("fold, map [0]", plan.ToRange, false),
		fmt.Sprintln("reduce [1]", plan.ToOutput, false),
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDescribeRefusesBadPlans(t *testing.T) {
	type nested struct{ Tags map[string]int }
	save := func(job *Job) { job.Lines().Save() }
	for pattern, define := range map[string]func(*Job){
		`saves nothing`:                             func(job *Job) { job.Lines() },
		`its output is taken`:                       func(job *Job) { save(job); save(job) },
		`lines at job_test.go:\d+ is never`:         func(job *Job) { job.Lines(); save(job) },
		`combine at .* must be followed by Reduce`:  func(job *Job) { readRows(job).Combine(sumSerials).Save() },
		`cannot share a shuffle with Sorted`:        func(job *Job) { readRows(job).Sorted().PartitionBy(bySerial).Save() },
		`reducers at .* between 1 and 65536, not 0`: func(job *Job) { readRows(job).Reducers(0).Save() },
		`maps at .* before any shuffle`:             func(job *Job) { readRows(job).Fold(Sum).Maps(2).Save() },
		`union at .* zero value`:                    func(job *Job) { Union(readRows(job), Collection[string, int]{}) },
		`Job.Task belongs in a running step`:        func(job *Job) { job.Task() },
		`close at .* also used without it`: func(job *Job) {
			c := readRows(job)
			Union(c, c.Close(nil)).Save()
		},
		`the only tag is mr:"desc", not mr:"down"`: func(job *Job) {
			type tagged struct {
				N int `mr:"down"`
			}
			Map(job.Lines(), func(int64, string, Out[tagged, None]) error { return nil }).Save()
		},
		`more stages than the limit of 1000`: func(job *Job) {
			c := readRows(job)
			for range plan.MaxStages {
				c = c.Fold(Sum)
			}
			c.Save()
		},
		`zero value`: func(*Job) { Collection[int, int]{}.Save() },
		`value type mr.nested .* field Tags: map\[string\]int`: func(job *Job) {
			Map(job.Lines(), func(int64, string, Out[int, nested]) error { return nil }).Save()
		},
		`unknown parameter "n"; the job takes m$`:  func(job *Job) { Param(job, "m", 1); save(job) },
		`n must be a whole number, not "x"`:        func(job *Job) { Param(job, "n", 1) },
		`needs -p m=VALUE; it was given "n"`:       func(job *Job) { RequiredParam[bool](job, "m") },
		`^bad$`:                                    func(job *Job) { job.Fail(errors.New("bad")) },
		`^panic: oops\n.*\n.*job_test.go:\d+$`:     func(*Job) { panic("oops") },
		`"output_bytes" is taken`:                  func(job *Job) { job.Counter(plan.OutputBytes) },
		`name "a\\nb" must be 1 to 100 bytes of p`: func(job *Job) { job.Counter("a\nb") },
		`"1000" is one more than the limit`: func(job *Job) {
			for i := range plan.MaxCounters + 1 {
				job.Counter(strconv.Itoa(i))
			}
		},
	} {
		var config plan.Config
		if strings.Contains(pattern, `"n"`) || strings.Contains(pattern, `"x"`) {
			config.Params = map[string]string{"n": "x"}
		}
		_, err := newProgram("test", define).Describe(config)
		wantError(t, err, pattern)
	}
}

func TestParamsCountersAndNow(t *testing.T) {
	h := newHarness(t, "a\nb\na\n")
	h.splitSize, h.maps, h.buckets = 2, 3, 2
	h.config = plan.Config{Now: 1e9, Params: map[string]string{"wait": "2m", "scale": "0.5"}}
	type row struct {
		At    time.Time
		Scale float64
		Loud  bool
	}
	parts := h.mustRun(func(job *Job) {
		value := row{job.Now().Add(RequiredParam[time.Duration](job, "wait")), Param(job, "scale", 1.0), Param(job, "loud", true)}
		lines := job.Counter("lines")
		Map(job.Lines(), func(_ int64, line string, out Out[string, row]) error {
			lines.Add(1)
			job.Counter("saw " + line).Add(10)
			out.Emit(line, value)
			return nil
		}).Sorted().Save()
	})
	const value = "\t1970-01-01T00:02:01Z\t0.5\ttrue\n"
	if want := "a" + value + "a" + value + "b" + value; parts[0] != want {
		t.Errorf("got %q, want %q", parts[0], want)
	}
	for name, want := range map[string]int64{
		"lines": 3, "saw a": 20, "saw b": 10,
		plan.MapInputBytes: 6, plan.ReduceInputGroups: 0, plan.ReduceOutputRecords: 3, plan.OutputBytes: int64(len(parts[0])),
	} {
		if h.counters[name] != want {
			t.Errorf("counter %s is %d, want %d", name, h.counters[name], want)
		}
	}
}

func TestFailuresNameTheirPlace(t *testing.T) {
	const step, frame = ` at \w+_test.go:\d+ failed on `, `\n\t\S+\n\t\t\S+_test.go:\d+`
	onB := func(act func(Values[int]) error) func(*Job) {
		return func(job *Job) {
			Reduce(readRows(job), func(key string, values Values[int], _ Out[int, int]) error {
				if key == "b\x1b" {
					return act(values)
				}
				return nil
			}).Save()
		}
	}
	onThree := func(act func(*Job) error) func(*Job) {
		return func(job *Job) {
			Map(readRows(job), func(_ string, n int, _ Out[int, int]) error {
				if n == 3 {
					return act(job)
				}
				return nil
			}).Save()
		}
	}
	const line = `^map` + step + `"in/0", line 3 \(byte 9\): `
	for pattern, define := range map[string]func(*Job){
		line + `no$`:                          onThree(func(*Job) error { return errors.New("no") }),
		line + `x{1000}x{1000}\.\.\.$`:        onThree(func(*Job) error { return errors.New(strings.Repeat("x", 1<<20)) }),
		line + `panic: no(` + frame + `){3}$`: onThree(func(*Job) error { panic("no") }),
		line + `reading parameter "p" belongs in the plan`: onThree(func(job *Job) error {
			Param(job, "p", 0)
			return nil
		}),
		`^reduce` + step + `key "b\\x1b": no$`:                          onB(func(Values[int]) error { return errors.New("no") }),
		`^reduce` + step + `key "b\\x1b": panic: no(` + frame + `){2}$`: onB(func(Values[int]) error { panic("no") }),
		`^reduce` + step + `key "b\\x1b": .* only once`: onB(func(v Values[int]) error {
			return fmt.Errorf("%v %v", slices.Collect(v.All()), slices.Collect(v.All()))
		}),
		`^fold` + step + `key "b\\x1b": panic: no` + frame + `$`: func(job *Job) {
			readRows(job).Fold(func(int, int) int { panic("no") }).Save()
		},
	} {
		for _, splitSize := range []int{3, 100} {
			h := newHarness(t, "a 1\nb\x1b 2\nb\x1b 3\nc 4\n")
			h.splitSize, h.maps = splitSize, 2
			_, err := h.run(define)
			wantError(t, err, pattern)
		}
	}
}

func TestRecoveredFoldStillFails(t *testing.T) {
	_, file := numberedRows(5000, 10)
	_, err := newHarness(t, file).run(func(job *Job) {
		calls := 0
		Map(readRows(job), func(key string, n int, out Out[string, int]) error {
			defer func() { _ = recover() }()
			out.Emit(strings.Repeat(key, 100), n)
			return nil
		}).Fold(func(a, b int) int {
			if calls++; calls == 20 {
				panic("once")
			}
			return a + b
		}).Save()
	})
	wantError(t, err, "^fold at .* the fold panicked earlier")
}

func TestStepsMayChangeTheirBytes(t *testing.T) {
	parts := newHarness(t, "a\na\n").mustRun(func(job *Job) {
		keys := Map(job.Lines(), func(_ int64, line string, out Out[[]byte, []byte]) error {
			out.Emit([]byte(line), []byte(line))
			return nil
		})
		Map(keys.Sorted(), func(key, value []byte, out Out[[]byte, []byte]) error {
			key[0]++
			out.Emit(key, append(value, "xyz"...))
			return nil
		}).Save()
	})
	if want := "b\taxyz\nb\taxyz\n"; parts[0] != want {
		t.Errorf("got %q, want %q", parts[0], want)
	}
}

func TestChangedPlanFails(t *testing.T) {
	runs := 0
	_, err := newHarness(t, "a 1\n").run(func(job *Job) {
		if runs++; runs == 1 {
			job.Lines().Save()
		} else {
			readRows(job).Save()
		}
	})
	wantError(t, err, "other steps than at submission")
}

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestFaultsOfTheMachineKeepTheirType(t *testing.T) {
	_, file := numberedRows(50_000, 50_000)
	h := newHarness(t, file)
	h.memory = 1
	h.mustRun(func(job *Job) { readRows(job).Fold(Sum).Save() })
	good := plan.Source{Path: h.dir + "/shuffle-0-0", Digest: h.digests[0]}
	run := func(stage int, env engine.Env, sources ...plan.Source) error {
		_, err := h.program.Run(&plan.Task{
			Fingerprint: h.plan.Fingerprint, Stage: stage, Memory: 1, Splits: h.splits(),
			Sources: sources, Buckets: plan.Range{To: 1}, Layout: plan.Layout{Buckets: 1},
		}, env)
		return err
	}
	for name, err := range map[string]error{
		"shuffle": run(0, engine.Env{ShufflePath: h.dir + "/missing/file"}),
		"spill":   run(1, engine.Env{ScratchDir: h.dir + "/missing"}, good),
		"part":    run(1, engine.Env{ScratchDir: h.dir, Output: failingWriter{}}, good),
	} {
		if _, ok := errors.AsType[*engine.DiskError](err); !ok {
			t.Errorf("a failed write of a %s gave %v", name, err)
		}
	}
	err := run(1, engine.Env{}, good, plan.Source{Path: h.dir + "/missing"})
	if source, ok := errors.AsType[*engine.SourceError](err); !ok || source.Source != 1 {
		t.Errorf("a missing source gave %v", err)
	}
	err = run(0, engine.Env{ShufflePath: h.dir + "/new", Open: func(int, int64, int64) (io.ReadCloser, error) {
		return nil, os.ErrPermission
	}})
	if !errors.Is(err, os.ErrPermission) {
		t.Errorf("a failed open gave %v", err)
	}
}

func TestProgressMovesWithEachRecord(t *testing.T) {
	h := newHarness(t, "a\nb\nc\n")
	var seen []uint64
	h.mustRun(func(job *Job) {
		Map(job.Lines(), func(int64, string, Out[int, int]) error {
			answers := make(chan uint64)
			go func() { answers <- h.program.Progress(); answers <- h.program.Progress() }()
			seen = append(seen, <-answers, <-answers)
			return nil
		}).Save()
	})
	if len(slices.Compact(slices.Clone(seen))) != 3 {
		t.Errorf("progress, asked twice in each of three records, was %v", seen)
	}
}

func TestWordsAgreeWithFieldsFunc(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	isSpace := func(c rune) bool { return c == ' ' || c >= '\t' && c <= '\r' }
	for range 20_000 {
		text, spacing := make([]byte, r.IntN(1<<r.IntN(9))), 1<<r.IntN(9)
		for i := range text {
			if text[i] = byte(r.IntN(256)); r.IntN(spacing) == 0 {
				text[i] = ' '
			}
		}
		if got, want := slices.Collect(Words(string(text))), strings.FieldsFunc(string(text), isSpace); !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestIntAgreesWithAtoi(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	for range 50_000 {
		text := make([]byte, r.IntN(22))
		for i := range text {
			if text[i] = byte('0' + r.IntN(10)); r.IntN(2+9*i) == 0 {
				text[i] = "+-, /:)*."[r.IntN(9)]
			}
		}
		got, err := Int(string(text))
		want, wantErr := strconv.Atoi(strings.Trim(string(text), " "))
		if (err == nil) != (wantErr == nil) || err == nil && got != want {
			t.Fatalf("%q: got %d, %v; want %d, %v", text, got, err, want, wantErr)
		}
	}
}

func TestFieldsAgreeWithSplit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	var a, c string
	for range 20_000 {
		line, spacing, separator := make([]byte, r.IntN(1<<r.IntN(9))), 1<<r.IntN(8), ",\x00\xff"[r.IntN(3)]
		for i := range line {
			if line[i] = byte(r.IntN(256)); r.IntN(spacing) == 0 {
				line[i] = separator
			}
		}
		err, want := Fields(string(line), separator, &a, nil, &c), strings.Split(string(line), string([]byte{separator}))
		if (err != nil) != (len(want) < 3) || err == nil && (a != want[0] || c != want[2]) {
			t.Fatalf("%q by %q: got %q, %q, %v", line, separator, a, c, err)
		}
	}
	wantError(t, Fields("1,2", ',', &a, nil, &c), `want 3 fields parted by ',', but "1,2" has 2`)
}
