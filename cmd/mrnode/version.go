package main

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"
	"golang.org/x/mod/module"

	"github.com/mrmesh/mrnode/internal/base/machine"
	"github.com/mrmesh/mrnode/transfer"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print this build's version, commit and protocol",
		Long:    "Print this build's version, commit and protocol. Builds with the same protocol can share a mesh.",
		Example: "  mrnode version",
		Args:    cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			var settings []debug.BuildSetting
			if info, ok := debug.ReadBuildInfo(); ok {
				settings = info.Settings
			}
			fmt.Fprintf(cmd.OutOrStdout(), "mrnode %s, commit %s, %s, protocol %s\n",
				machine.Build(), commitOf(machine.Build(), settings), machine.Platform, transfer.ProtocolVersion())
		},
	}
}

// commitOf finds a build's commit. Go records it when it builds in a clone. For a
// module that it has fetched there is only the version, which holds it unless it is a tag.
func commitOf(version string, settings []debug.BuildSetting) string {
	for _, setting := range settings {
		if setting.Key == "vcs.revision" {
			return fmt.Sprintf("%.12s", setting.Value)
		}
	}
	if commit, err := module.PseudoVersionRev(version); err == nil {
		return commit
	}
	return "not recorded"
}
