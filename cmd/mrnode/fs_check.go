package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/term"
)

// problemsShown is for each file, since a dead node makes one for every block.
const problemsShown = 4

func newCheckCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Read and verify every copy of some files, or of all",
		Long: `Have the nodes read every copy of the files at or below PATH and verify its
checksums. Files with a copy that is damaged, gone or out of reach are printed,
and make the exit code 1. The mesh replaces a damaged copy from a sound one.`,
		Example: "  mrnode fs check\n  mrnode fs check --json /data",
		RunE: func(cmd *cobra.Command, args []string) error {
			return withFiles(cmd, args, func(mesh *client.Client) error {
				bar := term.NewTransfer(cmd.ErrOrStderr(), "check")
				result, err := mesh.Check(cmd.Context(), orRoot(args), bar.Set)
				if bar.Close(); err != nil {
					return err
				}
				if asJSON {
					err = printJSON(cmd, result)
				} else {
					err = printDamage(cmd.OutOrStdout(), result.Damaged)
				}
				// Damage goes first, since a pipe that has closed counts as success.
				return cmp.Or(concludeCheck(cmd.ErrOrStderr(), result), err)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON object")
	return cmd
}

func printDamage(w io.Writer, files []client.DamagedFile) error {
	out := bufio.NewWriter(w)
	for _, file := range files {
		state := "still whole"
		if file.Lost {
			state = "a block has no sound copy"
		}
		fmt.Fprintf(out, "%s: %s\n", term.Safe(file.Path), state)
		for _, problem := range file.Problems[:min(problemsShown, len(file.Problems))] {
			fmt.Fprintf(out, "  %s\n", term.Safe(problem))
		}
		if more := len(file.Problems) - problemsShown; more > 0 {
			fmt.Fprintf(out, "  and %d more, which --json lists\n", more)
		}
	}
	return out.Flush()
}

func concludeCheck(w io.Writer, result client.CheckResult) error {
	if len(result.Damaged) == 0 {
		fmt.Fprintf(w, "no damage in %s; read %v\n", term.Count(result.Files, "file"), term.Size(result.Bytes))
		return nil
	}
	lost, verdict := 0, "every file can still be read"
	for _, file := range result.Damaged {
		if file.Lost {
			lost++
		}
	}
	if lost > 0 {
		verdict = term.Count(lost, "file") + " cannot be read"
	}
	return fmt.Errorf("found problems in %d of %s; %s", len(result.Damaged), term.Count(result.Files, "file"), verdict)
}
