package mr

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/engine/shuffle"
	"github.com/mrmesh/mrnode/internal/plan"
)

// harness runs a job's tasks one by one, as a tracker and its workers would.
type harness struct {
	t      testing.TB
	random *rand.Rand
	files  []string // their content
	config plan.Config

	splitSize, maps, buckets, reducers int
	memory                             int64
	compress, slices                   bool

	program  engine.Program
	plan     plan.Plan
	dir      string
	counters map[string]int64
	digests  []uint64
	skipped  []string
	status   string
}

func newHarness(tb testing.TB, files ...string) *harness {
	return &harness{
		t: tb, random: rand.New(rand.NewPCG(1, 1)), files: files,
		splitSize: 1 << 30, maps: 1, buckets: 1, reducers: 1, memory: plan.MinTaskMemory,
	}
}

// randomize chooses everything that must not change the result.
func (h *harness) randomize(r *rand.Rand) *harness {
	pick := func(choices ...int) int { return choices[r.IntN(len(choices))] }
	h.random, h.splitSize = r, 1+r.IntN(pick(400, 20_000, 1_000_000))
	h.maps, h.buckets = 1+r.IntN(5), pick(1, 2, 7, 64, 1000)
	h.reducers = 1 + r.IntN(min(h.buckets, 4))
	h.memory = int64(pick(1, 1<<20, plan.MinTaskMemory))
	h.compress, h.slices = r.IntN(2) == 0, r.IntN(2) == 0
	return h
}

// run returns the job's parts.
func (h *harness) run(define func(*Job)) (parts []string, err error) {
	if h.program == nil {
		h.program = newProgram("test", define)
	}
	if h.plan, err = h.program.Describe(h.config); err != nil {
		return nil, err
	}
	h.dir, h.counters, h.digests = h.t.TempDir(), make(map[string]int64), nil
	h.skipped = nil
	written := make([]stageOutput, len(h.plan.Stages))
	for number, stage := range h.plan.Stages {
		tasks, unread := h.tasks(stage, written)
		layout, err := h.layout(number, tasks)
		if err != nil {
			return nil, err
		}
		out := &written[number]
		out.layout = layout
		for i, task := range tasks {
			task.Stage, task.Index, task.Tasks, task.Layout = number, i, len(tasks), layout
			result, env, err := h.attempt(&task)
			if err != nil {
				return nil, err
			}
			for name, n := range result.Counters {
				h.counters[name] += n
			}
			unread, out.sent = unread-result.Received, out.sent+result.Sent
			h.digests, h.skipped = append(h.digests, result.Digest), append(h.skipped, result.Skipped...)
			out.sources = append(out.sources, plan.Source{Path: env.ShufflePath, Stage: number, Task: i, Digest: result.Digest})
			if stage.Sink == plan.ToOutput {
				parts = append(parts, fmt.Sprint(env.Output))
			}
		}
		if unread != 0 {
			h.t.Fatalf("stage %d received %d records fewer than were sent", number, unread)
		}
	}
	return parts, nil
}

type stageOutput struct {
	layout  plan.Layout
	sources []plan.Source
	sent    int64
}

// tasks returns a stage's tasks, and how many records were sent to them.
func (h *harness) tasks(stage plan.Stage, written []stageOutput) (tasks []plan.Task, sent int64) {
	if stage.ReadsFiles() {
		return h.mapTasks(stage), 0
	}
	var sources []plan.Source
	for _, input := range stage.Inputs {
		sources, sent = append(sources, written[input].sources...), sent+written[input].sent
	}
	if h.plan.Stages[stage.Inputs[0]].Sink != plan.ToForward {
		return h.reduceTasks(sources, written[stage.Inputs[0]].layout), sent
	}
	for _, source := range sources {
		tasks = append(tasks, plan.Task{Sources: []plan.Source{source}, Buckets: plan.Range{To: 1}})
	}
	return tasks, sent
}

func (h *harness) mustRun(define func(*Job)) []string {
	h.t.Helper()
	parts, err := h.run(define)
	must(h.t, err)
	return parts
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func (h *harness) splits() (splits []plan.Split) {
	for i, content := range h.files {
		for offset := 0; offset < len(content); offset += h.splitSize {
			splits = append(splits, plan.Split{
				Path: fmt.Sprint("in/", i), FileSize: int64(len(content)), Order: len(splits),
				Offset: int64(offset), Length: int64(min(h.splitSize, len(content)-offset)),
			})
		}
	}
	return splits
}

// mapTasks deals out the splits: at random, unless the parts must keep their order.
func (h *harness) mapTasks(stage plan.Stage) []plan.Task {
	tasks, splits := make([]plan.Task, h.maps), h.splits()
	for i, split := range splits {
		task := &tasks[i*h.maps/len(splits)]
		if stage.Sink != plan.ToOutput && stage.Sink != plan.ToForward && h.random.IntN(4) == 0 {
			task = &tasks[h.random.IntN(h.maps)]
		}
		task.Splits = append(task.Splits, split)
	}
	return tasks
}

func (h *harness) reduceTasks(sources []plan.Source, layout plan.Layout) []plan.Task {
	tasks := make([]plan.Task, cmp.Or(layout.Parts, h.reducers))
	for i := range tasks {
		task := &tasks[i]
		task.Buckets = plan.Range{From: i * layout.Buckets / len(tasks), To: (i + 1) * layout.Buckets / len(tasks)}
		task.Sources = slices.Clone(sources)
		h.random.Shuffle(len(sources), func(a, b int) { task.Sources[a], task.Sources[b] = task.Sources[b], task.Sources[a] })
		if h.slices {
			h.fetch(task)
		}
	}
	return tasks
}

// fetch replaces the task's sources with slices of them, end to end in one file.
func (h *harness) fetch(task *plan.Task) {
	file, err := os.CreateTemp(h.dir, "fetched")
	must(h.t, err)
	var offset int64
	for i := range task.Sources {
		source := &task.Sources[i]
		slice, err := shuffle.OpenSlice(source.Path, task.Buckets)
		must(h.t, err)
		_, err = slice.WriteTo(file)
		must(h.t, err)
		must(h.t, slice.Close())
		source.Path, source.Offset, source.Length = file.Name(), offset, slice.Size()
		offset += slice.Size()
	}
	must(h.t, file.Close())
}

func (h *harness) layout(stage int, tasks []plan.Task) (plan.Layout, error) {
	layout := plan.Layout{Buckets: h.buckets, Compress: h.compress}
	described := h.plan.Stages[stage]
	switch {
	case described.Sink == plan.ToForward:
		layout.Buckets = 1
	case described.Reducers > 0 || described.Partition != plan.BySize:
		layout.Parts = cmp.Or(described.Reducers, map[plan.Partition]int{plan.Single: 1}[described.Partition], h.reducers)
		layout.Buckets = (h.buckets + layout.Parts - 1) / layout.Parts * layout.Parts
	}
	if described.Sink != plan.ToRange {
		return layout, nil
	}
	sample := tasks[0]
	sample.Stage, sample.Layout, sample.SampleBytes = stage, layout, 2000
	if sample.Splits != nil {
		sample.Splits = h.splits()
	}
	result, _, err := h.attempt(&sample)
	layout.Bounds = result.Bounds
	return layout, err
}

func (h *harness) attempt(task *plan.Task) (plan.Result, engine.Env, error) {
	task.Config, task.Fingerprint, task.Memory = h.config, h.plan.Fingerprint, h.memory
	task.SplitCount = len(h.splits())
	env := engine.Env{
		Output:      new(bytes.Buffer),
		ShufflePath: filepath.Join(h.dir, fmt.Sprint("shuffle-", task.Stage, "-", task.Index)),
		ScratchDir:  h.dir,
		SetStatus:   func(text string) { h.status = text },
		Open: func(split int, offset, length int64) (io.ReadCloser, error) {
			var file int
			_, err := fmt.Sscanf(task.Splits[split].Path, "in/%d", &file)
			return io.NopCloser(bytes.NewBufferString(h.files[file][offset : offset+length])), err
		},
	}
	result, err := h.program.Run(task, env)
	if left, _ := filepath.Glob(filepath.Join(h.dir, "spill*")); len(left) > 0 {
		h.t.Fatalf("the attempt left %d spills", len(left))
	}
	return result, env, err
}
