package mr

import (
	"fmt"

	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Task says where a step is running.
type Task struct {
	// JobID and JobName are as "mrnode job" shows them.
	JobID, JobName string
	// Number is the task's place among the Count of its stage, from 0. It is also
	// the number of its partition, and of the part that it writes.
	Number, Count int
	// Attempt differs for every run of any of the job's tasks.
	Attempt uint64
	// File is the input file of the record at hand. It is empty after a shuffle or
	// a fork, and outside a record.
	File string
	// Sampling says that this run only helps Sorted divide the keys. What it emits
	// and counts is thrown away.
	Sampling bool
}

// Task describes the running task. It belongs in a step, not in the plan function.
func (j *Job) Task() Task {
	a := j.running("Job.Task")
	t := a.Task()
	return Task{JobID: t.Job, JobName: t.JobName, Number: t.Index, Count: t.Tasks, Attempt: t.Attempt, File: a.File, Sampling: t.SampleBytes > 0}
}

// Progress tells the mesh that a slow step is not stuck, which restarts
// --task-timeout. Reading a record does that by itself. Any goroutine may call it.
func (j *Job) Progress() { j.running("Job.Progress").Progress() }

// SetStatus is like [Job.Progress], and shows the first 200 bytes of text beside
// the running task.
func (j *Job) SetStatus(text string) { j.running("Job.SetStatus").SetStatus(text) }

func (j *Job) running(what string) *flow.Attempt {
	if j.attempt == nil {
		j.failf("%s belongs in a running step, not in the plan function", what)
	}
	return j.attempt
}

// SideFile is a file of a side input.
type SideFile struct {
	// Name is its path as given to the job, and Path where to open it on this machine.
	Name, Path string
}

// SideData is what a side input's files were loaded into.
type SideData[T any] struct {
	step   *step
	name   string
	load   func([]SideFile) (T, error)
	loaded *T
}

// Side declares files, given as -i name=PATH, that any step may use whole, such
// as a table to look things up in. They are sent to each machine once. load is
// called when a worker process first needs them, and its result serves all that
// worker's tasks, so steps must not change it. It counts towards their memory.
func Side[T any](job *Job, name string, load func([]SideFile) (T, error)) *SideData[T] {
	s := job.newStep("side input", typesOf[None, T]())
	job.checkName("input", name)
	job.addInput(s, plan.Input{Name: name, Side: true})
	s.final = true
	return &SideData[T]{step: s, name: name, load: load}
}

// Get returns the loaded data. It belongs in a step, not in the plan function.
func (d *SideData[T]) Get() T {
	if d.loaded == nil {
		d.fetch()
	}
	return *d.loaded
}

func (d *SideData[T]) fetch() {
	job := d.step.job
	a := job.running("SideData.Get")
	if d.loaded, _ = job.sides[d.step.number].(*T); d.loaded != nil {
		return
	}
	var files []SideFile
	for _, file := range a.Side(d.name) {
		files = append(files, SideFile(file))
	}
	var data T
	var err error
	// Even a panic here is no fault of the record, so it must not be skipped.
	if panicked := flow.Catch(func() { data, err = d.load(files) }); panicked != nil {
		err = panicked
	}
	if err != nil {
		a.Halt(&d.step.Step, fmt.Errorf("load %s: %w", d.name, err))
	}
	d.loaded, job.sides[d.step.number] = &data, &data
}
