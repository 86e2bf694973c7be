package main

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"

	"github.com/mrmesh/mrnode/internal/s3/s3test"
)

// onS3 runs embedded, from and to a throwaway server on loopback, whose own CPU
// time and memory are not counted. Each run has a new output, and none is removed.
func onS3(ctx context.Context, b *bench, w workload) ([]trial, error) {
	address := os.Getenv(s3test.AddressVariable)
	if address == "" {
		return nil, errors.New("it needs a server: put `go run ./internal/s3/s3test/withs3` before the command")
	}
	mrnode := func(ctx context.Context, args ...string) *exec.Cmd {
		cmd := b.command(ctx, b.program("mrnode"), args...)
		cmd.Env = append(cmd.Env, s3test.Env("http://"+address)...)
		return cmd
	}
	// An empty pattern copies every line, and needs no mesh as "fs" would.
	copyLines := func(ctx context.Context, paths ...string) *exec.Cmd {
		return mrnode(ctx, append([]string{"run", "grep", "-p", "pattern="}, paths...)...)
	}
	newFolder := func() string { return "s3://" + s3test.Bucket + "/" + rand.Text() }
	input, output := newFolder(), ""
	return []trial{{
		reset: func(context.Context) error { output = newFolder(); return nil },
		begin: process(func(ctx context.Context) *exec.Cmd { return mrnode(ctx, b.args(w, []string{input}, output)...) }),
		read:  printed(func(ctx context.Context) *exec.Cmd { return copyLines(ctx, "-i", output) }),
	}}, execute(copyLines(ctx, "-i", b.inputs(w)[0], "-o", input))
}
