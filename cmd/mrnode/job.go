package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/jobcli"
	"github.com/mrmesh/mrnode/internal/outdir"
	"github.com/mrmesh/mrnode/internal/term"
	"github.com/mrmesh/mrnode/internal/tracker"
)

func newJobCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "job",
		Short: "List, inspect and cancel the mesh's jobs",
		Long:  "List, inspect and cancel the mesh's jobs. An ID may be shortened to any unique prefix.",
		Example: `  mrnode job list
  mrnode job show 3fa9`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newJobListCommand(), newJobShowCommand(), newJobWaitCommand(), newJobOutputCommand(), newJobLogsCommand(), newJobCancelCommand())
	return cmd
}

// jobVerb returns a command that takes one job's ID.
func jobVerb(verb, short string, run func(cmd *cobra.Command, mesh *client.Client, id string) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " ID", Short: short, Example: "  mrnode job " + verb + " 3fa9", Args: cobra.ExactArgs(1),
		RunE: withMesh(func(cmd *cobra.Command, mesh *client.Client, args []string) error { return run(cmd, mesh, args[0]) }),
	}
}

func newJobListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List jobs, oldest first", Example: "  mrnode job list", Args: cobra.NoArgs,
		RunE: withMesh(func(cmd *cobra.Command, mesh *client.Client, _ []string) error {
			jobs, err := mesh.Jobs(cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd, jobs)
			}
			table := newTable(cmd.OutOrStdout())
			fmt.Fprintln(table, "ID\tNAME\tSTATE\tSUBMITTED\tTOOK")
			for _, job := range jobs {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", job.ID, term.Safe(job.Name), job.State,
					job.Submitted.Time().Format(time.DateTime), took(job.Submitted, job.Ended))
			}
			return table.Flush()
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func took(start, end tracker.Time) string {
	if end == 0 {
		return "-"
	}
	return jobcli.Took(start, end).String()
}

func newJobShowCommand() *cobra.Command {
	var asJSON bool
	cmd := jobVerb("show", "Show a job's state, counters and attempts", func(cmd *cobra.Command, mesh *client.Client, id string) error {
		job, err := mesh.Job(cmd.Context(), id)
		if err != nil {
			return err
		}
		if asJSON {
			return printJSON(cmd, job)
		}
		return printJob(cmd.OutOrStdout(), job)
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printJob(w io.Writer, job client.JobInfo) error {
	fmt.Fprintf(w, "job %s (%s): %s\n", job.ID, term.Safe(job.Name), job.State)
	for _, line := range [][2]string{{"output", job.Output}, {"waiting", job.Waiting}, {"error", job.Error}} {
		if line[1] != "" {
			fmt.Fprintf(w, "%s: %s\n", line[0], term.SafeLines(line[1]))
		}
	}
	for _, record := range job.Skipped {
		fmt.Fprintf(w, "skipped: %s\n", term.Safe(record))
	}
	table := newTable(w)
	fmt.Fprintln(table, "\nSTAGE\tKIND\tDONE\tSTEPS")
	for i, stage := range job.Stages {
		fmt.Fprintf(table, "%d\t%s\t%d/%d\t%s\n", i, stage.Kind, stage.Done, stage.Tasks, term.Safe(stage.Steps))
	}
	fmt.Fprintln(table, "\nCOUNTER\tVALUE")
	for _, name := range slices.Sorted(maps.Keys(job.Counters)) {
		fmt.Fprintf(table, "%s\t%s\n", term.Safe(name), humanize.Comma(job.Counters[name]))
	}
	fmt.Fprintln(table, "\nATTEMPT\tTASK\tNODE\tSTATE\tTOOK\tNOTE")
	for _, a := range job.Attempts {
		note, _, _ := strings.Cut(a.Error, "\n")
		note = cmp.Or(note, a.Status)
		if note == "" && a.Kind == "map" && !a.Local {
			note = "read from another node"
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\n", a.ID, jobcli.TaskName(a), term.Safe(a.Node), a.State, took(a.Start, a.End), term.Safe(note))
	}
	return table.Flush()
}

func newJobWaitCommand() *cobra.Command {
	var asJSON bool
	cmd := jobVerb("wait", "Wait for a job to end, and exit as run would have", func(cmd *cobra.Command, mesh *client.Client, id string) error {
		console := &jobcli.Console{Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(), JSON: asJSON}
		job, err := mesh.Wait(cmd.Context(), id, console.Progress)
		if err != nil {
			return err
		}
		return console.Conclude(job)
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the job's report as JSON")
	return cmd
}

func newJobOutputCommand() *cobra.Command {
	var dir string
	cmd := jobVerb("output", "Fetch the result that a killed client never got", func(cmd *cobra.Command, mesh *client.Client, id string) error {
		console := &jobcli.Console{Stderr: cmd.ErrOrStderr()}
		job, err := mesh.Wait(cmd.Context(), id, console.Progress)
		switch {
		case err != nil:
			return err
		case job.State != tracker.Succeeded:
			return console.Conclude(job)
		case job.Output != "":
			return fmt.Errorf("job %s wrote its output to %s in the mesh; read it with mrnode fs", job.ID, job.Output)
		}
		var staging *outdir.Staging
		if dir != "" {
			if staging, err = outdir.Stage(dir, false); err != nil {
				return err
			}
			defer staging.Remove()
		}
		return collect(cmd.Context(), mesh, job.ID, staging, cmd.OutOrStdout())
	})
	cmd.Long = `Fetch the result of a job that was to print it or save it locally, and whose
client was killed or cut off. The mesh keeps such a result for a day, or until it
is fetched.`
	cmd.Flags().StringVarP(&dir, "output", "o", "", "the local `DIR` to create for the result (default: print it)")
	return cmd
}

func newJobCancelCommand() *cobra.Command {
	return jobVerb("cancel", "Stop a job; nothing of its output appears", func(cmd *cobra.Command, mesh *client.Client, id string) error {
		return mesh.Cancel(cmd.Context(), id)
	})
}
