// Command mrnode is MapReduce with no master to set up: a node of a mesh, its
// client, and a way to run jobs without either. This package owns the commands,
// their flags and what they print.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/job/jobprog"
	"github.com/mrmesh/mrnode/internal/worker"
	"github.com/mrmesh/mrnode/transfer"
)

func main() {
	if name, invoked := worker.Invoked(); invoked {
		program := jobprog.Builtin(name)
		if program == nil {
			fmt.Fprintf(os.Stderr, "this node's mrnode has no built-in job %q\n", name)
			os.Exit(jobcli.ExitFailed)
		}
		worker.Serve(program)
	}
	ctx := jobcli.Interruptible()
	root, accepted := newRootCommand()
	root.SetArgs(commandLine(os.Args))
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !*accepted {
		err = explainUsage(cmd, err)
	}
	code := jobcli.Exit(ctx, os.Stderr, "mrnode", err)
	if code != 0 && code != jobcli.ExitInterrupted && isNoMesh(err) {
		code = jobcli.ExitNoMesh
	}
	os.Exit(code)
}

// newRootCommand also returns whether cobra has accepted the command line, since
// its errors about one are of no particular type.
func newRootCommand() (*cobra.Command, *bool) {
	accepted := new(bool)
	root := &cobra.Command{
		Use:   "mrnode",
		Short: "MapReduce with no master to set up",
		Example: `  mrnode run wordcount -i notes.txt
  mrnode run maxtemp -i weather.txt --nodes 3
  mrnode start`,
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: func(*cobra.Command, []string) { *accepted = true },
	}
	for _, cmd := range []*cobra.Command{newRunCommand(), newStreamCommand(), newJobCommand(), newFSCommand(), newStatusCommand(), newUICommand()} {
		addMeshFlags(cmd)
		root.AddCommand(cmd)
	}
	root.AddCommand(newStartCommand(), newDevCommand(), newChaosCommand(), newNewCommand(), newHadoopCommand())
	root.AddCommand(operatorCommands()...)
	addCompletion(root)
	return root, accepted
}

func isNoMesh(err error) bool {
	_, badToken := errors.AsType[tokenError](err)
	return badToken || errors.Is(err, client.ErrNoMesh) || transfer.Incompatible(err)
}

func printJSON(cmd *cobra.Command, value any) error {
	return jobcli.PrintJSON(cmd.OutOrStdout(), value)
}
