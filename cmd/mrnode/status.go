package main

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/term"
)

func newStatusCommand() *cobra.Command {
	var asJSON, check bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show the mesh's nodes and the health of its blocks",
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
	fmt.Fprintln(table, "NODE\tADDRESS\tSTATE\tROLE\tTASKS\tMEMORY\tZONE")
	for _, node := range status.Nodes {
		role := "peer"
		if node.Voter {
			if role = "voter"; node.Name == status.Leader && node.State == api.Alive {
				role = "leader"
			}
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d/%d\t%v\t%s\n", term.Safe(node.Name), term.Safe(node.Addr), node.State, role,
			node.Running, node.Slots, term.Size(node.Memory), term.Safe(node.Zone))
	}
	if status.Paused != "" {
		fmt.Fprintf(table, "\nWork is paused: %s\n", term.Safe(status.Paused))
	} else {
		blocks := status.Blocks
		fmt.Fprintf(table, "\n%s, %d short of copies, %d missing\n", term.Count(blocks.Total, "block"), blocks.UnderReplicated, blocks.Missing)
	}
	return table.Flush()
}
