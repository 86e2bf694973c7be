package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mrmesh/mrnode/internal/jobcli"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/term"
	"github.com/mrmesh/mrnode/node"
)

const maxLabel = 63

type startFlags struct {
	config            node.Config
	join              []string
	tokenFile         string
	memory            term.Size
	tethered, verbose bool
}

func newStartCommand() *cobra.Command {
	var f startFlags
	cmd := &cobra.Command{
		Use:   "start",
		Short: "Run a node",
		Long: `Run a node until Ctrl-C.

With an empty data directory and no --join, the node founds a mesh and writes its
token to DIR/token. Whoever holds the token can run code on every node. A node
remembers its flags, so a restart needs only --data.`,
		Example: `  mrnode start --listen 10.0.0.1:7700
  mrnode start --listen 10.0.0.2:7700 --join 10.0.0.1:7700 --token-file token`,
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
	flags.StringVar(&f.tokenFile, "token-file", "", "read the mesh's token from `FILE`")
	flags.StringVar(&f.config.Name, "name", "", "the node's `NAME` (default: the host's)")
	flags.StringVar(&f.config.Zone, "zone", "", "a rack or room; copies and voters are spread over each `ZONE`")
	flags.IntVar(&f.config.Slots, "slots", 0, "tasks to run at once (default: one for each core)")
	flags.Var(&f.memory, "memory", "memory for all tasks (default: half of the machine's)")
	flags.DurationVar(&f.config.RepairAfter, "repair-after", 0, "how long a node may be dead before its blocks are copied again (default 10m)")
	flags.BoolVar(&f.verbose, "verbose", false, "log what the gossip, Raft and QUIC libraries say too")
	flags.BoolVar(&f.tethered, "tethered", false, "stop when stdin closes")
	flags.Lookup("tethered").Hidden = true
	return cmd
}

// complete checks the flags and fills in the rest of the config.
func (f *startFlags) complete(cmd *cobra.Command) (err error) {
	c, changed := &f.config, cmd.Flags().Changed
	switch {
	case c.DataDir == "":
		return usageErrorf("--data is empty")
	case changed("slots") && (c.Slots < 1 || c.Slots > jobcli.MaxSlots):
		return usageErrorf("--slots must be between 1 and %d", jobcli.MaxSlots)
	case changed("memory") && f.memory < plan.MinTaskMemory:
		return usageErrorf("--memory must be at least %v", term.Size(plan.MinTaskMemory))
	case changed("repair-after") && c.RepairAfter <= 0:
		return usageErrorf("--repair-after must be above zero")
	case max(len(c.Name), len(c.Zone)) > maxLabel || term.Safe(c.Name+c.Zone) != c.Name+c.Zone:
		return usageErrorf("--name and --zone must be plain text of at most %d bytes", maxLabel)
	}
	c.Memory = int64(f.memory)
	for flag, addr := range map[string]*string{"--listen": &c.Listen, "--advertise": &c.Advertise} {
		addrs, err := parseAddrs(flag, *addr)
		if err != nil {
			return err
		}
		if *addr = strings.Join(addrs, ","); len(addrs) > 1 {
			return usageErrorf("%s takes one address", flag)
		}
	}
	if c.Join, err = parseAddrs("--join", strings.Join(f.join, ",")); err != nil {
		return err
	}
	if changed("join") && len(c.Join) == 0 {
		return usageErrorf("--join is empty; leave it out to found a mesh")
	}
	if c.Token, err = tokenInFile(f.tokenFile); c.Token == nil && err == nil && len(c.Join) > 0 {
		c.FirstToken, err = tokenInEnvironment()
	}
	level := slog.LevelInfo
	if f.verbose {
		level = slog.LevelDebug
	}
	c.Logger = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
	return err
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
	n, err := node.Start(ctx, f.config)
	if err != nil {
		return err
	}
	// A node that was there before must show itself even if no majority is back yet.
	if !n.Restarted {
		select {
		case <-n.Registered():
		case <-ctx.Done():
			return n.Close()
		}
	}
	if token := filepath.Join(f.config.DataDir, node.TokenFile); n.Founded {
		f.config.Logger.Info("founded a mesh", "name", n.Name(), "join", n.Addr(), "token-file", token)
	} else {
		f.config.Logger.Info("started", "name", n.Name())
	}
	fmt.Fprintln(cmd.OutOrStdout(), "listening on", n.Addr())
	<-ctx.Done()
	return n.Close()
}
