package main

import "github.com/spf13/cobra"

// operatorCommands returns the commands that look after a mesh, other than start and status.
func operatorCommands() []*cobra.Command {
	commands := []*cobra.Command{newLoginCommand(), newDrainCommand(), newBackupCommand(), newReclaimCommand()}
	for _, cmd := range commands {
		addMeshFlags(cmd)
	}
	return append(commands, newInitCommand(), newTokenCommand(), newLogoutCommand(), newRecoverCommand(), newRestoreCommand(), newVersionCommand())
}
