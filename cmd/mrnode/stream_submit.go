package main

import (
	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/internal/streaming"
)

// withStreaming turns the flags into those of a streaming job, and calls run,
// which should run the job named streaming.Name. f must be registered on cmd.
func (f *runFlags) withStreaming(cmd *cobra.Command, spec streaming.Spec, run func() error) error {
	for n, file := range spec.Files {
		f.Inputs = append(f.Inputs, streaming.SideInput(n)+"="+file.Path)
	}
	if err := cmd.Flags().Set("param", streaming.Param+"="+spec.Encode()); err != nil {
		return err
	}
	return run()
}
