package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/node"
)

const noFileData = "A backup holds no file data: files can be read only while their blocks are on the nodes' disks."

func addRebuildFlags(cmd *cobra.Command, r *node.Rebuild) {
	cmd.Flags().StringVar(&r.DataDir, "data", defaultDataDir(), "the stopped node's data directory, `DIR`")
	cmd.Flags().BoolVar(&r.DryRun, "dry-run", false, "say what would be kept, and change nothing")
	cmd.Flags().String("peer", "", "also look for the running mesh at `HOST:PORT[,...]` (or set MRNODE_PEER)")
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		r.Peers, err = parseAddrs("--peer", givenPeers(cmd))
		return err
	}
}

func describeCoverage(c api.Coverage) string {
	text := fmt.Sprintf("the names of %s and the history of %s", term.Count(c.Files, "file"), term.Count(c.Jobs, "job"))
	if c.Time.IsZero() {
		return text
	}
	return text + ", as of " + c.Time.Local().Format(time.RFC3339)
}

func reportRebuild(cmd *cobra.Command, r node.Rebuild, covers api.Coverage) {
	if r.DryRun {
		fmt.Fprintf(cmd.OutOrStdout(), "The mesh would have %s. Nothing was changed.\n", describeCoverage(covers))
		return
	}
	fmt.Fprintf(cmd.OutOrStdout(), `The mesh has %s.
This node is now its only voter, and jobs that were running have failed. Next:
  1. mrnode start --data %s
  2. Start the other nodes. They follow this one and keep their blocks. Give
     them --join if it is not at an address that they know.
  3. Check the files with "mrnode fs check /". No unused block is deleted until
     you run "mrnode reclaim".
`, describeCoverage(covers), term.Safe(r.DataDir))
}

func newRecoverCommand() *cobra.Command {
	var r node.Rebuild
	cmd := &cobra.Command{
		Use:   "recover [--data DIR]",
		Short: "Rebuild a mesh that has lost its majority for good",
		Long: `Make a stopped node the only voter of its mesh, with all that its log holds. Use it
only when most voters are gone for good: changes that this node had not received
are lost. Run it on one node, and leave the other survivors running, so that it
can refuse if one of them has a later log.`,
		Example: "  mrnode recover --dry-run\n  mrnode recover && mrnode start",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			covers, err := node.Recover(cmd.Context(), r)
			if err == nil {
				reportRebuild(cmd, r, covers)
			}
			return err
		},
	}
	addRebuildFlags(cmd, &r)
	return cmd
}

func newRestoreCommand() *cobra.Command {
	var r node.Rebuild
	var tokenFile string
	cmd := &cobra.Command{
		Use:   "restore FILE [--data DIR]",
		Short: "Put a mesh's file names and job history back from a backup",
		Long: `Make a stopped node the only voter of its mesh, with the names and history in a
backup. Later changes are lost. First stop every node. An empty data directory
will do too, given the mesh's token.

` + noFileData,
		Example: "  mrnode restore mesh.backup && mrnode start",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if r.Token, err = tokenInFile(tokenFile); err != nil {
				return err
			}
			covers, err := node.Restore(cmd.Context(), r, args[0])
			if err == nil {
				reportRebuild(cmd, r, covers)
				fmt.Fprintln(cmd.OutOrStdout(), noFileData)
			}
			return err
		},
	}
	addRebuildFlags(cmd, &r)
	cmd.Flags().StringVar(&tokenFile, "token-file", "", "read the mesh's token from `FILE`, for an empty data directory")
	return cmd
}

func newBackupCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "backup FILE",
		Short:   "Save a mesh's file names and job history",
		Long:    "Save a running mesh's file names and job history, for \"mrnode restore\".\n\n" + noFileData,
		Example: "  mrnode backup mesh.backup",
		Args:    cobra.ExactArgs(1),
		RunE: withMesh(func(cmd *cobra.Command, mesh *client.Client, args []string) error {
			switch info, err := os.Lstat(args[0]); {
			case err != nil:
			case !info.Mode().IsRegular():
				return fmt.Errorf("%s is not a plain file; name one to write", args[0])
			case !force:
				return fmt.Errorf("%s already exists; pass --force to replace it", args[0])
			}
			backup, err := mesh.Backup(cmd.Context())
			if err != nil {
				return err
			}
			if err := disk.WriteFile(args[0], backup.Content, 0o600); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Saved %s (%v).\n%s\n", describeCoverage(backup.Covers), term.Size(len(backup.Content)), noFileData)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	return cmd
}

func newReclaimCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "reclaim",
		Short: "Let a recovered or restored mesh delete unused blocks again",
		Long: `After recover or restore, the nodes may hold blocks of files that the mesh no longer
knows. It keeps all unused blocks, so that a later backup can still bring those
files back. Run this once you are content with the files that there are.`,
		Example: "  mrnode reclaim",
		Args:    cobra.NoArgs,
		RunE: withMesh(func(cmd *cobra.Command, mesh *client.Client, _ []string) error {
			switch status, err := mesh.Status(cmd.Context()); {
			case err != nil:
				return err
			case status.Paused != "":
				return errors.New(status.Paused)
			case status.Hold == "":
				fmt.Fprintln(cmd.ErrOrStderr(), "the mesh is holding no blocks back")
				return nil
			}
			err := mesh.Reclaim(cmd.Context())
			if err == nil {
				fmt.Fprintln(cmd.ErrOrStderr(), "the nodes now delete the blocks that no file uses")
			}
			return err
		}),
	}
}
