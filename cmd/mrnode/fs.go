package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/term"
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
	cmd.AddCommand(newPutCommand(), newGetCommand(), newCatCommand(), newLsCommand(), newStatCommand(), newRmCommand())
	return cmd
}

// withFiles checks mesh paths, so that bad usage shows without a mesh, and then calls use.
func withFiles(cmd *cobra.Command, paths []string, use func(*client.Client) error) error {
	for _, path := range paths {
		if _, err := catalog.CleanPath(path); err != nil {
			return usageErrorf("%v", err)
		}
	}
	mesh, err := connect(cmd)
	if err != nil {
		return err
	}
	defer mesh.Close()
	return use(mesh)
}

func newPutCommand() *cobra.Command {
	replicas, blockSize := catalog.DefaultReplicas, term.Size(catalog.DefaultBlockSize)
	cmd := &cobra.Command{
		Use:   "put LOCAL... PATH",
		Short: "Store local files, folders or stdin",
		Long: `Store local files or folders, or stdin if LOCAL is -.

A file is put as PATH, or inside it if PATH ends with / or there are several. A
folder's contents land directly in PATH. Missing parents are made. A put appears
whole or not at all, and never overwrites.`,
		Example: `  mrnode fs put weather.txt /data/weather.txt
  mrnode fs put --replicas 2 logs /data/logs
  seq 1000 | mrnode fs put - /data/numbers`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			locals, dest := args[:len(args)-1], args[len(args)-1]
			switch {
			case replicas < 1 || replicas > catalog.MaxReplicas:
				return usageErrorf("--replicas must be from 1 to %d", catalog.MaxReplicas)
			case blockSize < 1 || blockSize > catalog.MaxBlockSize:
				return usageErrorf("--block-size must be from 1 B to %v", term.Size(catalog.MaxBlockSize))
			case len(locals) > 1 && slices.Contains(locals, "-"):
				return usageErrorf("stdin (-) cannot be put together with other files")
			}
			return withFiles(cmd, []string{dest}, func(mesh *client.Client) error {
				return runPut(cmd, mesh, locals, dest, client.PutOptions{Replicas: replicas, BlockSize: int64(blockSize)})
			})
		},
	}
	cmd.Flags().IntVar(&replicas, "replicas", replicas, "copies to keep of each block")
	cmd.Flags().Var(&blockSize, "block-size", "largest size of a block")
	return cmd
}

func runPut(cmd *cobra.Command, mesh *client.Client, locals []string, dest string, options client.PutOptions) (err error) {
	var result client.PutResult
	if locals[0] == "-" {
		result, err = mesh.PutReader(cmd.Context(), cmd.InOrStdin(), dest, options)
	} else {
		result, err = mesh.Put(cmd.Context(), locals, dest, options)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "stored %s, %v, at %s\n", term.Count(result.Files, "file"), term.Size(result.Bytes), term.Safe(dest))
	if result.FewestCopies < result.Replicas {
		fmt.Fprintf(cmd.ErrOrStderr(), "some blocks have only %d of %d copies; the rest follow when more nodes can take them\n", result.FewestCopies, result.Replicas)
	}
	return nil
}

func newGetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "get PATH LOCAL",
		Short: "Download a file or a folder",
		Long: `Download a file or a folder as LOCAL, or into LOCAL if that is a folder or PATH
is a glob. It appears whole or not at all, and nothing is overwritten.`,
		Example: `  mrnode fs get /results/counts counts
  mrnode fs get '/logs/*.gz' .`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withFiles(cmd, args[:1], func(mesh *client.Client) error {
				if args[1] == "-" {
					return mesh.Cat(cmd.Context(), cmd.OutOrStdout(), args[0])
				}
				return mesh.Get(cmd.Context(), args[0], args[1])
			})
		},
	}
}

func newCatCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "cat PATH...",
		Short: "Print files",
		Long: `Print files, as they are stored. A folder prints the files below it in order,
except those whose names start with _ or a dot, so a job's output prints its parts.`,
		Example: `  mrnode fs cat /results/counts | head`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withFiles(cmd, args, func(mesh *client.Client) error { return mesh.Cat(cmd.Context(), cmd.OutOrStdout(), args...) })
		},
	}
}

func newRmCommand() *cobra.Command {
	var recursive bool
	cmd := &cobra.Command{
		Use:     "rm PATH...",
		Short:   "Remove files and folders",
		Long:    "Remove files and folders, all or none, and for good. Running jobs keep their input.",
		Example: `  mrnode fs rm -r /results/counts '/logs/2023-*'`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withFiles(cmd, args, func(mesh *client.Client) error { return mesh.Remove(cmd.Context(), recursive, args...) })
		},
	}
	cmd.Flags().BoolVarP(&recursive, "recursive", "r", false, "remove folders with all that they hold")
	return cmd
}

func newLsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "ls [PATH...]",
		Short:   "List a folder, or what a glob matches",
		Example: "  mrnode fs ls /data\n  mrnode fs ls --json '/data/**/*.gz'",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				args = []string{"/"}
			}
			return withFiles(cmd, args, func(mesh *client.Client) error {
				infos, err := mesh.List(cmd.Context(), args...)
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

func printListing(w io.Writer, infos []client.FileInfo) error {
	out := bufio.NewWriter(w)
	for _, info := range infos {
		size, name := term.Size(info.Size).String(), info.Path
		if info.Folder {
			size, name = "-", strings.TrimSuffix(name, "/")+"/"
		}
		fmt.Fprintf(out, "%9s  %s  %s\n", size, info.Modified.Format(time.DateTime), term.Safe(name))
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
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, info := range infos {
		if info.Folder {
			fmt.Fprintf(table, "%s: a folder\n", term.Safe(info.Path))
			continue
		}
		fmt.Fprintf(table, "%s: %s in %s, written %s\n", term.Safe(info.Path),
			term.Count(int(info.Size), "byte"), term.Count(len(info.Blocks), "block"), info.Modified.Format(time.DateTime))
		for _, block := range info.Blocks {
			holders := slices.Clone(block.Nodes)
			for _, name := range block.DeadNodes {
				holders = append(holders, name+" (dead)")
			}
			fmt.Fprintf(table, "  %s\t%v\t%d of %d copies\t%s\n", block.ID, term.Size(block.Size),
				len(block.Nodes), block.Replicas, term.Safe(cmp.Or(strings.Join(holders, ", "), "nowhere")))
		}
	}
	return table.Flush()
}
