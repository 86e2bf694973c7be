package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/node"
)

const (
	// initFile permits one new node in a data directory. It lies there, and not among
	// the settings, so that it is missing whenever the disk is.
	initFile = "init"
	// initLife keeps a file that was left under a mount point from counting on the
	// day that the mount fails.
	initLife = time.Hour
)

func newInitCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Let a service make a new node in an empty data directory",
		Long: `Let "mrnode start --require-init" make a new node in an empty data directory,
once, within the next hour. That node founds or joins a mesh, as its flags say.

Run it with the data disk mounted, before a service's first start.`,
		Example: "  mrnode init --data /var/lib/mrnode",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := permitNewNode(dir); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "%s is ready for a new node; start it within an hour\n", dir)
			return nil
		},
	}
	cmd.Flags().StringVar(&dir, "data", defaultDataDir(), "the data directory `DIR` of the new node")
	return cmd
}

func holdsNode(dir string) (bool, error) {
	_, err := os.Stat(filepath.Join(dir, node.IdentityFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func permitNewNode(dir string) error {
	if dir == "" {
		return jobcli.Usagef("--data is empty")
	}
	switch held, err := holdsNode(dir); {
	case err != nil:
		return err
	case held:
		return fmt.Errorf("%s already holds a node, which starts without init", dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, initFile), nil, 0o600)
}

// checkInit refuses a directory that has neither a node nor leave to make one.
func checkInit(dir string) error {
	if held, err := holdsNode(dir); held || err != nil {
		return err
	}
	advice := fmt.Sprintf("if its disk is not mounted, mount it; for a new node, run `mrnode init --data %s`", dir)
	switch permit, err := os.Stat(filepath.Join(dir, initFile)); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s holds no node: %s", dir, advice)
	case err != nil:
		return err
	case time.Since(permit.ModTime()).Abs() > initLife:
		return fmt.Errorf("%s holds no node, and its init was more than an hour ago: %s", dir, advice)
	}
	return nil
}

// useUpInit is for a directory that now holds a node.
func useUpInit(dir string) error {
	if err := os.Remove(filepath.Join(dir, initFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
