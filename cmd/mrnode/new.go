package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/job/scaffold"
)

func newNewCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "new DIR",
		Short: "Start a job of your own",
		Long: `Write a Go module with a small job to change. It carries its own copy of
package mr, of the same version as this mrnode, so it builds anywhere.`,
		Example: `  mrnode new myjob
  mrnode run ./myjob -i notes.txt`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := filepath.Clean(args[0])
			if err := scaffold.Write(dir); err != nil {
				return err
			}
			if !strings.ContainsRune(dir, filepath.Separator) && dir != "." {
				dir = "./" + dir
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Edit %s/main.go, then: mrnode run %s -i FILE\n", term.Safe(dir), term.Safe(shellWord(dir)))
			return nil
		},
	}
}
