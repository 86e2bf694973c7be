// Package jobmain owns what a job program does when it starts: serve as a
// worker if a node started it, and otherwise run the job embedded.
package jobmain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/mrmesh/mrnode/internal/embedded"
	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/worker"
)

// Main runs the program and exits.
func Main(program engine.Program) {
	if _, invoked := worker.Invoked(); invoked {
		worker.Serve(program)
	}
	ctx, name := jobcli.Interruptible(), filepath.Base(os.Args[0])
	os.Exit(jobcli.Exit(ctx, os.Stderr, name, runByHand(ctx, name, program)))
}

func runByHand(ctx context.Context, name string, program engine.Program) error {
	var options jobcli.Options
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	options.Register(flags)
	replay := flags.String("replay", "", "only run the task that \"mrnode job replay --keep\" saved in this `folder`")
	flags.Usage = func() {
		fmt.Printf("Usage: %s -i PATH [flags]\n\nRuns this job on this machine. To run it on a mesh, use `mrnode run`.\n\n%s", name, flags.FlagUsages())
	}
	switch err := flags.Parse(os.Args[1:]); {
	case errors.Is(err, pflag.ErrHelp):
		return nil
	case err != nil:
		return jobcli.Usagef("%v", err)
	case flags.NArg() > 0:
		return jobcli.StrayArgument(flags.Arg(0))
	case *replay != "":
		return worker.Replay(ctx, program, *replay, os.Stderr)
	}
	if options.Slots == 1 {
		// The job prints straight to the terminal, so progress keeps to plain lines.
		console := &jobcli.Console{Stdout: os.Stdout, Stderr: os.Stderr, JSON: options.JSON}
		os.Stdout = os.Stderr // what the job prints is its log, not its result
		return embedded.Run(ctx, &options, func() (worker.Worker, error) { return worker.InProcess{Program: program}, nil }, console)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	console := jobcli.NewConsole(os.Stdout, os.Stderr, options.JSON)
	defer console.Close()
	return embedded.Run(ctx, &options, worker.Command{Executable: self}.Start, console)
}
