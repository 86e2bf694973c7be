package main

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
)

func newJobLogsCommand() *cobra.Command {
	var follow, failed bool
	var attempt uint64
	cmd := jobVerb("logs", "Print what a job's tasks printed, from all nodes", func(cmd *cobra.Command, mesh *client.Client, id string) error {
		printer := &logPrinter{out: cmd.OutOrStdout(), logs: map[client.AttemptID]*jobcli.TaskLog{}}
		options := client.LogOptions{Follow: follow, Only: func(a client.AttemptInfo) bool {
			return (!failed || a.State == client.AttemptFailed) && (!cmd.Flags().Changed("attempt") || uint64(a.ID) == attempt)
		}}
		silent, err := mesh.Logs(cmd.Context(), id, options, func(a client.AttemptInfo, text []byte) error {
			return printer.print(a, text, !follow || a.End != 0)
		})
		printer.finish()
		console := jobcli.Console{Stderr: cmd.ErrOrStderr()}
		if console.Unreached("logs", silent); err == nil && len(silent)+len(printer.logs) == 0 {
			fmt.Fprintln(cmd.ErrOrStderr(), "there are no such logs: the tasks printed nothing, or newer logs have taken their room")
		}
		return err
	})
	cmd.Example = `  mrnode job logs 3fa9
  mrnode job logs -f 3fa9
  mrnode job logs --failed 3fa9`
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing until the job ends")
	cmd.Flags().BoolVar(&failed, "failed", false, "only the attempts that failed")
	cmd.Flags().Uint64Var(&attempt, "attempt", 0, "only the attempt with this `NUMBER`, which job show lists")
	return cmd
}

// logPrinter puts a heading wherever the lines of another attempt begin.
type logPrinter struct {
	out     io.Writer
	logs    map[client.AttemptID]*jobcli.TaskLog
	current *headedLog
}

type headedLog struct {
	printer *logPrinter
	attempt client.AttemptInfo
}

func (l *headedLog) Write(lines []byte) (int, error) {
	if a := l.attempt; l.printer.current != l {
		l.printer.current = l
		fmt.Fprintf(l.printer.out, "== attempt %d, %s, on %s: %s\n", a.ID, jobcli.TaskName(a), term.Safe(a.Node), a.State)
	}
	return l.printer.out.Write(lines)
}

func (p *logPrinter) print(a client.AttemptInfo, text []byte, ended bool) error {
	if p.logs[a.ID] == nil {
		p.logs[a.ID] = jobcli.NewTaskLog(&headedLog{printer: p, attempt: a})
	}
	_, err := p.logs[a.ID].Write(text)
	if ended {
		p.logs[a.ID].Finish()
	}
	return err
}

func (p *logPrinter) finish() {
	for _, id := range slices.Sorted(maps.Keys(p.logs)) {
		p.logs[id].Finish()
	}
}
