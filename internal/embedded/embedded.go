// Package embedded owns running a job on this machine alone: the mesh's driver
// and workers, on files read in place, with no port, Raft or copy.
package embedded

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/mrmesh/mrnode/internal/base/machine"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/driver"
	"github.com/mrmesh/mrnode/internal/executor"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/job/jobspec"
	"github.com/mrmesh/mrnode/internal/job/outdir"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/internal/worker"
)

const (
	// ownMemory is what the process that drives the job takes of its budget.
	ownMemory     = 24 << 20
	watchInterval = 500 * time.Millisecond
)

// Launcher starts a worker of the job.
type Launcher func() (worker.Worker, error)

// Run carries out a job on local files, and tells the console about it.
func Run(ctx context.Context, options *jobcli.Options, launch Launcher, console *jobcli.Console) error {
	return RunWith(ctx, noS3{}, options, launch, console)
}

// RunWith is Run for a job that may have paths in S3.
func RunWith(ctx context.Context, s3 S3, options *jobcli.Options, launch Launcher, console *jobcli.Console) error {
	request, err := options.Checked()
	if err != nil {
		return err
	}
	node := thisMachine(options)
	request.Memory = 0 // the node has the budget
	site := &site{launch: launch, console: console, keepProfile: options.KeepProfile, transient: options.Output == ""}
	defer site.close()
	spec, searches, err := request.Draft(func(config plan.Config) (plan.Plan, error) { return site.describe(ctx, config) })
	if err != nil {
		return err
	}
	submit, outline, err := findInputs(ctx, s3, spec, searches)
	if err != nil {
		return err
	}
	folder := options.Output
	if jobspec.PlaceOf(options.Output) == jobspec.S3 {
		folder, err = "", s3.SetOutput(ctx, &submit.Spec, options.Output)
	} else if folder != "" {
		err = outdir.Check(folder, options.Overwrite)
	}
	if err != nil {
		return err
	}
	console.Announce(outline, "embedded on "+term.Count(node.Slots, "slot"))
	if options.DryRun {
		return console.ShowPlan(outline)
	}
	staging, err := outdir.Stage(folder, options.Overwrite)
	if err != nil {
		return err
	}
	defer staging.Remove()
	site.partDir = staging.Work

	mesh, err := startMeshOfOne(ctx, node, executor.Files(filepath.Join(staging.Work, "jobs")), sideChecker{s3.Wrap(site)}, s3)
	if err != nil {
		return err
	}
	defer mesh.stop()
	info, parts, err := mesh.run(ctx, submit, console)
	if err != nil {
		return err
	}
	if info.State == tracker.Succeeded && submit.Spec.S3Output == "" {
		if err := deliver(parts, site, staging, console.Stdout); err != nil {
			return err
		}
		info.Output = options.Output
	}
	return console.Conclude(info)
}

func thisMachine(options *jobcli.Options) tracker.Node {
	memory := max(cmp.Or(options.Memory, machine.Memory())-ownMemory, plan.MinTaskMemory)
	return tracker.Node{
		Node: catalog.Node{ID: "local", Name: "local"}, Boot: 1, Platform: machine.Platform, Memory: memory,
		Slots: min(cmp.Or(options.Slots, machine.Slots()), int(memory/plan.MinTaskMemory)),
	}
}

// meshOfOne is a driver and an executor that call each other directly.
type meshOfOne struct {
	replica *driver.Replica
	driver  *driver.Driver
	s3      S3
	stop    func()
}

func startMeshOfOne(ctx context.Context, node tracker.Node, files executor.Files, site executor.Site, s3 S3) (*meshOfOne, error) {
	runner, err := executor.New(node, files, site)
	if err != nil {
		return nil, err
	}
	// The log is written and read by this one process, so it cannot be unreadable.
	replica := driver.NewReplica(func(err error) { panic(err) })
	d := driver.New(replica, &driver.MemoryLog{Replica: replica})
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { _ = d.Run(ctx) }) // it ends only with ctx
	running.Go(func() { runner.Run(ctx, d.Sync) })
	running.Go(func() { s3.Deliver(ctx, replica, d, context.Context.Err) })
	return &meshOfOne{replica: replica, driver: d, s3: s3, stop: func() { cancel(); running.Wait() }}, nil
}

// run returns the ended job, and its output.
func (m *meshOfOne) run(ctx context.Context, submit tracker.Submit, console *jobcli.Console) (info tracker.JobInfo, parts []tracker.NamedPart, err error) {
	if err = m.s3.Submit(ctx, submit.Spec, func() error { return m.driver.Submit(ctx, "", submit) }); err != nil {
		return info, nil, err
	}
	for err == nil && !info.State.Ended() {
		if info, err = m.driver.Watch(ctx, submit.Spec.ID, watchInterval); err == nil {
			err = ctx.Err()
		}
		if err == nil && !info.State.Ended() {
			console.Progress(info)
		}
	}
	if err != nil && submit.Spec.S3Output != "" {
		if info = m.cancel(context.WithoutCancel(ctx), submit.Spec.ID); info.State == tracker.Succeeded {
			err = nil
		}
	}
	if err == nil {
		m.replica.View(func(l *ledger.Ledger) { parts = l.Tracker.Jobs[0].Summary.Parts })
	}
	return info, parts, err
}

// cancel waits until the job's output in S3 is cleared or, if it is too late for that, published.
func (m *meshOfOne) cancel(ctx context.Context, id string) (info tracker.JobInfo) {
	_ = m.driver.Command(ctx, tracker.Command{Stop: &tracker.Stop{Job: id, State: tracker.Cancelled}})
	for err := error(nil); err == nil && !info.State.Ended(); {
		info, err = m.driver.Watch(ctx, id, watchInterval)
	}
	return info
}

func deliver(parts []tracker.NamedPart, site *site, staging *outdir.Staging, stdout io.Writer) error {
	for _, part := range parts {
		var err error
		if path := site.partPath(part.Attempt); site.transient {
			err = copyFile(stdout, path)
		} else if err = site.syncs.wait(path); err == nil {
			err = staging.Take(path, part.Name)
		}
		if err != nil {
			return err
		}
	}
	if site.transient {
		return nil
	}
	return staging.Publish()
}

func copyFile(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}
