package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/streaming"
)

// chaosReport is what "mrnode chaos --json" prints.
type chaosReport struct {
	Seed  uint64 `json:"seed"`
	Nodes int    `json:"nodes"`
	// Runs counts the disturbed runs.
	Runs   int          `json:"runs"`
	Faults []chaosFault `json:"faults"`
	// Equal covers the records and counters, and their order if Ordered.
	Equal       bool     `json:"equal"`
	Ordered     bool     `json:"ordered"`
	Differences []string `json:"differences"`
}

// chaosFault is a fault that struck while the job ran.
type chaosFault struct {
	Run    int    `json:"run"`
	Kind   string `json:"kind"`
	Node   string `json:"node"`
	Leader bool   `json:"leader"`
	Tasks  int    `json:"tasks"`
	// At counts from the run's submission.
	At     float64 `json:"at_seconds"`
	Lasted float64 `json:"lasted_seconds"`
}

func (f chaosFault) String() string {
	seconds := func(s float64) time.Duration { return time.Duration(s * float64(time.Second)).Round(time.Millisecond) }
	role := "node"
	if f.Leader {
		role = "leader"
	}
	return fmt.Sprintf("at %v: %s %s %s, which was running %s; back after %v",
		seconds(f.At), f.Kind, role, f.Node, term.Count(f.Tasks, "task"), seconds(f.Lasted))
}

func newChaosCommand() *cobra.Command {
	var f runFlags
	var scripts streamFlags
	var seed uint64
	cmd := &cobra.Command{
		Use:   "chaos JOB -i PATH [-o DIR]",
		Short: "Check that a job's answer survives killed and frozen nodes",
		Long: `Run a job on a throwaway mesh: once undisturbed, and again while nodes are
killed, frozen and restarted. Each of these strikes the leader once and another
node once, and a short job is repeated until all six have struck.

It exits with 1 unless records and counters are the same every time. A job that
is random, reads the clock or sums floats may differ without any fault. With -o
it keeps the output of the last run.

For a streaming job, give the flags of "mrnode stream" in place of JOB.`,
		Example: `  mrnode chaos wordcount -i notes.txt
  mrnode chaos ./myjob -i data --nodes 5 --seed 7
  mrnode chaos --mapper 'cut -f 2' --reducer 'uniq -c' -i visits.tsv`,
		Args: func(cmd *cobra.Command, args []string) error {
			if scripts.given() && (len(args) == 0 || slices.Equal(args, []string{streaming.Name})) {
				return nil
			}
			return cmp.Or(oneJob(cmd, args), scripts.refuse())
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("seed") {
				seed = rand.Uint64N(1e9)
			}
			if scripts.given() {
				return scripts.run(cmd, &f, func() error { return runChaos(cmd, &f, streaming.Name, seed) })
			}
			return runChaos(cmd, &f, args[0], seed)
		},
	}
	f.register(cmd)
	cmd.Flags().IntVar(&f.nodes, "nodes", 3, "how many node processes")
	cmd.Flags().Uint64Var(&seed, "seed", 0, "repeat the faults of the run that printed this seed (default: a random one)")
	scripts.register(cmd)
	cmd.Flag("output").Usage = "the `DIR` to create for the result (default: discard it)"
	cmd.Flag("json").Usage = "print the faults and the verdict as JSON"
	return cmd
}

func runChaos(cmd *cobra.Command, f *runFlags, name string, seed uint64) error {
	ctx := cmd.Context()
	console := &jobcli.Console{Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(), JSON: f.JSON}
	f.JSON = false // no result is printed, so the report needs no -o
	if err := f.check(cmd); err != nil {
		return err
	}
	job, err := f.meshJob(name, console)
	if err != nil {
		return err
	}
	job.Printed = false
	t := &trial{
		meshRun: meshRun{flags: f, console: console}, job: job,
		report: chaosReport{Seed: seed, Nodes: f.nodes, Faults: []chaosFault{}, Differences: []string{}},
	}
	if err := t.startThrowaway(ctx); err != nil {
		return err
	}
	defer t.close()
	if err := t.conduct(ctx); err != nil || f.DryRun {
		return err
	}
	if console.JSON {
		err = printJSON(cmd, t.report)
	} else {
		err = t.report.printVerdict(console.Stdout)
	}
	if !t.report.Equal {
		return errors.New("the runs differ; unless the job is random, reads the clock or sums floats, that is a bug in mrnode")
	}
	return err
}

func (r chaosReport) printVerdict(w io.Writer) error {
	verdict := "equal: the same records and counters"
	switch {
	case !r.Equal:
		verdict = "different"
	case r.Ordered:
		verdict += ", in the same order"
	}
	text := fmt.Sprintf("after %s in %s (--seed %d), the outputs are %s\n", term.Count(len(r.Faults), "fault"), term.Count(r.Runs, "run"), r.Seed, verdict)
	for _, difference := range r.Differences {
		text += "  " + term.Safe(difference) + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}
