package main

import (
	"bufio"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/term"
)

func newMkdirCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "mkdir PATH...",
		Short:   "Make folders, and their parents",
		Example: "  mrnode fs mkdir /data/incoming",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withFiles(cmd, args, func(mesh *client.Client) error { return mesh.Mkdir(cmd.Context(), args...) })
		},
	}
	cmd.Flags().BoolP("parents", "p", false, "changes nothing: parents are always made")
	return cmd
}

func newMvCommand() *cobra.Command {
	var options client.MoveOptions
	cmd := &cobra.Command{
		Use:   "mv PATH... DEST",
		Short: "Rename or move files and folders",
		Long: `Rename a file or a folder to DEST. Move it into DEST if that is a folder or ends
with /, or if there are several or PATH is a glob. Missing parents are made, no
data is copied, and running jobs keep their input.`,
		Example: `  mrnode fs mv /data/new.csv /data/current.csv
  mrnode fs mv '/logs/2023-*' /archive`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withFiles(cmd, args, func(mesh *client.Client) error {
				return mesh.Move(cmd.Context(), args[:len(args)-1], args[len(args)-1], options)
			})
		},
	}
	cmd.Flags().BoolVarP(&options.Force, "force", "f", false, "send what is in the way to the trash")
	return cmd
}

func newRmCommand() *cobra.Command {
	var options client.RemoveOptions
	cmd := &cobra.Command{
		Use:   "rm PATH...",
		Short: "Move files and folders to the trash",
		Long: `Move files and folders to the trash, from where "mrnode fs trash restore" brings
them back for a day. Running jobs keep their input.`,
		Example: `  mrnode fs rm -r /results/counts '/logs/2023-*'`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withFiles(cmd, args, func(mesh *client.Client) error { return mesh.Remove(cmd.Context(), args, options) })
		},
	}
	cmd.Flags().BoolVarP(&options.Recursive, "recursive", "r", false, "remove folders with all that they hold")
	cmd.Flags().BoolVarP(&options.IgnoreMissing, "force", "f", false, "pass over paths that are not there")
	cmd.Flags().BoolVar(&options.SkipTrash, "skip-trash", false, "delete for good, and free the room at once")
	return cmd
}

func newTrashCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trash",
		Short: "List, restore or delete what was removed in the last day",
		Long: `The trash keeps for a day what rm has removed, and what --force or a job's
--overwrite has replaced. Until then it takes up room.`,
		Example: "  mrnode fs trash ls\n  mrnode fs trash restore /results/counts",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newTrashLsCommand(), newTrashRestoreCommand(), &cobra.Command{
		Use:     "empty",
		Short:   "Delete for good all that is in the trash, and what interrupted puts have left",
		Example: "  mrnode fs trash empty",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withFiles(cmd, nil, func(mesh *client.Client) error { return mesh.EmptyTrash(cmd.Context()) })
		},
	})
	return cmd
}

func newTrashLsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "ls [PATH]",
		Aliases: []string{"list"},
		Short:   "List the trash, or what was removed from a path or matches a glob",
		Example: "  mrnode fs trash ls\n  mrnode fs trash ls '/logs/*.gz'",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withFiles(cmd, args, func(mesh *client.Client) error {
				trash, err := mesh.ListTrash(cmd.Context(), orRoot(args)[0])
				if err != nil {
					return err
				}
				if asJSON {
					return printJSON(cmd, trash)
				}
				if trash.Unfinished > 0 {
					fmt.Fprintf(cmd.ErrOrStderr(), "interrupted puts keep %v\n", term.Size(trash.Unfinished))
				}
				if len(trash.Items) == 0 {
					fmt.Fprintf(cmd.ErrOrStderr(), "the trash holds nothing from %s\n", term.Safe(orRoot(args)[0]))
					return nil
				}
				return printTrash(cmd.OutOrStdout(), trash.Items)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON object")
	return cmd
}

func printTrash(w io.Writer, items []client.TrashItem) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%6s  %-19s  %9s  %7s  %s\n", "ID", "REMOVED", "SIZE", "FILES", "PATH")
	for _, item := range items {
		fmt.Fprintf(out, "%6d  %s  %9s  %7d  %s\n", item.ID, item.Removed.Format(time.DateTime), fmt.Sprint(term.Size(item.Size)), item.Files, shownPath(item.Path, item.Folder))
	}
	return out.Flush()
}

func newTrashRestoreCommand() *cobra.Command {
	var options client.RestoreOptions
	cmd := &cobra.Command{
		Use:   "restore PATH...",
		Short: "Bring removed files and folders back",
		Long: `Bring back what was removed from a path or from below it, or what matches a
glob. PATH may lie inside a removed folder. Of items that had the same path, the
latest comes back, unless --id names another.`,
		Example: `  mrnode fs trash restore /results/counts
  mrnode fs trash restore --id 7 --to /results/older /results/counts`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withFiles(cmd, args, func(mesh *client.Client) error {
				items, err := mesh.Restore(cmd.Context(), args, options)
				if err != nil {
					return err
				}
				var total client.Usage
				for _, item := range items {
					total.Files, total.Size = total.Files+item.Files, total.Size+item.Size
				}
				fmt.Fprintf(cmd.ErrOrStderr(), "restored %s, %v\n", term.Count(total.Files, "file"), term.Size(total.Size))
				return nil
			})
		},
	}
	cmd.Flags().Uint64Var(&options.ID, "id", 0, `the ID that "trash ls" shows`)
	cmd.Flags().StringVar(&options.To, "to", "", "another path to restore to")
	cmd.Flags().BoolVarP(&options.Force, "force", "f", false, "send what is in the way to the trash")
	return cmd
}
