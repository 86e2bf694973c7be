package main

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"

	"github.com/mrmesh/mrnode/internal/s3/s3test"
)

// inS3 puts the workload's input on a throwaway server on loopback, unless it is
// there. The server's own CPU time and memory are not counted.
func (b *bench) inS3(ctx context.Context, w workload) (endpoint, object string, err error) {
	address := os.Getenv(s3test.AddressVariable)
	if address == "" {
		return "", "", errors.New("it needs a server: put `go run ./internal/s3/s3test/withs3` before the command")
	}
	input := b.inputs(w)[0]
	key := filepath.Base(input)
	return "http://" + address, path.Join(s3test.Bucket, key), s3test.UploadOnce(ctx, address, key, input)
}

// onS3 runs embedded, from and to S3. Each run has a new output, and none is removed.
func onS3(ctx context.Context, b *bench, w workload) ([]trial, error) {
	endpoint, input, err := b.inS3(ctx, w)
	mrnode := func(ctx context.Context, args ...string) *exec.Cmd {
		cmd := b.command(ctx, b.program("mrnode"), args...)
		cmd.Env = append(cmd.Env, s3test.Env(endpoint)...)
		return cmd
	}
	var output string
	return []trial{{
		reset: func(context.Context) error { output = "s3://" + s3test.Bucket + "/" + rand.Text(); return nil },
		begin: process(func(ctx context.Context) *exec.Cmd {
			return mrnode(ctx, b.args(w, []string{"s3://" + input}, output)...)
		}),
		// An empty pattern copies every line, and needs no mesh as "fs" would.
		read: printed(func(ctx context.Context) *exec.Cmd { return mrnode(ctx, "run", "grep", "-p", "pattern=", "-i", output) }),
	}}, err
}

// readS3Alone only downloads the input, which is as fast as the server lets any job be.
func readS3Alone(ctx context.Context, b *bench, w workload) ([]trial, error) {
	endpoint, input, err := b.inS3(ctx, w)
	trials := b.local(b.removeOutput, "curl", "--disable", "--silent", "--show-error", "--fail", "--noproxy", "*",
		"--aws-sigv4", "aws:amz:us-east-1:s3", "--user", s3test.AccessKey+":"+s3test.SecretKey,
		"--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--output", os.DevNull, endpoint+"/"+input)
	trials[0].read = nil
	return trials, err
}
