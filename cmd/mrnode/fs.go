package main

import (
	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
)

func newFSCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fs",
		Short: "Store, read and remove files in the mesh",
		Long: `Store, read and remove files in the mesh.

Mesh paths start at /, and may have the prefix "mesh:". Quote a glob, so that
the shell leaves it alone.`,
		Example: `  mrnode fs put logs /logs
  mrnode fs ls /logs
  mrnode fs cat '/logs/2024-*.txt'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		newPutCommand(), newGetCommand(), newCatCommand(), newLsCommand(), newStatCommand(), newDuCommand(),
		newMkdirCommand(), newMvCommand(), newRmCommand(), newTrashCommand(), newCheckCommand(),
	)
	return cmd
}

// withFiles checks mesh paths, so that bad usage shows without a mesh, and then calls use.
func withFiles(cmd *cobra.Command, paths []string, use func(*client.Client) error) error {
	for _, path := range paths {
		if _, err := catalog.CleanPath(path); err != nil {
			return jobcli.Usagef("%v", err)
		}
	}
	mesh, err := connect(cmd)
	if err != nil {
		return err
	}
	defer mesh.Close()
	return use(mesh)
}

// orRoot is the paths of a command that looks at everything if it is given none.
func orRoot(paths []string) []string {
	if len(paths) == 0 {
		return []string{"/"}
	}
	return paths
}
