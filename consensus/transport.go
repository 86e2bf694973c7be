package consensus

import (
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

const (
	pooledStreams = 3
	callTimeout   = 10 * time.Second
	retryPause    = 50 * time.Millisecond
)

var errSilenced = errors.New("this leader has stepped aside")

// transport carries Raft's calls and notes how each follower answers. It embeds
// the concrete type because Raft enables pre-vote only if it finds the method.
type transport struct {
	*raft.NetworkTransport
	raft     atomic.Pointer[raft.Raft] // nil for a moment at the start
	silenced atomic.Uint64             // the last term in which this node stepped aside

	mu        sync.Mutex
	followers map[raft.ServerID]progress
}

// progress is what a follower has shown in one term. The times are those at
// which the calls were sent, so a delayed answer proves nothing about now.
type progress struct {
	term     uint64
	answered time.Time // it accepted this node as its leader
	caughtUp time.Time // it held every committed entry
}

func newTransport(config Config, chatter hclog.Logger) *transport {
	return &transport{
		NetworkTransport: raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
			Stream:          newStreams(config),
			Logger:          chatter,
			MaxPool:         pooledStreams,
			MaxRPCsInFlight: 1, // no pipeline, whose answers would pass by unseen
			Timeout:         callTimeout,
		}),
		followers: map[raft.ServerID]progress{},
	}
}

// SetHeartbeatHandler declines Raft's fast path. It handles heartbeats beside
// the main loop, which lets replicas diverge when a partition heals.
func (*transport) SetHeartbeatHandler(func(raft.RPC)) {}

// AppendEntries waits for an absent follower instead of failing, because after
// failures Raft sleeps for up to ten seconds. To the follower, a repeated call
// is only a late one.
func (t *transport) AppendEntries(id raft.ServerID, target raft.ServerAddress, req *raft.AppendEntriesRequest, resp *raft.AppendEntriesResponse) error {
	heartbeat := req.PrevLogEntry == 0 && len(req.Entries) == 0
	for {
		if req.Term <= t.silenced.Load() {
			return errSilenced
		}
		sent := time.Now()
		err := t.NetworkTransport.AppendEntries(id, target, req, resp)
		if err == nil && resp.Term == req.Term {
			holdsAll := !heartbeat && resp.Success && req.PrevLogEntry+uint64(len(req.Entries)) >= req.LeaderCommitIndex
			t.note(id, req.Term, sent, holdsAll)
		}
		if err == nil || heartbeat || !t.replicatesTo(id, req.Term) {
			return err
		}
		time.Sleep(retryPause)
	}
}

// InstallSnapshot waits until the follower answers heartbeats, for the same reason.
func (t *transport) InstallSnapshot(id raft.ServerID, target raft.ServerAddress, req *raft.InstallSnapshotRequest, resp *raft.InstallSnapshotResponse, data io.Reader) error {
	for time.Since(t.progress(id, req.Term).answered) > leaderTimeout && t.replicatesTo(id, req.Term) {
		time.Sleep(retryPause)
	}
	if req.Term <= t.silenced.Load() {
		return errSilenced
	}
	return t.NetworkTransport.InstallSnapshot(id, target, req, resp, data)
}

func (t *transport) RequestPreVote(id raft.ServerID, target raft.ServerAddress, req *raft.RequestPreVoteRequest, resp *raft.RequestPreVoteResponse) error {
	return pastDeadStreams(func() error { return t.NetworkTransport.RequestPreVote(id, target, req, resp) })
}

func (t *transport) RequestVote(id raft.ServerID, target raft.ServerAddress, req *raft.RequestVoteRequest, resp *raft.RequestVoteResponse) error {
	return pastDeadStreams(func() error { return t.NetworkTransport.RequestVote(id, target, req, resp) })
}

// pastDeadStreams repeats a call until it must have had a new stream. Pooled
// ones die with a peer's restart, and each would cost a round of the election.
func pastDeadStreams(call func() error) error {
	err := call()
	for tries := 0; err != nil && tries <= pooledStreams; tries++ {
		err = call()
	}
	return err
}

func (t *transport) replicatesTo(id raft.ServerID, term uint64) bool {
	r := t.raft.Load()
	return r != nil && r.State() == raft.Leader && r.CurrentTerm() == term &&
		slices.ContainsFunc(servers(r), func(s raft.Server) bool { return s.ID == id })
}

func (t *transport) note(id raft.ServerID, term uint64, sent time.Time, holdsAll bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.followers[id]
	if term < p.term {
		return
	}
	if term > p.term {
		p = progress{term: term}
	}
	if sent.After(p.answered) {
		p.answered = sent
	}
	if holdsAll {
		p.caughtUp = sent
	}
	t.followers[id] = p
}

func (t *transport) progress(id raft.ServerID, term uint64) progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p := t.followers[id]; p.term == term {
		return p
	}
	return progress{}
}
