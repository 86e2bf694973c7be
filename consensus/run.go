package consensus

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"github.com/mrmesh/mrnode/internal/base/pause"
)

const (
	// leaderTimeout is the silence after which followers give up on a leader,
	// and a leader on its followers.
	leaderTimeout = 500 * time.Millisecond
	// electionSpread keeps followers from standing for election all at once.
	electionSpread = 150 * time.Millisecond
	// stallLimit is how long a write to its log may take before a leader steps aside.
	stallLimit = 3 * time.Second
)

// A run is one life of a raft.Raft.
type run struct {
	*Log
	raft      *raft.Raft
	transport *transport
	term      atomic.Pointer[Term] // the latest
	ctx       context.Context      // done once shut down
	cancel    context.CancelFunc
	workers   sync.WaitGroup
	reloading sync.Mutex
}

func (l *Log) settings(leading chan<- bool) *raft.Config {
	settings := raft.DefaultConfig()
	settings.LocalID = raft.ServerID(l.config.ID)
	settings.Logger = l.chatter
	settings.NotifyCh = leading
	settings.HeartbeatTimeout = leaderTimeout
	settings.ElectionTimeout = leaderTimeout + 1 // room for checkLeader
	settings.LeaderLeaseTimeout = leaderTimeout
	// This only paces the empty calls that tell followers of the last commit.
	// Nobody reads a follower's machine, and idle nodes should be idle.
	settings.CommitTimeout = 200 * time.Millisecond
	settings.ShutdownOnRemove = false
	settings.SnapshotThreshold, settings.SnapshotInterval = math.MaxUint64, time.Hour // see compact
	settings.NoLegacyTelemetry = true
	if l.config.tune != nil {
		l.config.tune(settings)
	}
	return settings
}

func (l *Log) start() error {
	leading := make(chan bool)
	settings := l.settings(leading)
	if l.config.Found {
		if err := l.store.found(settings); err != nil {
			return err
		}
	}
	if err := l.store.dropSuperseded(); err != nil {
		return err
	}
	if err := l.store.eachAfterSnapshot(func(*raft.Log) {}); err != nil {
		return err // Raft would panic
	}
	l.store.stale.Store(false)
	r := &run{Log: l, transport: newTransport(l.config, l.store, l.chatter)}
	machine := &restorer{replica: l.replica, store: l.store}
	var err error
	if r.raft, err = raft.NewRaft(settings, machine, l.store, l.store.bolt, l.store.snapshots, r.transport); err != nil {
		_ = r.transport.Close() // always nil
		return cmp.Or(machine.failure, l.store.snapshots.check(), err)
	}
	machine.running.Store(true)
	r.transport.raft.Store(r.raft)
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.workers.Go(func() { r.followLeadership(leading) })
	r.workers.Go(r.compact)
	if r.soleVoter() {
		r.checkLeader()
	}
	l.run.Store(r)
	return nil
}

// restorer is the replica as one run sees it. Raft only logs why a snapshot
// could not be restored, and carries on with whatever state that has left.
type restorer struct {
	*replica
	store   *store
	running atomic.Bool
	failure error
}

func (r *restorer) Restore(source io.ReadCloser) error {
	err := r.replica.Restore(source)
	if err == nil {
		err = r.store.dropSuperseded()
	}
	if err == nil {
		return nil
	}
	r.failure = fmt.Errorf("cannot restore a snapshot of the replicated log: %w", err)
	if r.running.Load() {
		panic(r.failure)
	}
	return r.failure
}

func (r *run) shutDown() {
	r.cancel()
	stopped := r.raft.Shutdown()
	_ = r.transport.Close() // always nil
	_ = stopped.Error()     // always nil
	r.workers.Wait()
}

func (r *run) soleVoter() bool { return slices.Equal(voters(r.raft), []string{r.config.ID}) }

// followLeadership turns Raft's notices into terms. Raft waits for each notice
// to be read, so it cannot lead again before the last term has been ended here.
func (r *run) followLeadership(leading <-chan bool) {
	for {
		select {
		case <-r.ctx.Done():
			return
		case won := <-leading:
			if last := r.term.Load(); last != nil {
				last.end()
			}
			if won {
				term := newTerm(r)
				r.term.Store(term)
				r.workers.Go(term.begin)
			}
		}
	}
}

// watch does what Raft does late or never, until ctx ends or the run must be rebuilt.
func (r *run) watch(ctx context.Context) {
	for !r.store.stale.Load() {
		r.stepAsideIfStalled()
		patience := leaderTimeout + rand.N(electionSpread)
		contact := r.raft.LastContact()
		wait := time.Until(contact.Add(patience))
		if wait <= 0 {
			wait = leaderTimeout
		}
		if pause.For(ctx, wait) != nil {
			return
		}
		if r.raft.State() == raft.Follower && r.Leader() != "" && r.raft.LastContact().Equal(contact) {
			r.checkLeader()
		}
	}
}

// checkLeader makes a follower test now whether its leader has been silent for
// too long. By itself Raft tests so seldom that a dead leader lasts for up to
// three timeouts, but it tests at once when the timeout is lowered.
func (r *run) checkLeader() {
	for _, timeout := range []time.Duration{leaderTimeout + 1, leaderTimeout} {
		r.reload(func(settings *raft.ReloadableConfig) { settings.HeartbeatTimeout = timeout })
	}
}

func (r *run) reload(change func(*raft.ReloadableConfig)) {
	r.reloading.Lock()
	defer r.reloading.Unlock()
	settings := r.raft.ReloadableConfig()
	change(&settings)
	if err := r.raft.ReloadConfig(settings); err != nil {
		r.config.Logger.Warn("cannot change Raft's settings", "error", err)
	}
}

// stepAsideIfStalled silences a leader whose disk hangs. Its heartbeats need no
// disk, so they would keep the others from electing one that can commit.
func (r *run) stepAsideIfStalled() {
	term := r.term.Load()
	if term == nil || term.ctx.Err() != nil || r.store.stalledFor() < r.config.stallLimit || r.soleVoter() {
		return
	}
	r.config.Logger.Warn("stepping aside as leader because a write to the replicated log hangs", "term", term.number)
	r.transport.silenced.Store(term.number)
	term.end()
}
