package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mrmesh/mrnode/internal/base/term"
	"github.com/mrmesh/mrnode/internal/job/jobcli"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/node"
)

const maxLabel = 63

type startFlags struct {
	config              node.Config
	join                []string
	tokenFile           string
	memory              term.Size
	logFormat, logLevel string
	requireInit         bool
	tethered            bool
}

func newStartCommand() *cobra.Command {
	var f startFlags
	cmd := &cobra.Command{
		Use:   "start",
		Short: "Run a node",
		Long: `Run a node until Ctrl-C.

With an empty data directory and no --join, the node founds a mesh and writes its
token to DIR/token. Whoever holds the token can run code on every node. A node
remembers its flags, so a restart needs only --data.

With --expect, the same command line serves every machine: the nodes wait for each
other, and one founds the mesh if all of --join answer and none has a mesh.

A service should pass --require-init, so that a disk that failed to mount is not
taken for a new node's: see "mrnode init".

Every flag can be set in the environment: --repair-after as MRNODE_REPAIR_AFTER.`,
		Example: `  mrnode start --listen 10.0.0.1:7700
  mrnode start --listen 10.0.0.2:7700 --join 10.0.0.1:7700 --token-file token
  mrnode start --listen :7700 --join a,b,c --expect 3 --token-file token`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := f.complete(cmd); err != nil {
				return err
			}
			return f.run(cmd)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.config.DataDir, "data", defaultDataDir(), "keep the node's identity, log and blocks in `DIR`")
	flags.StringVar(&f.config.Listen, "listen", "", "the UDP `HOST:PORT` to listen on (default "+node.DefaultListen+")")
	flags.StringVar(&f.config.Advertise, "advertise", "", "the `HOST:PORT` at which others reach the node (default: where it listens)")
	flags.StringArrayVar(&f.join, "join", nil, "join the mesh of the nodes at `HOST:PORT,...`")
	flags.IntVar(&f.config.Expect, "expect", 0, "form a new mesh once all `N` nodes of --join answer, unless one has a mesh")
	flags.BoolVar(&f.requireInit, "require-init", false, "refuse an empty data directory, unless \"mrnode init\" has just been run on it")
	flags.StringVar(&f.tokenFile, "token-file", "", "read the mesh's token from `FILE`")
	flags.StringVar(&f.config.Name, "name", "", "the node's `NAME` (default: the host's)")
	flags.StringVar(&f.config.Zone, "zone", "", "a rack or room; copies and voters are spread over each `ZONE`")
	flags.IntVar(&f.config.Slots, "slots", 0, "tasks to run at once (default: one for each core)")
	flags.Var(&f.memory, "memory", "memory for all tasks (default: half of the machine's)")
	flags.DurationVar(&f.config.RepairAfter, "repair-after", 0, "how long a node may be dead before its blocks are copied again (default 10m)")
	flags.DurationVar(&f.config.ForgetAfter, "forget-after", 0, "how long a dead node stays listed (default 72h)")
	flags.StringVar(&f.config.MetricsAddr, "metrics-addr", "", "serve /metrics, /healthz and /readyz, without a token, on the TCP `HOST:PORT` (or off)")
	flags.StringVar(&f.logFormat, "log-format", "text", "log as `text|json`")
	flags.StringVar(&f.logLevel, "log-level", "info", "log from `LEVEL` up: debug, info, warn or error")
	flags.BoolVar(&f.tethered, "tethered", false, "stop when stdin closes")
	flags.Lookup("tethered").Hidden = true
	return cmd
}

// readEnvironment sets each flag that was not given from its variable. The token
// has rules of its own.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "MRNODE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(variable)
		if value == "" || flag.Changed || flag.Hidden || flag.Name == "token-file" || flag.Name == "help" {
			return
		}
		if bad := flags.Set(flag.Name, value); bad != nil {
			err = jobcli.Usagef("%s: %v", variable, bad)
		}
	})
	return err
}

// complete checks the flags and fills in the rest of the config.
func (f *startFlags) complete(cmd *cobra.Command) (err error) {
	c := &f.config
	if !f.tethered { // a throwaway node takes nothing that is meant for a real one
		if err := readEnvironment(cmd.Flags()); err != nil {
			return err
		}
	}
	c.Memory = int64(f.memory)
	if err := cmp.Or(f.checkValues(cmd), f.parseAddrs(cmd)); err != nil {
		return err
	}
	if c.Logger, err = newLogger(cmd.ErrOrStderr(), f.logFormat, f.logLevel); err != nil {
		return err
	}
	if c.Token, err = tokenInFile(f.tokenFile); c.Token == nil && err == nil {
		c.AmbientToken, err = tokenInEnvironment()
	}
	return err
}

func (f *startFlags) checkValues(cmd *cobra.Command) error {
	c, changed := &f.config, cmd.Flags().Changed
	switch {
	case c.DataDir == "":
		return jobcli.Usagef("--data is empty")
	case changed("slots") && (c.Slots < 1 || c.Slots > jobcli.MaxSlots):
		return jobcli.Usagef("--slots must be between 1 and %d", jobcli.MaxSlots)
	case changed("memory") && f.memory < plan.MinTaskMemory:
		return jobcli.Usagef("--memory must be at least %v", term.Size(plan.MinTaskMemory))
	case changed("repair-after") && c.RepairAfter <= 0:
		return jobcli.Usagef("--repair-after must be above zero")
	case changed("forget-after") && c.ForgetAfter <= 0:
		return jobcli.Usagef("--forget-after must be above zero")
	case max(len(c.Name), len(c.Zone)) > maxLabel || term.Safe(c.Name+c.Zone) != c.Name+c.Zone:
		return jobcli.Usagef("--name and --zone must be plain text of at most %d bytes", maxLabel)
	}
	if _, _, err := net.SplitHostPort(c.MetricsAddr); err != nil && c.MetricsAddr != "" && c.MetricsAddr != node.MetricsOff {
		return jobcli.Usagef("--metrics-addr %q: want HOST:PORT or %s", c.MetricsAddr, node.MetricsOff)
	}
	return nil
}

func (f *startFlags) parseAddrs(cmd *cobra.Command) (err error) {
	c, changed := &f.config, cmd.Flags().Changed
	for flag, addr := range map[string]*string{"--listen": &c.Listen, "--advertise": &c.Advertise} {
		addrs, err := parseAddrs(flag, *addr)
		if err != nil {
			return err
		}
		if *addr = strings.Join(addrs, ","); len(addrs) > 1 {
			return jobcli.Usagef("%s takes one address", flag)
		}
	}
	if c.Join, err = parseAddrs("--join", strings.Join(f.join, ",")); err != nil {
		return err
	}
	if changed("join") && len(c.Join) == 0 {
		return jobcli.Usagef("--join is empty; leave it out to found a mesh")
	}
	c.Join = slices.Compact(slices.Sorted(slices.Values(c.Join)))
	if changed("expect") && (c.Expect < 1 || c.Expect != len(c.Join)) {
		return jobcli.Usagef("--expect is %d, but --join names %s; name each node that is to form the mesh, this one too", c.Expect, term.Count(len(c.Join), "node"))
	}
	return nil
}

func newLogger(w io.Writer, format, level string) (*slog.Logger, error) {
	var least slog.Level
	if least.UnmarshalText([]byte(level)) != nil {
		return nil, jobcli.Usagef("--log-level %q: want debug, info, warn or error", level)
	}
	switch options := (&slog.HandlerOptions{Level: least}); strings.ToLower(format) {
	case "text":
		return slog.New(slog.NewTextHandler(w, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(w, options)), nil
	}
	return nil, jobcli.Usagef("--log-format %q: want text or json", format)
}

func (f *startFlags) run(cmd *cobra.Command) error {
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	if f.tethered {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin) // any end of it will do
			stop()
		}()
	}
	for first := true; ctx.Err() == nil; first = false {
		n, err := f.start(ctx)
		if err != nil {
			if ctx.Err() != nil {
				return nil // told to stop while it waited for its peers
			}
			return err
		}
		f.serve(ctx, n, cmd.OutOrStdout(), first)
		if err := n.Close(); err != nil {
			return err
		}
		f.config.Listen = "" // the node remembers it, with the port that it was given for 0
	}
	f.config.Logger.Info("stopped")
	return nil
}

func (f *startFlags) start(ctx context.Context) (*node.Node, error) {
	if !f.requireInit {
		return node.Start(ctx, f.config)
	}
	if err := checkInit(f.config.DataDir); err != nil {
		return nil, err
	}
	n, err := node.Start(ctx, f.config)
	if err != nil {
		return nil, err
	}
	if err := useUpInit(f.config.DataDir); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// serve returns when the node is to stop, or to start again in a recovered mesh.
func (f *startFlags) serve(ctx context.Context, n *node.Node, stdout io.Writer, first bool) {
	// A node that was there before must show itself even if no majority is back yet.
	if !n.Restarted {
		select {
		case <-n.Registered():
		case <-n.Superseded():
		case <-ctx.Done():
			return
		}
	}
	if token := filepath.Join(f.config.DataDir, node.TokenFile); n.Founded {
		f.config.Logger.Info("founded a mesh", "name", n.Name(), "join", n.Addr(), "token-file", token)
	} else {
		f.config.Logger.Info("started", "name", n.Name())
	}
	if first {
		fmt.Fprintln(stdout, "listening on", n.Addr())
	}
	select {
	case <-n.Superseded():
	case <-ctx.Done():
	}
}
