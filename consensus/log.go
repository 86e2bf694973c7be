// Package consensus owns the replicated log and its voters: hashicorp/raft over
// the node's endpoint, with commands of any length, and a reconciler that picks
// the voters from the nodes that are there.
package consensus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/mrmesh/mrnode/transfer"
)

// Config describes this node's part in the log.
type Config struct {
	Dir      string
	ID       string // the endpoint's node ID
	Found    bool   // become the only voter if Dir holds no log
	Endpoint *transfer.Endpoint
	Resolve  func(id string) (addr string, ok bool) // asked at every dial
	Machine  Machine
	Logger   *slog.Logger

	// For tests.
	tune         func(*raft.Config)
	beforeWrite  func() error
	replaceAfter time.Duration
	stallLimit   time.Duration
	compactAfter int64
}

// Log is this node's end of the replicated log. It stays empty until a leader
// picks the node as a voter. It is safe for concurrent use.
type Log struct {
	config  Config
	chatter hclog.Logger
	store   *store
	replica *replica
	terms   chan *Term
	run     atomic.Pointer[run]
	stopped chan struct{}
	close   func() error
}

// Open restores the machine from the latest snapshot and starts Raft.
func Open(config Config) (*Log, error) {
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	config.replaceAfter = cmp.Or(config.replaceAfter, replaceAfter)
	config.stallLimit = cmp.Or(config.stallLimit, stallLimit)
	l := &Log{
		config:  config,
		chatter: newChatter(config.Logger),
		replica: newReplica(config.Machine),
		terms:   make(chan *Term),
		stopped: make(chan struct{}),
	}
	l.replica.growth.least = cmp.Or(config.compactAfter, compactAfter)
	if err := l.open(); err != nil {
		return nil, fmt.Errorf("open the replicated log in %s: %w", config.Dir, err)
	}
	ctx, stop := context.WithCancel(context.Background())
	l.close = sync.OnceValue(func() error {
		stop()
		<-l.stopped
		return l.store.bolt.Close()
	})
	go l.supervise(ctx)
	return l, nil
}

func (l *Log) open() (err error) {
	if l.store, err = openStore(l.config, l.chatter); err != nil {
		return err
	}
	if err := l.start(); err != nil {
		return errors.Join(err, l.store.bolt.Close())
	}
	return nil
}

// newChatter sends the library's messages to log at debug level.
func newChatter(log *slog.Logger) hclog.Logger {
	if !log.Enabled(context.Background(), slog.LevelDebug) {
		return hclog.NewNullLogger()
	}
	return hclog.New(&hclog.LoggerOptions{
		Name:        "raft",
		Level:       hclog.Debug,
		Output:      slog.NewLogLogger(log.Handler(), slog.LevelDebug).Writer(),
		DisableTime: true,
	})
}

// supervise keeps Raft running, and rebuilds it when it has lost track of its
// own log. The term and the vote stay on disk, so that is a plain restart.
func (l *Log) supervise(ctx context.Context) {
	defer close(l.stopped)
	for {
		current := l.run.Load()
		current.watch(ctx)
		current.shutDown()
		if ctx.Err() != nil {
			return
		}
		l.config.Logger.Info("reloading the replicated log after dropping entries that were never committed")
		if err := l.start(); err != nil {
			panic(fmt.Sprintf("cannot reload the replicated log in %s: %v", l.config.Dir, err))
		}
	}
}

// Terms delivers a Term each time that this node has won an election and its
// machine has applied everything from earlier terms. A term that ends before it
// is received is skipped. The channel is never closed.
func (l *Log) Terms() <-chan *Term { return l.terms }

// Leader returns the leader's ID, or "" if Raft knows of none here. Nodes
// outside the configuration never do.
func (l *Log) Leader() string {
	current := l.run.Load()
	_, id := current.raft.LeaderWithID()
	if string(id) == l.config.ID && current.raft.CurrentTerm() <= current.transport.silenced.Load() {
		return ""
	}
	return string(id)
}

// Voters returns the voters' IDs in order, as far as this node knows them.
func (l *Log) Voters() []string { return voters(l.run.Load().raft) }

// Close stops Raft and ends the current term. The endpoint stays open. The
// others hold an election, because an interrupted transfer of leadership can
// leave Raft unable to commit.
func (l *Log) Close() error { return l.close() }

func servers(r *raft.Raft) []raft.Server { return r.GetConfiguration().Configuration().Servers }

func voters(r *raft.Raft) []string {
	var ids []string
	for _, server := range servers(r) {
		if server.Suffrage == raft.Voter {
			ids = append(ids, string(server.ID))
		}
	}
	slices.Sort(ids)
	return ids
}
