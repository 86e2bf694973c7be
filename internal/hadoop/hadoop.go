// Package hadoop owns the command line of "hadoop", "hdfs" and "mapred": it
// translates a Hadoop Streaming command into a streaming job, refuses what it
// cannot translate, and tells of the job in Hadoop's log lines.
package hadoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/hadoop/conf"
	"github.com/mrmesh/mrnode/internal/hadoop/fsshell"
	"github.com/mrmesh/mrnode/internal/hadoop/hfs"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
)

// version is that of the Hadoop whose behaviour this follows.
const version = "3.4.2"

// Streaming's exit codes.
const (
	exitFailed      = 1 // or bad usage
	exitNoFile      = 2
	exitBadConfig   = 3
	exitIO          = 5
	exitInterrupted = 6
)

// CLI runs one command.
type CLI struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// ConfigDir, if not empty, may hold core-site.xml and mapred-site.xml.
	ConfigDir string
	// Connect reaches the mesh, and is called only if that is needed. With HasPeer,
	// a job runs there even if all of its paths are local.
	Connect func() (*client.Client, error)
	HasPeer bool
}

// Run carries out a command line such as "fs -ls /", and returns its exit code.
func (c *CLI) Run(ctx context.Context, args []string) int {
	switch command, args := args[0], args[1:]; command {
	case "version":
		fmt.Fprintf(c.Stdout, "Hadoop %s\nThis is mrnode, which takes that version's streaming and fs commands.\n", version)
		return 0
	case "fs", "dfs":
		return c.fs(ctx, args)
	case "streaming":
		return c.streaming(ctx, args)
	case "jar":
		args, err := streamingArgs(args)
		if err != nil {
			return c.complain(err, exitFailed)
		}
		return c.streaming(ctx, args)
	default:
		return c.complain(fmt.Errorf("%q is not supported; mrnode has Hadoop's fs, dfs, jar, streaming and version", command), exitFailed)
	}
}

func (c *CLI) complain(err error, code int) int {
	fmt.Fprintf(c.Stderr, "ERROR: %s\n", term.SafeLines(err.Error()))
	return code
}

// settings is what the site's files and the generic options say.
type settings struct {
	*conf.Conf
	conf.Generic
	names hfs.Namespace
}

// configure returns the arguments that follow the generic options. If it succeeds,
// the settings' names must be closed.
func (c *CLI) configure(ctx context.Context, args []string) (s settings, rest []string, err error) {
	s.Conf, s.names.User = conf.New(), userName()
	s.Set("mapreduce.job.user.name", s.names.User)
	if c.ConfigDir != "" {
		if err := s.LoadSite(c.ConfigDir); err != nil {
			return s, nil, exitError{err, exitBadConfig}
		}
	}
	if s.Generic, rest, err = s.TakeGeneric(args); errors.Is(err, fs.ErrNotExist) {
		return s, nil, exitError{err, exitNoFile}
	} else if err != nil {
		return s, nil, exitError{err, exitBadConfig}
	}
	s.names.Mesh = hfs.NewMesh(ctx, c.Connect, s.replicas(), min(s.Size("dfs.blocksize"), catalog.MaxBlockSize))
	s.names.Disk, s.names.LocalDefault = new(hfs.Disk), s.LocalByDefault()
	return s, rest, withCode(s.Err(), exitBadConfig)
}

// replicas is zero for the default.
func (s settings) replicas() int { return int(s.Int("dfs.replication", 0, 1, catalog.MaxReplicas)) }

func userName() string {
	name := "mrnode"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	return cmp.Or(os.Getenv("HADOOP_USER_NAME"), name)
}

func (c *CLI) fs(ctx context.Context, args []string) int {
	settings, args, err := c.configure(ctx, args)
	if err != nil {
		return c.complain(err, fsshell.ExitUsage)
	}
	defer settings.names.Close()
	shell := fsshell.Shell{Namespace: settings.names, Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr}
	return shell.Run(ctx, args)
}

// exitError is an error with an exit code other than exitIO.
type exitError struct {
	error
	code int
}

func withCode(err error, code int) error {
	if err == nil {
		return nil
	}
	return exitError{err, code}
}

func usagef(format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), exitFailed}
}

func refusef(format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), exitBadConfig}
}

func (c *CLI) streaming(ctx context.Context, args []string) int {
	log := newJobLog(c.Stderr)
	err := c.runStreaming(ctx, args, log)
	if err == nil {
		return 0
	}
	code := exitIO
	if known, ok := errors.AsType[exitError](err); ok {
		code = known.code
	}
	switch {
	case ctx.Err() != nil:
		code, err = exitInterrupted, context.Cause(ctx)
	case log.failed:
		code, err = exitFailed, errors.New("Job not successful!") //nolint:revive,staticcheck // Hadoop's words
	}
	log.print("ERROR", streamLogger, err.Error())
	fmt.Fprintln(c.Stderr, "Streaming Command Failed!")
	return code
}

func (c *CLI) runStreaming(ctx context.Context, args []string, log *jobLog) error {
	settings, args, err := c.configure(ctx, args)
	if err != nil {
		return err
	}
	defer settings.names.Close()
	options, err := parseOptions(args, log.warn)
	if err != nil {
		return err
	}
	if options.has("help") || options.has("info") {
		_, err := io.WriteString(c.Stdout, streamingUsage)
		return err
	}
	t := translation{settings: settings, options: options, warn: log.warn}
	if err := t.translate(); err != nil {
		return err
	}
	t.spec.JobID = "job_" + log.id
	t.spec.Properties = t.properties()
	if err := t.Err(); err != nil {
		return exitError{err, exitBadConfig}
	}
	log.output, log.mapOnly = t.outputURI, t.spec.MapOnly
	t.job.Streaming, t.job.Connect, t.job.HasPeer = &t.spec, c.Connect, c.HasPeer
	return t.job.Run(ctx, &jobcli.Console{Stdout: c.Stdout, Stderr: c.Stderr, Narrator: log})
}
