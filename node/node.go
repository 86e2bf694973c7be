// Package node owns one peer of a mesh: it wires the parts together, serves the
// API, and runs the driver while it is the leader.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mrmesh/mrnode/consensus"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/machine"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/driver"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/membership"
	"github.com/mrmesh/mrnode/node/blocks"
	"github.com/mrmesh/mrnode/node/runner"
	"github.com/mrmesh/mrnode/transfer"
)

// Config says how to start a node.
type Config struct {
	DataDir string
	Settings
	// Token replaces the one in the data directory. AmbientToken, from the
	// environment, replaces only one that came from there too, so that a token
	// meant for another mesh does no harm.
	Token, AmbientToken *transfer.Token
	Logger              *slog.Logger
}

// Node is a running peer.
type Node struct {
	// Restarted says that the node had been in the mesh before this start.
	Restarted bool
	// Founded says that this start made a new mesh.
	Founded bool

	self          tracker.Node
	mesh, dataDir string
	forgetAfter   time.Duration
	logger        *slog.Logger
	endpoint      *transfer.Endpoint
	members       *membership.Mesh
	log           *consensus.Log
	replica       *driver.Replica
	blocks        *blocks.Store
	runner        *runner.Runner

	// leading is nil unless this node is the leader.
	leading atomic.Pointer[leadership]
	// answering is the leader that answered the last call, if one did.
	answering  atomic.Value
	registered chan struct{}
	register   sync.Once
	// started says that all the parts above are there.
	started atomic.Bool
	synced  atomic.Pointer[contact]
	// list is the leader's list of nodes, in order of ID.
	list atomic.Pointer[[]catalog.Node]

	strangers    chan *stranger
	lastStranger atomic.Pointer[stranger]
	superseded   chan struct{}

	stop    context.CancelFunc
	running sync.WaitGroup
	closers []func() error
}

// contact is the last report to which the leader answered that the node is registered.
type contact struct {
	at      time.Time
	running int
	// version changes with the store and the nodes.
	version uint64
}

// Start founds a mesh, joins one or takes up its old place. ctx bounds only the start.
func Start(ctx context.Context, config Config) (_ *Node, err error) {
	dir, err := openDataDir(config.DataDir)
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(context.Background())
	n := &Node{
		logger: config.Logger, dataDir: dir.root, stop: stop, closers: []func() error{dir.lock.Close},
		registered: make(chan struct{}), strangers: make(chan *stranger, strangerQueue), superseded: make(chan struct{}),
	}
	defer func() {
		if err != nil {
			_ = n.Close() // err is the cause
		}
	}()
	id, token, err := n.identify(ctx, config, dir)
	if err != nil {
		return nil, err
	}
	n.mesh, n.forgetAfter = id.Mesh, cmp.Or(id.Settings.ForgetAfter, defaultForgetAfter)
	if err := n.listen(&id, token); err != nil {
		return nil, err
	}
	if err := n.open(dir, &id, token); err != nil {
		return nil, err
	}
	n.endpoint.Serve(n.routes())
	if !n.Restarted && len(id.Settings.Join) > 0 && config.Expect == 0 {
		if err := n.members.Join(ctx, id.Settings.Join); err != nil {
			return nil, fmt.Errorf("cannot join: %w", err)
		}
	}
	n.running.Go(func() { n.leadWhenElected(running) })
	n.running.Go(func() { n.runner.Run(running, n.report) })
	n.running.Go(func() { n.blocks.Run(running) })
	n.running.Go(func() { n.followList(running) })
	n.running.Go(func() { n.watchStrangers(running, dir, id, token) })
	n.started.Store(true)
	return n, nil
}

func (n *Node) identify(ctx context.Context, config Config, dir *dataDir) (id identity, token transfer.Token, err error) {
	if id, n.Restarted, err = dir.readIdentity(); err != nil {
		return id, token, err
	}
	id.Settings = config.or(id.Settings)
	if err := checkLoopback(ctx, id.Settings); err != nil {
		return id, token, err
	}
	if err := n.serveMetrics(id.Settings.MetricsAddr); err != nil {
		return id, token, err
	}
	switch {
	case !n.Restarted:
		id, token, err = enrol(ctx, config, dir)
		n.Founded = id.Founder
	case config.Token != nil:
		token, id.AmbientToken = *config.Token, false
	case config.AmbientToken != nil && id.AmbientToken:
		token = *config.AmbientToken
	default:
		if token, err = ReadToken(dir.path(TokenFile)); err == nil && config.AmbientToken != nil && token != *config.AmbientToken {
			n.logger.Warn("keeping this node's own token, and not the environment's; pass --token-file to replace it")
		}
	}
	return id, token, err
}

func (n *Node) listen(id *identity, token transfer.Token) (err error) {
	settings := &id.Settings
	settings.Listen = cmp.Or(settings.Listen, DefaultListen)
	n.endpoint, err = transfer.Listen(transfer.Config{
		Addr: settings.Listen, Token: token, Identity: transfer.Identity{Mesh: id.Mesh, Node: id.Node},
		ResetKey: [32]byte(id.ResetKey), Logger: n.logger,
	})
	if err != nil {
		return err
	}
	n.closers = append(n.closers, n.endpoint.Close)
	addr, err := advertised(*settings, n.endpoint.Addr())
	if err != nil {
		return err
	}
	if strings.HasSuffix(settings.Listen, ":0") {
		settings.Listen = n.endpoint.Addr()
	}
	settings.Name = cmp.Or(settings.Name, defaultName(addr))
	n.self = tracker.Node{
		Node: catalog.Node{ID: id.Node, Name: settings.Name, Addr: addr, Zone: settings.Zone},
		Boot: id.Boots + 1, Platform: machine.Platform,
		Slots: cmp.Or(settings.Slots, machine.Slots()), Memory: cmp.Or(settings.Memory, machine.Memory()),
	}
	return nil
}

// open starts the parts that keep files. The identity is written before the log
// is, so that no log is without one, and again after, to count the boot.
func (n *Node) open(dir *dataDir, id *identity, token transfer.Token) (err error) {
	if !n.Restarted {
		if err := dir.write(*id, token); err != nil {
			return err
		}
	}
	self := n.self
	n.members, err = membership.Start(membership.Config{
		Endpoint: n.endpoint, Key: token.GossipKey(id.Mesh), Seeds: id.Settings.Join, PeersFile: dir.path(peersFile), Logger: n.logger,
		Stranger: n.meetStranger,
		Self: membership.Member{
			ID: self.ID, Boot: self.Boot, Name: self.Name, Addr: self.Addr, Zone: self.Zone,
			Platform: self.Platform, Version: machine.Build(), Slots: self.Slots, Memory: self.Memory,
		},
	})
	if err != nil {
		return err
	}
	n.closers = append(n.closers, n.members.Close)
	n.replica = driver.NewReplica(n.halt)
	n.log, err = consensus.Open(consensus.Config{
		Dir: dir.path(id.logDir()), ID: id.Node, Found: id.Founder && !id.HasLog,
		Endpoint: n.endpoint, Resolve: n.addrOf, Machine: n.replica, Logger: n.logger,
	})
	if errors.Is(err, consensus.ErrDamaged) {
		return fmt.Errorf("%w; empty all of %s to join as a new node or, if no other voter is left, use `mrnode restore`", err, dir.root)
	} else if err != nil {
		return err
	}
	n.closers = append(n.closers, n.log.Close)
	id.Boots, id.HasLog = self.Boot, true
	if err := dir.write(*id, token); err != nil {
		return err
	}
	dial := func(node string) api.Peer { return n.peer(node, transfer.Bulk) }
	n.blocks, err = blocks.Open(blocks.Config{
		Dir: dir.path(blocksDir), Self: id.Node, Leader: leaderCaller{n}, Nodes: n.gossipedNodes, Dial: dial,
		RepairAfter: cmp.Or(id.Settings.RepairAfter, defaultRepairAfter), Logger: n.logger,
	})
	if err != nil {
		return err
	}
	name := func(node string) string { return api.NodeName(n.gossipedNodes(), node) }
	n.runner, err = runner.Open(runner.Config{Dir: dir.root, Node: self, Blocks: n.blocks, Dial: dial, Name: name})
	return err
}

func (n *Node) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+api.LeaderPrefix, n.serveLeaderRoute)
	n.registerStatus(mux)
	n.blocks.Register(mux)
	n.runner.Register(mux)
	return mux
}

// report is the executor.Leader of this node.
func (n *Node) report(ctx context.Context, report *tracker.Report) (driver.Reply, error) {
	report.Gauges = n.gauges()
	reply, err := api.Sync.Call(ctx, leaderCaller{n}, report)
	if err == nil && reply.Registered {
		n.synced.Store(&contact{time.Now(), len(report.Running), reply.StoreVersion})
		n.register.Do(func() { close(n.registered) })
		n.blocks.Notice(reply.StoreVersion)
	}
	return reply, err
}

func (n *Node) gauges() tracker.Gauges {
	free, size, _ := disk.Room(n.dataDir) // zeros mean unknown
	return tracker.Gauges{DiskFree: free, DiskSize: size, Load: machine.Load()}
}

// hasLeader reports whether a leader is answering this node.
func (n *Node) hasLeader() bool {
	synced := n.synced.Load()
	return synced != nil && time.Since(synced.at) < tracker.LossTimeout
}

func (n *Node) halt(err error) {
	n.logger.Error("stopping, because this node cannot follow the log", "cause", err)
	os.Exit(1)
}

func (n *Node) addrOf(node string) (string, bool) {
	member, known := n.members.Lookup(node)
	return member.Addr, known
}

func (n *Node) peer(node string, lane transfer.Lane) api.Peer {
	addr, _ := n.addrOf(node) // without one the dial fails
	return api.Peer{Transport: n.endpoint.Transport(transfer.Peer{Node: node, Addr: addr}, lane)}
}

// Name returns the node's name.
func (n *Node) Name() string { return n.self.Name }

// Addr returns where others reach the node.
func (n *Node) Addr() string { return n.self.Addr }

// Registered is closed once the leader has this node in its log, ready for work.
func (n *Node) Registered() <-chan struct{} { return n.registered }

// Close stops the node and its workers.
func (n *Node) Close() error {
	n.stop()
	n.running.Wait()
	var errs []error
	for _, closeOne := range slices.Backward(n.closers) {
		errs = append(errs, closeOne())
	}
	return errors.Join(errs...)
}
