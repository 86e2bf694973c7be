package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/streaming"
)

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
			if !scripts.given() {
				f.Program = args[0]
			} else if err := scripts.describe(cmd, &f.Job); err != nil {
				return err
			}
			return runChaos(cmd, &f, seed)
		},
	}
	f.register(cmd)
	cmd.Flags().IntVar(&f.Nodes, "nodes", 3, "how many node processes")
	cmd.Flags().Uint64Var(&seed, "seed", 0, "repeat the faults of the run that printed this seed (default: a random one)")
	scripts.register(cmd)
	cmd.Flag("output").Usage = "the `DIR` to create for the result (default: discard it)"
	cmd.Flag("json").Usage = "print the faults and the verdict as JSON"
	return cmd
}

func runChaos(cmd *cobra.Command, f *runFlags, seed uint64) error {
	console := &jobcli.Console{Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(), JSON: f.JSON}
	f.JSON = false // no result is printed, so the report needs no -o
	if err := f.check(cmd); err != nil {
		return err
	}
	report, err := f.Chaos(cmd.Context(), seed, console)
	switch {
	case err != nil || f.DryRun:
		return err
	case console.JSON:
		err = printJSON(cmd, report)
	default:
		_, err = fmt.Fprint(console.Stdout, report)
	}
	if !report.Equal {
		return errors.New("the runs differ; unless the job is random, reads the clock or sums floats, that is a bug in mrnode")
	}
	return err
}
