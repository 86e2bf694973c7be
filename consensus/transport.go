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
	// maxAppend, in bytes, lets a call end within callTimeout on a link of 1 Mbit/s.
	maxAppend = chunksInFlight * maxEntry
)

var errSilenced = errors.New("this leader has stepped aside")

// transport carries Raft's calls and notes how each follower answers. It embeds
// the concrete type because Raft enables pre-vote only if it finds the method.
type transport struct {
	*raft.NetworkTransport
	inbox
	store    *store
	raft     atomic.Pointer[raft.Raft] // nil for a moment at the start
	silenced atomic.Uint64             // the last term in which this node stepped aside
	// restingAppend spaces the empty appends at rest, which show that a follower's log works.
	restingAppend time.Duration

	mu        sync.Mutex
	followers map[raft.ServerID]progress
}

// progress is what a follower has shown in one term. The times are those at
// which the calls were sent, so a delayed answer proves nothing about now.
type progress struct {
	term     uint64
	answered time.Time // it accepted this node as its leader
	appended time.Time // its log took what was sent
	caughtUp time.Time // it held every committed entry
}

func newTransport(config Config, store *store, chatter hclog.Logger) *transport {
	t := &transport{
		NetworkTransport: raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
			Stream:          newStreams(config),
			Logger:          chatter,
			MaxPool:         pooledStreams,
			MaxRPCsInFlight: 1, // no pipeline, whose answers would pass by unseen
			Timeout:         callTimeout,
		}),
		store:         store,
		restingAppend: config.replaceAfter / 10,
		followers:     map[raft.ServerID]progress{},
	}
	t.openInbox(store)
	return t
}

// AppendEntries waits for an absent follower instead of failing, because after
// failures Raft sleeps for up to ten seconds. To the follower, a repeated call
// is only a late one.
func (t *transport) AppendEntries(id raft.ServerID, target raft.ServerAddress, req *raft.AppendEntriesRequest, resp *raft.AppendEntriesResponse) error {
	t.pace(id, req)
	req.Entries = firstFew(req.Entries)
	for {
		if req.Term <= t.silenced.Load() {
			return errSilenced
		}
		sent := time.Now()
		err := t.NetworkTransport.AppendEntries(id, target, req, resp)
		if err == nil && resp.Term == req.Term {
			t.note(id, req, resp.Success, sent)
		}
		if err == nil || isHeartbeat(req) || !t.replicatesTo(id, req.Term) {
			return err
		}
		time.Sleep(retryPause)
	}
}

// firstFew shortens a batch, which Raft bounds only by its number of entries. Raft
// reads from the request how far the follower has got, and sends the rest next.
func firstFew(entries []*raft.Log) []*raft.Log {
	size := 0
	for i, entry := range entries {
		if size += len(entry.Data); size > maxAppend && i > 0 {
			return entries[:i]
		}
	}
	return entries
}

func isHeartbeat(req *raft.AppendEntriesRequest) bool {
	return req.PrevLogEntry == 0 && len(req.Entries) == 0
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

// RequestPreVote gets past the library's rule that a node votes only for those
// that it knows as voters. If the leader dies just after a promotion, the one
// node that can win may be unknown to the others, and nobody is ever elected.
// Raft's safety does not rest on that rule. It is all that the request's ID is
// used for, so a refused request is repeated under each other voter's ID. The node
// asked may not even know that it votes itself.
func (t *transport) RequestPreVote(id raft.ServerID, target raft.ServerAddress, req *raft.RequestPreVoteRequest, resp *raft.RequestPreVoteResponse) error {
	err := pastDeadStreams(func() error { return t.NetworkTransport.RequestPreVote(id, target, req, resp) })
	r := t.raft.Load()
	if r == nil {
		return err
	}
	for _, voter := range voters(r) {
		if err == nil && !resp.Granted && voter != string(req.ID) {
			again := *req
			again.ID = []byte(voter)
			err = t.NetworkTransport.RequestPreVote(id, target, &again, resp)
		}
	}
	return err
}

// RequestVote leaves the ID out, which waives the same rule. The vote is
// recorded under the candidate's address.
func (t *transport) RequestVote(id raft.ServerID, target raft.ServerAddress, req *raft.RequestVoteRequest, resp *raft.RequestVoteResponse) error {
	unnamed := *req
	unnamed.ID = nil
	return pastDeadStreams(func() error { return t.NetworkTransport.RequestVote(id, target, &unnamed, resp) })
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

func (t *transport) note(id raft.ServerID, req *raft.AppendEntriesRequest, success bool, sent time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := t.followers[id]
	if req.Term < p.term {
		return
	}
	if req.Term > p.term {
		p = progress{term: req.Term}
	}
	if sent.After(p.answered) {
		p.answered = sent
	}
	if success && !isHeartbeat(req) {
		p.appended = sent
		if req.PrevLogEntry+uint64(len(req.Entries)) >= req.LeaderCommitIndex {
			p.caughtUp = sent
		}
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
