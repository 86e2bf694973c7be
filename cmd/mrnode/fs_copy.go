package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
)

func newPutCommand() *cobra.Command {
	options, blockSize := client.PutOptions{}, term.Size(catalog.DefaultBlockSize)
	cmd := &cobra.Command{
		Use:   "put LOCAL... PATH",
		Short: "Store local files, folders or stdin",
		Long: `Store local files or folders, or stdin if LOCAL is -, or what an s3:// URL names.

A file is put as PATH, or inside it if PATH ends with / or there are several. A
folder's contents land directly in PATH. Missing parents are made.

A put appears whole or not at all. It skips files that the mesh has with the
same content, and replaces others only with --force. If it is interrupted, the
same command goes on from where it was.`,
		Example: `  mrnode fs put weather.txt /data/weather.txt
  mrnode fs put --replicas 2 logs /data/logs
  seq 1000 | mrnode fs put - /data/numbers`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			locals, dest := args[:len(args)-1], args[len(args)-1]
			switch options.BlockSize = int64(blockSize); {
			case options.Replicas < 1 || options.Replicas > catalog.MaxReplicas:
				return jobcli.Usagef("--replicas must be from 1 to %d", catalog.MaxReplicas)
			case blockSize < 1 || blockSize > catalog.MaxBlockSize:
				return jobcli.Usagef("--block-size must be from 1 B to %v", term.Size(catalog.MaxBlockSize))
			case len(locals) > 1 && slices.Contains(locals, "-"):
				return jobcli.Usagef("stdin (-) cannot be put together with other files")
			}
			return withFiles(cmd, []string{dest}, func(mesh *client.Client) error {
				bar := term.NewTransfer(cmd.ErrOrStderr(), "put")
				options.Progress = bar.Set
				result, err := putLocals(cmd.Context(), mesh, cmd.InOrStdin(), locals, dest, options)
				if bar.Close(); err == nil {
					printPutResult(cmd.ErrOrStderr(), result, dest)
				}
				return err
			})
		},
	}
	cmd.Flags().IntVar(&options.Replicas, "replicas", catalog.DefaultReplicas, "copies to keep of each block")
	cmd.Flags().Var(&blockSize, "block-size", "largest size of a block")
	cmd.Flags().BoolVarP(&options.Force, "force", "f", false, "replace files that differ, and keep the old ones in the trash")
	cmd.Flags().BoolVar(&options.FollowLinks, "follow-links", false, "also follow links that lead out of a folder")
	return cmd
}

func putLocals(ctx context.Context, mesh *client.Client, stdin io.Reader, locals []string, dest string, options client.PutOptions) (client.PutResult, error) {
	if locals[0] == "-" {
		return mesh.PutReader(ctx, stdin, dest, options)
	}
	return mesh.Put(ctx, locals, dest, options)
}

func printPutResult(w io.Writer, result client.PutResult, dest string) {
	fmt.Fprintf(w, "stored %s, %v, at %s", term.Count(result.Files, "file"), term.Size(result.Bytes), term.Safe(dest))
	if result.Skipped > 0 {
		fmt.Fprintf(w, "; skipped %s", term.Count(result.Skipped, "unchanged file"))
	}
	if result.Resumed > 0 {
		fmt.Fprintf(w, "; an earlier try had sent %v", term.Size(result.Resumed))
	}
	fmt.Fprintln(w)
	if result.FewestCopies < result.Replicas {
		fmt.Fprintf(w, "some blocks have only %d of %d copies; the rest follow when more nodes can take them\n", result.FewestCopies, result.Replicas)
	}
}

func newGetCommand() *cobra.Command {
	var options client.GetOptions
	cmd := &cobra.Command{
		Use:   "get PATH LOCAL",
		Short: "Download a file or a folder",
		Long: `Download a file or a folder as LOCAL, or into LOCAL if that is a folder or PATH
is a glob. It appears whole or not at all. Nothing is overwritten without --force.
LOCAL may also be - for stdout, or an s3:// URL.`,
		Example: `  mrnode fs get /results/counts counts
  mrnode fs get '/logs/*.gz' .`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return withFiles(cmd, args[:1], func(mesh *client.Client) error {
				if args[1] == "-" {
					return mesh.Cat(cmd.Context(), cmd.OutOrStdout(), args[0])
				}
				bar := term.NewTransfer(cmd.ErrOrStderr(), "get")
				defer bar.Close()
				options.Progress = bar.Set
				return mesh.Get(cmd.Context(), args[0], args[1], options)
			})
		},
	}
	cmd.Flags().BoolVarP(&options.Force, "force", "f", false, "replace local files, and add to local folders")
	return cmd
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
