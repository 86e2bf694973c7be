package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
)

const (
	// Columns of a name in the list of jobs, and of a note on an attempt.
	listedName, listedNote = 40, 100
	shownAttempts          = 30
)

func newJobListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List jobs, oldest first", Example: "  mrnode job list", Args: cobra.NoArgs,
		RunE: withMesh(func(cmd *cobra.Command, mesh *client.Client, _ []string) error {
			jobs, err := mesh.Jobs(cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd, jobs)
			}
			rows := [][]string{{"ID", "NAME", "STATE", "TASKS", "SUBMITTED", "TOOK"}}
			for _, job := range jobs {
				var done, tasks int
				for _, stage := range job.Stages {
					done, tasks = done+stage.Done, tasks+stage.Tasks
				}
				rows = append(rows, []string{
					job.ID, term.Cut(term.Safe(job.Name), listedName), string(job.State), fmt.Sprintf("%d/%d", done, tasks),
					job.Submitted.Time().Format(time.DateTime), took(job.Submitted, job.Ended),
				})
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), term.Table("", rows))
			return err
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// took describes a time that may not have begun or ended.
func took(start, end client.Time) string {
	switch {
	case start == 0:
		return "-"
	case end == 0:
		return term.Clock(max(time.Since(start.Time()), 0)) + " so far"
	}
	return jobcli.Took(start, end).String()
}

func newJobShowCommand() *cobra.Command {
	var asJSON, all bool
	cmd := jobVerb("show", "Show a job's state, stages, counters and attempts", func(cmd *cobra.Command, mesh *client.Client, id string) error {
		job, err := mesh.Job(cmd.Context(), id)
		if err != nil {
			return err
		}
		if asJSON {
			return printJSON(cmd, job)
		}
		sections := []string{jobHeading(job), stageTable(job), asLines(jobcli.Findings(job)), eventList(job), counterTable(job), attemptTable(job, all)}
		_, err = fmt.Fprint(cmd.OutOrStdout(), strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "" }), "\n"))
		return err
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&all, "all", false, fmt.Sprintf("list all attempts, not only %d", shownAttempts))
	return cmd
}

func asLines(lines []string) string { return strings.Join(append(lines, ""), "\n") }

func jobHeading(job client.JobInfo) string {
	lines := []string{
		fmt.Sprintf("job %s (%s): %s", job.ID, term.Safe(job.Name), job.State),
		"submitted: " + job.Submitted.Time().Format(time.DateTime), "took: " + took(job.Submitted, job.Ended),
	}
	for _, line := range [][2]string{{"output", job.Output}, {"waiting", job.Waiting}} {
		if line[1] != "" {
			lines = append(lines, line[0]+": "+term.Safe(line[1]))
		}
	}
	for _, record := range job.Skipped {
		lines = append(lines, "skipped: "+term.Safe(record))
	}
	if job.Error != "" {
		lines = append(lines, "error: "+term.SafeLines(job.Error)+jobcli.Hints(job))
	}
	return asLines(lines)
}

func stageTable(job client.JobInfo) string {
	rows := [][]string{{"STAGE", "KIND", "DONE", "TOOK", "INPUT", "LOCAL", "STEPS"}}
	for i, stage := range job.Stages {
		rows = append(rows, []string{
			fmt.Sprint(i), stage.Kind, fmt.Sprintf("%d/%d", stage.Done, stage.Tasks), took(stage.Start, cmp.Or(stage.End, job.Ended)),
			fmt.Sprintf("%v", term.Size(stage.Bytes)), cmp.Or(jobcli.Locality(stage), "-"), stage.Steps,
		})
	}
	return term.Table("", rows)
}

func eventList(job client.JobInfo) string {
	var lines []string
	for _, event := range job.Events {
		lines = append(lines, jobcli.EventLine(event))
	}
	return asLines(lines)
}

func counterTable(job client.JobInfo) string {
	rows := [][]string{{"COUNTER", "VALUE"}}
	for _, name := range slices.Sorted(maps.Keys(job.Counters)) {
		rows = append(rows, []string{name, humanize.Comma(job.Counters[name])})
	}
	return term.Table("", rows)
}

func attemptTable(job client.JobInfo, all bool) string {
	attempts, more := job.Attempts, ""
	if len(attempts) == 0 {
		return ""
	}
	if !all && len(attempts) > shownAttempts {
		attempts = mostTelling(attempts)
		more = fmt.Sprintf("and %s more; --all lists them\n", humanize.Comma(int64(len(job.Attempts)-len(attempts))))
	}
	rows := [][]string{{"ATTEMPT", "TASK", "NODE", "STATE", "TOOK", "INPUT", "NOTE"}}
	for _, a := range attempts {
		note, _, _ := strings.Cut(a.Error, "\n")
		if note = cmp.Or(note, a.Status); note == "" && a.Kind == "map" && !a.Local {
			note = "read from another node"
		}
		rows = append(rows, []string{
			fmt.Sprint(a.ID), jobcli.TaskName(a), a.Node, string(a.State), took(a.Start, a.End),
			fmt.Sprintf("%v", term.Size(a.Bytes)), term.Cut(term.Safe(note), listedNote),
		})
	}
	return term.Table("", rows) + more
}

// mostTelling prefers attempts that went wrong or are running, and then slow ones.
func mostTelling(attempts []client.AttemptInfo) []client.AttemptInfo {
	rank := map[client.AttemptState]int{client.AttemptFailed: 3, client.AttemptRunning: 2, client.AttemptLost: 1}
	chosen := slices.SortedStableFunc(slices.Values(attempts), func(a, b client.AttemptInfo) int {
		return cmp.Or(cmp.Compare(rank[b.State], rank[a.State]), cmp.Compare(b.End-b.Start, a.End-a.Start))
	})[:shownAttempts]
	slices.SortFunc(chosen, func(a, b client.AttemptInfo) int { return cmp.Compare(a.ID, b.ID) })
	return chosen
}
