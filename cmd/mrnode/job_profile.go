package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/job/profiles"
)

// profiled calls run, and saves the profile that --profile asks for, of a failed job too.
func (f *runFlags) profiled(stderr io.Writer, run func() error) error {
	switch {
	case f.profile == "" || f.DryRun:
		return run()
	case f.detach:
		return usageErrorf("--profile waits for the job, so it cannot go with --detach")
	}
	if err := checkWritable(f.profile); err != nil {
		return usageErrorf("--profile: %v", err)
	}
	var sum profiles.Sum
	f.KeepProfile = sum.Add
	runErr := run()
	encoded, attempts, err := sum.Encode()
	if err == nil && attempts > 0 {
		if err = os.WriteFile(f.profile, encoded, 0o666); err == nil {
			fmt.Fprintf(stderr, "saved the CPU profile of %s; see it with: go tool pprof -top %s\n", term.Count(attempts, "attempt"), term.Safe(f.profile))
		}
	}
	return errors.Join(runErr, err)
}

// checkWritable leaves the file as it was.
func checkWritable(path string) error {
	_, absent := os.Lstat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if err = file.Close(); errors.Is(absent, fs.ErrNotExist) {
		return os.Remove(path)
	}
	return err
}

// gatherProfiles fetches what the nodes have kept for --profile.
func (r *meshRun) gatherProfiles(ctx context.Context, job client.JobInfo) {
	if r.flags.KeepProfile != nil {
		reportSilent(r.console.Stderr, "profiles", r.mesh.Profiles(ctx, job, r.flags.KeepProfile))
	}
}
