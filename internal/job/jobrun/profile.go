package jobrun

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/job/profiles"
)

// profiled calls run, and saves the profile that --profile asks for, of a failed job too.
func (j *Job) profiled(stderr io.Writer, run func() error) error {
	switch {
	case j.ProfileFile == "" || j.DryRun:
		return run()
	case j.Detach:
		return jobcli.Usagef("--profile waits for the job, so it cannot go with --detach")
	}
	if err := checkWritable(j.ProfileFile); err != nil {
		return jobcli.Usagef("--profile: %v", err)
	}
	var sum profiles.Sum
	j.KeepProfile = sum.Add
	runErr := run()
	encoded, attempts, err := sum.Encode()
	if err == nil && attempts > 0 {
		if err = os.WriteFile(j.ProfileFile, encoded, 0o666); err == nil {
			fmt.Fprintf(stderr, "saved the CPU profile of %s; see it with: go tool pprof -top %s\n", term.Count(attempts, "attempt"), term.Safe(j.ProfileFile))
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
