package jobrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/devmesh/chaos"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/job/jobspec"
	"github.com/mrmesh/mrnode/internal/job/outdir"
	"github.com/mrmesh/mrnode/internal/tracker"
)

const (
	// Input below smallInput is cut into splitsPerNode for each node, so that
	// every node has work to lose.
	smallInput    = 1 << 20
	splitsPerNode = 4
	maxChaosRuns  = 50
)

// Chaos runs the job on a throwaway mesh, undisturbed and then under the faults
// of a seed, and compares the runs. It tells the console of each.
func (j Job) Chaos(ctx context.Context, seed uint64, console *jobcli.Console) (ChaosReport, error) {
	if jobspec.PlaceOf(j.Output) == jobspec.S3 {
		return ChaosReport{}, jobcli.Usagef("the runs are compared on this machine, so -o must be a local folder")
	}
	clearUp, err := j.complete()
	if err != nil {
		return ChaosReport{}, err
	}
	defer clearUp()
	run, err := j.openMesh(ctx, console)
	if err != nil {
		return ChaosReport{}, err
	}
	defer run.close()
	run.request.Printed = false
	t := &trial{meshRun: run, report: ChaosReport{Seed: seed, Nodes: j.Nodes, Faults: []ChaosFault{}, Differences: []string{}}}
	err = t.conduct(ctx)
	return t.report, err
}

// trial runs one job several times, and compares each run with the first.
type trial struct {
	*meshRun
	report ChaosReport

	// The first run's output goes into staging.Work, and the latest's into staging.Parts.
	staging *outdir.Staging
	// pending holds the faults that have yet to strike, and pace is the longest
	// that the job is left in peace before each.
	pending []chaos.Fault
	pace    time.Duration
}

func (t *trial) conduct(ctx context.Context) (err error) {
	if err := t.survey(ctx); err != nil || t.DryRun {
		return err
	}
	if t.staging, err = outdir.Stage(t.Output, t.Overwrite); err != nil {
		return err
	}
	defer t.staging.Remove()
	calm, err := t.runOnce(ctx, t.staging.Work)
	if err != nil {
		return err
	}
	t.pending = chaos.Schedule(t.report.Seed, chaos.Signals())
	t.pace = time.Duration(calm.Ended-calm.Submitted) / 3
	for t.report.Equal = true; t.report.Equal && len(t.pending) > 0; {
		if err := t.runDisturbed(ctx, calm); err != nil {
			return fmt.Errorf("run %d of --seed %d: %w", t.report.Runs, t.report.Seed, err)
		}
	}
	if t.Output == "" {
		return nil
	}
	return t.staging.Publish()
}

func (t *trial) survey(ctx context.Context) error {
	submission, err := t.prepare(ctx)
	if err != nil || t.DryRun {
		return err
	}
	fmt.Fprintln(t.console.Stderr, "seed", t.report.Seed)
	t.report.Ordered = submission.Ordered
	if splits := int64(splitsPerNode * submission.Nodes); submission.Bytes < splits*smallInput {
		t.request.SplitSize = cmp.Or(t.request.SplitSize, submission.Bytes/splits+1)
	}
	return nil
}

func (t *trial) runDisturbed(ctx context.Context, calm client.JobInfo) error {
	if t.report.Runs == maxChaosRuns {
		return errors.New("the job keeps ending before a fault can strike; give it more input")
	}
	t.report.Runs++
	if err := errors.Join(os.RemoveAll(t.staging.Parts), t.throwaway.Settle(ctx)); err != nil {
		return err
	}
	info, err := t.runOnce(ctx, t.staging.Parts)
	if err != nil {
		return err
	}
	differences, err := chaos.CompareOutputs(t.staging.Work, t.staging.Parts, t.report.Ordered)
	t.report.Differences = append(append(t.report.Differences, differences...), chaos.CompareCounters(calm.Counters, info.Counters)...)
	t.report.Equal = len(t.report.Differences) == 0
	return err
}

// runOnce runs the job under the pending faults, and saves its output in dir.
func (t *trial) runOnce(ctx context.Context, dir string) (info client.JobInfo, err error) {
	id, err := t.mesh.Submit(ctx, t.request)
	if err != nil {
		return info, err
	}
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		info, err = t.mesh.Wait(waiting, id, t.console.Progress)
	}()
	blows, failure := t.disturb(ctx, ended)
	if failure != nil {
		stop()
	}
	if <-ended; failure != nil || err != nil {
		return info, cmp.Or(failure, err)
	}
	t.record(info, blows)
	if info.State != tracker.Succeeded {
		return info, t.console.Failure(info)
	}
	if err := t.mesh.SaveResult(ctx, info.ID, dir, nil); err != nil {
		return info, err
	}
	return info, t.mesh.DropResult(ctx, info.ID)
}

// disturb deals the pending faults one at a time, until the job has ended.
// Each blow that it returns is healed, and has the time that it really lasted.
func (t *trial) disturb(ctx context.Context, ended <-chan struct{}) (blows []chaos.Blow, _ error) {
	for _, fault := range t.pending {
		select {
		case <-time.After(time.Duration(fault.Moment * float64(t.pace))):
		case <-ended:
		}
		select {
		case <-ended:
			return blows, nil
		default:
		}
		blow, err := fault.Deal(ctx, t.throwaway, t.mesh)
		if err == nil {
			err = blow.Mend(ctx, ended)
		}
		if err != nil {
			return nil, err
		}
		blow.Lasts = time.Since(blow.At)
		blows = append(blows, blow)
	}
	return blows, nil
}

// record tells of a run. Faults that came too late for it stay pending.
func (t *trial) record(info client.JobInfo, blows []chaos.Blow) {
	name := "undisturbed"
	if t.report.Runs > 0 {
		name = fmt.Sprint("run ", t.report.Runs)
	}
	lost := 0
	for _, attempt := range info.Attempts {
		if attempt.State == tracker.AttemptLost {
			lost++
		}
	}
	fmt.Fprintf(t.console.Stderr, "%s: %s in %v, with %s, %d of them lost\n",
		name, info.State, jobcli.Took(info.Submitted, info.Ended), term.Count(len(info.Attempts), "attempt"), lost)
	hits := 0
	for ; hits < len(blows) && blows[hits].Hit(info); hits++ {
		blow := blows[hits]
		fault := ChaosFault{
			Run: t.report.Runs, Kind: blow.Name, Node: blow.Node.Name, Leader: blow.Led, Tasks: blow.Tasks,
			At: blow.At.Sub(info.Submitted.Time()).Seconds(), Lasted: blow.Lasts.Seconds(),
		}
		t.report.Faults = append(t.report.Faults, fault)
		fmt.Fprintf(t.console.Stderr, "  %v\n", fault)
	}
	if t.pending = t.pending[hits:]; hits == 0 {
		t.pace /= 2
	}
}
