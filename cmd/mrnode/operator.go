package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/internal/base/machine"
	"github.com/mrmesh/mrnode/transfer"
)

// operatorCommands returns the commands that look after a mesh, other than start and status.
func operatorCommands() []*cobra.Command {
	commands := []*cobra.Command{newLoginCommand(), newDrainCommand(), newBackupCommand(), newReclaimCommand()}
	for _, cmd := range commands {
		addMeshFlags(cmd)
	}
	return append(commands, newTokenCommand(), newLogoutCommand(), newRecoverCommand(), newRestoreCommand(), newVersionCommand())
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print this build's version and protocol",
		Long:    "Print this build's version and protocol. Builds with the same protocol can share a mesh.",
		Example: "  mrnode version",
		Args:    cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "mrnode %s %s, protocol %s\n", machine.Build(), machine.Platform, transfer.ProtocolVersion())
		},
	}
}
