package main

import (
	"errors"
	"fmt"
	"io"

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

func printStatus(w io.Writer, status api.MeshStatus) error {
	rows := [][]string{{"NODE", "ADDRESS", "STATE", "ROLE", "TASKS", "LOAD", "MEMORY", "STORED", "DISK FREE", "ZONE"}}
	for _, node := range status.Nodes {
		load, free, stored := "-", "-", "-"
		if status.Paused == "" { // only a leader knows it
			stored = fmt.Sprint(term.Size(node.Stored))
		}
		if node.State != api.Dead && node.DiskSize > 0 {
			load, free = fmt.Sprintf("%.0f%%", 100*node.Load), fmt.Sprintf("%v (%d%%)", term.Size(node.DiskFree), 100*node.DiskFree/node.DiskSize)
		}
		rows = append(rows, []string{
			node.Name, node.Addr, node.State, roleOf(node, status.Leader), fmt.Sprintf("%d/%d", node.Running, node.Slots),
			load, fmt.Sprint(term.Size(node.Memory)), stored, free, node.Zone,
		})
	}
	_, err := fmt.Fprint(w, term.Table("", rows), "\n", asLines(healthLines(status)))
	return err
}

func healthLines(status api.MeshStatus) []string {
	if status.Paused != "" {
		return []string{"Work is paused: " + term.Safe(status.Paused)}
	}
	blocks := status.Blocks
	lines := []string{fmt.Sprintf("%s, %d short of copies, %d missing", term.Count(blocks.Total, "block"), blocks.UnderReplicated, blocks.Missing)}
	if status.Hold != "" {
		lines = append(lines, term.Safe(status.Hold))
	}
	if status.Spare > 0 {
		return append(lines, term.Count(status.Spare, "more node")+" may fail, no matter which, and work goes on with every file whole.")
	}
	return append(lines, "No more nodes may fail: the next could pause the mesh or put a file out of reach.")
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
