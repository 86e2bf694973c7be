package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/term"
)

// drainNotice is the least time between two lines of a drain's progress.
const drainNotice = 2 * time.Second

func newDrainCommand() *cobra.Command {
	var cancel, asJSON bool
	cmd := &cobra.Command{
		Use:   "drain [--cancel] NAME",
		Short: "Empty a node so that it can be switched off",
		Long: `Move a node's blocks and vote to the others, and let the jobs and uploads that use
it finish. The command exits with 0 when it is safe to switch the node off, and
with 1 if that cannot be reached.

The node takes nothing new until the drain is cancelled, even after a restart.
Ctrl-C only stops watching. A restart or an upgrade needs no drain.`,
		Example: "  mrnode drain three\n  mrnode drain --cancel three",
		Args:    cobra.ExactArgs(1),
		RunE: withMesh(func(cmd *cobra.Command, mesh *client.Client, args []string) error {
			name := term.Safe(args[0])
			if cancel {
				err := mesh.CancelDrain(cmd.Context(), args[0])
				if err == nil {
					fmt.Fprintf(cmd.ErrOrStderr(), "node %s is no longer draining\n", name)
				}
				return err
			}
			progress, err := mesh.Drain(cmd.Context(), args[0], narrateDrain(cmd.ErrOrStderr(), name))
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd, progress)
			case progress.Caveat != "":
				fmt.Fprintln(cmd.ErrOrStderr(), "warning:", term.Safe(progress.Caveat))
			}
			if status, err := mesh.Status(cmd.Context()); err == nil { // the drain is done with or without it
				warnOfLoneVoter(cmd.ErrOrStderr(), status)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "it is safe to switch node %s off\n", name)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&cancel, "cancel", false, "let the node take blocks, tasks and a vote again")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the outcome as JSON")
	return cmd
}

// warnOfLoneVoter speaks when two nodes stay, which look as if either could fail.
func warnOfLoneVoter(w io.Writer, status api.MeshStatus) {
	var voters, staying int
	for _, node := range status.Nodes {
		if node.Voter {
			voters++
		}
		if node.State == api.Alive {
			staying++
		}
	}
	if voters == 1 && staying == 2 {
		fmt.Fprintf(w, "warning: two nodes have only one voter, so the mesh pauses whenever node %s is down; add a node\n", term.Safe(status.Leader))
	}
}

func narrateDrain(w io.Writer, name string) func(client.DrainProgress) {
	var said string
	var saidAt time.Time
	return func(progress client.DrainProgress) {
		if now := drainAwaits(progress); now != said && time.Since(saidAt) >= drainNotice {
			said, saidAt = now, time.Now()
			fmt.Fprintf(w, "draining node %s: waiting for %s\n", name, now)
		}
	}
}

func drainAwaits(p client.DrainProgress) string {
	var waits []string
	if p.Blocks > 0 && p.Caveat == "" {
		waits = append(waits, fmt.Sprintf("%s (%v) to move", term.Count(p.Blocks, "block"), term.Size(p.Bytes)))
	}
	if p.Jobs > 0 {
		waits = append(waits, term.Count(p.Jobs, "job")+" with tasks or output there")
	}
	if p.Uploads > 0 {
		waits = append(waits, term.Count(p.Uploads, "upload")+" from before the drain")
	}
	if p.Voter {
		waits = append(waits, "its vote to move")
	}
	if len(waits) == 0 {
		return "the voters to settle"
	}
	return strings.Join(waits, ", ")
}
