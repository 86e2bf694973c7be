package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mrmesh/mrnode/internal/job/jobcli"
)

// explainUsage adds what would help to cobra's refusal of a command line.
func explainUsage(cmd *cobra.Command, err error) error {
	var help string
	if unknown, is := errors.AsType[*pflag.NotExistError](err); is {
		if meant := similarFlags(cmd, unknown); len(meant) > 0 {
			help = fmt.Sprintf("; did you mean --%s?", strings.Join(meant, " or --"))
		}
	} else if strings.Contains(err.Error(), "arg(s)") {
		help = "\nUsage: " + cmd.UseLine()
	}
	return jobcli.Usagef("%v%s\nSee '%s --help'.", err, help, cmd.CommandPath())
}

// similarFlags also finds a long flag that was written with one dash.
func similarFlags(cmd *cobra.Command, unknown *pflag.NotExistError) []string {
	typed := unknown.GetSpecifiedName()
	if shorthands := unknown.GetSpecifiedShortnames(); shorthands != "" {
		typed, _, _ = strings.Cut(shorthands, "=")
	}
	if len(typed) < 3 {
		return nil
	}
	// Cobra suggests only commands, so the flags pose as some.
	flags := &cobra.Command{SuggestionsMinimumDistance: min(2, len(typed)/3)}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		flags.AddCommand(&cobra.Command{Use: flag.Name, Hidden: flag.Hidden, Run: func(*cobra.Command, []string) {}})
	})
	similar := flags.SuggestionsFor(typed)
	if slices.Contains(similar, typed) {
		return []string{typed}
	}
	return similar
}
