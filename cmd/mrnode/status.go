package main

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/term"
)

func newStatusCommand() *cobra.Command {
	var asJSON, check bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show the mesh's nodes, the health of its blocks, and how many nodes may fail",
		Example: "  mrnode status --peer 10.0.0.1:7700 --token-file token",
		Args:    cobra.NoArgs,
		RunE: withMesh(func(cmd *cobra.Command, mesh *client.Client, _ []string) error {
			status, err := mesh.Status(cmd.Context())
			switch {
			case err != nil:
			case asJSON:
				err = printJSON(cmd, status)
			default:
				err = printStatus(cmd.OutOrStdout(), status)
			}
			switch {
			case err != nil || !check:
				return err
			case status.Paused != "":
				return errors.New(status.Paused)
			case status.Blocks.Missing > 0:
				return fmt.Errorf("no live node has a copy of %s", term.Count(status.Blocks.Missing, "block"))
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&check, "check", false, "exit with 1 without a majority or with missing blocks")
	return cmd
}

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

func printStatus(w io.Writer, status api.MeshStatus) error {
	table := newTable(w)
	fmt.Fprintln(table, "NODE\tADDRESS\tSTATE\tROLE\tTASKS\tLOAD\tMEMORY\tSTORED\tDISK FREE\tZONE")
	for _, node := range status.Nodes {
		load, free, stored := "-", "-", "-"
		if status.Paused == "" { // only a leader knows it
			stored = fmt.Sprint(term.Size(node.Stored))
		}
		if node.State != api.Dead && node.DiskSize > 0 {
			load, free = fmt.Sprintf("%.0f%%", 100*node.Load), fmt.Sprintf("%v (%d%%)", term.Size(node.DiskFree), 100*node.DiskFree/node.DiskSize)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d/%d\t%s\t%v\t%v\t%s\t%s\n", term.Safe(node.Name), term.Safe(node.Addr), node.State, roleOf(node, status.Leader),
			node.Running, node.Slots, load, term.Size(node.Memory), stored, free, term.Safe(node.Zone))
	}
	if status.Paused != "" {
		fmt.Fprintf(table, "\nWork is paused: %s\n", term.Safe(status.Paused))
		return table.Flush()
	}
	blocks := status.Blocks
	fmt.Fprintf(table, "\n%s, %d short of copies, %d missing\n", term.Count(blocks.Total, "block"), blocks.UnderReplicated, blocks.Missing)
	if status.Hold != "" {
		fmt.Fprintln(table, term.Safe(status.Hold))
	}
	if status.Spare > 0 {
		fmt.Fprintf(table, "%s may fail, no matter which, and work goes on with every file whole.\n", term.Count(status.Spare, "more node"))
	} else {
		fmt.Fprintln(table, "No more nodes may fail: the next could pause the mesh or put a file out of reach.")
	}
	return table.Flush()
}

func roleOf(node api.NodeStatus, leader string) string {
	switch {
	case !node.Voter:
		return "peer"
	case node.Name == leader && node.State != api.Dead:
		return "leader"
	}
	return "voter"
}
