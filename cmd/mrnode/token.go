package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/node"
	"github.com/mrmesh/mrnode/transfer"
)

func newTokenCommand() *cobra.Command {
	const example = "  mrnode token new -o token"
	var path string
	create := &cobra.Command{
		Use:   "new [-o FILE]",
		Short: "Make a token for a new mesh, or to replace a mesh's",
		Long: `Print a new random token, or write it to a new file that only you can read.
Whoever holds a mesh's token can run code on every node.`,
		Example: example,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if path != "" {
				if _, err := os.Lstat(path); err == nil {
					return fmt.Errorf("%s already exists, and may be a mesh's token; choose another name", path)
				}
				return node.WriteToken(path, transfer.NewToken())
			}
			// The shell has made the file of `> token` readable by all.
			if info, err := os.Stdout.Stat(); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
				_ = os.Stdout.Chmod(0o600) // it may be another user's
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), transfer.NewToken().Reveal())
			return err
		},
	}
	create.Flags().StringVarP(&path, "output", "o", "", "write the token to `FILE`")
	cmd := &cobra.Command{
		Use: "token", Short: "Make a mesh's secret", Example: example, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(create)
	return cmd
}
