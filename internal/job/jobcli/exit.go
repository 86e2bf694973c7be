package jobcli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/base/wire"
)

// The exit codes.
const (
	ExitFailed      = 1
	ExitUsage       = 2
	ExitNoMesh      = 3
	ExitInterrupted = 130
)

// Usagef returns an error that exits with ExitUsage.
func Usagef(format string, args ...any) error { return wire.Errorf(wire.Invalid, format, args...) }

// StrayArgument explains what is usually a glob that the shell has expanded.
func StrayArgument(arg string) error {
	return Usagef("unexpected argument %q; each input needs its own -i, and a glob needs quotes", arg)
}

// ErrInterrupted is the cause of a context that Ctrl-C has ended.
var ErrInterrupted = errors.New("interrupted")

// Interruptible returns a context that ends on Ctrl-C or SIGTERM. A second
// signal kills the process.
func Interruptible() context.Context {
	// Otherwise `| head` would kill the process before it has cleared up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		received := <-signals
		signal.Stop(signals)
		if received == os.Interrupt {
			cancel(ErrInterrupted)
		} else {
			cancel(errors.New("terminated"))
		}
	}()
	return ctx
}

// Exit prints the error that a command ended with and returns its exit code.
func Exit(ctx context.Context, stderr io.Writer, program string, err error) int {
	code := ExitFailed
	switch {
	case err == nil, errors.Is(err, syscall.EPIPE): // the reader has all that it wants
		return 0
	case ctx.Err() != nil:
		code, err = ExitInterrupted, context.Cause(ctx)
	case wire.KindOf(err) == wire.Invalid:
		code = ExitUsage
	}
	fmt.Fprintf(stderr, "%s: %s\n", program, term.SafeLines(err.Error()))
	return code
}
