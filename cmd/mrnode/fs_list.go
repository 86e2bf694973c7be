package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/catalog"
)

func newLsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "ls [PATH...]",
		Aliases: []string{"list"},
		Short:   "List a folder, or what a glob matches",
		Example: "  mrnode fs ls /data\n  mrnode fs ls --json '/data/**/*.gz'",
		RunE: func(cmd *cobra.Command, args []string) error {
			return withFiles(cmd, args, func(mesh *client.Client) error {
				infos, err := mesh.List(cmd.Context(), orRoot(args)...)
				if err != nil {
					return err
				}
				if asJSON {
					return printJSON(cmd, infos)
				}
				return printListing(cmd.OutOrStdout(), infos)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

// shownPath ends a folder's path with a slash.
func shownPath(path string, folder bool) string {
	if folder {
		path = strings.TrimSuffix(path, "/") + "/"
	}
	return term.Safe(path)
}

func printListing(w io.Writer, infos []client.FileInfo) error {
	out := bufio.NewWriter(w)
	for _, info := range infos {
		size := fmt.Sprint(term.Size(info.Size))
		if info.Folder {
			size = "-"
		}
		fmt.Fprintf(out, "%9s  %s  %s\n", size, info.Modified.Format(time.DateTime), shownPath(info.Path, info.Folder))
	}
	return out.Flush()
}

func newStatCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "stat PATH",
		Short:   "Show a file's size, and where its blocks are",
		Example: "  mrnode fs stat --json /data/weather.txt",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withFiles(cmd, args, func(mesh *client.Client) error {
				infos, err := mesh.Stat(cmd.Context(), args[0])
				if err != nil {
					return err
				}
				if !asJSON {
					return printFileDetails(cmd.OutOrStdout(), infos)
				}
				if named, _ := catalog.CleanPath(args[0]); infos[0].Path == named {
					return printJSON(cmd, infos[0])
				}
				return printJSON(cmd, infos)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON object, or an array for a glob")
	return cmd
}

func printFileDetails(w io.Writer, infos []client.FileInfo) error {
	out := bufio.NewWriter(w)
	for _, info := range infos {
		if info.Folder {
			fmt.Fprintf(out, "%s: a folder\n", term.Safe(info.Path))
			continue
		}
		fmt.Fprintf(out, "%s: %s in %s, written %s\n", term.Safe(info.Path),
			term.Count(int(info.Size), "byte"), term.Count(len(info.Blocks), "block"), info.Modified.Format(time.DateTime))
		var rows [][]string
		for _, block := range info.Blocks {
			holders := slices.Clone(block.Nodes)
			for _, name := range block.DeadNodes {
				holders = append(holders, name+" (dead)")
			}
			rows = append(rows, []string{
				block.ID, fmt.Sprint(term.Size(block.Size)), fmt.Sprintf("%d of %d copies", len(block.Nodes), block.Replicas),
				cmp.Or(strings.Join(holders, ", "), "nowhere"),
			})
		}
		fmt.Fprint(out, term.Table("  ", rows))
	}
	return out.Flush()
}

func newDuCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "du [PATH...]",
		Short: "Add up the sizes of files and folders",
		Long: `Add up each file or folder: the size of its files, the room that all their
copies should take, and their number.`,
		Example: "  mrnode fs du /data\n  mrnode fs du '/data/*'",
		RunE: func(cmd *cobra.Command, args []string) error {
			return withFiles(cmd, args, func(mesh *client.Client) error {
				usages, err := mesh.Du(cmd.Context(), orRoot(args)...)
				if err != nil {
					return err
				}
				if asJSON {
					return printJSON(cmd, usages)
				}
				out := bufio.NewWriter(cmd.OutOrStdout())
				fmt.Fprintf(out, "%9s  %11s  %9s  %s\n", "SIZE", "WITH COPIES", "FILES", "PATH")
				for _, u := range usages {
					fmt.Fprintf(out, "%9s  %11s  %9d  %s\n", fmt.Sprint(term.Size(u.Size)), fmt.Sprint(term.Size(u.Stored)), u.Files, shownPath(u.Path, u.Folder))
				}
				return out.Flush()
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}
