package node

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/transfer"
)

const (
	// forwardedQuery marks a request that a node has passed on, so that two
	// nodes that each take the other for the leader do not pass it for ever.
	forwardedQuery = "forwarded"
	// A call that a healthy leader would have answered by now is watched closely
	// for a change of leader.
	overdue      = tracker.ReportInterval + 50*time.Millisecond
	leaderLookup = 20 * time.Millisecond
)

// leaderID is the leader as far as this node knows. Raft hears of a new one
// first, but only on the nodes that receive the log.
func (n *Node) leaderID() string {
	if id := n.log.Leader(); id != "" {
		return id
	}
	member, _ := n.members.Leader()
	return member.ID
}

func (n *Node) errNoLeader() error { return wire.Errorf(wire.Unavailable, "%s", n.whyNoLeader()) }

func (n *Node) serveLeaderRoute(w http.ResponseWriter, req *http.Request) {
	if lead := n.leading.Load(); lead != nil {
		lead.ServeHTTP(w, req)
		return
	}
	if req.URL.RawQuery == forwardedQuery {
		api.WriteError(w, n.errNoLeader())
		return
	}
	request, err := io.ReadAll(http.MaxBytesReader(w, req.Body, api.MaxMessage))
	if err != nil {
		api.WriteError(w, err)
		return
	}
	reply, err := leaderCaller{n}.Exchange(req.Context(), req.URL.Path, request)
	if err != nil {
		api.WriteError(w, err)
		return
	}
	_, _ = w.Write(reply) // the caller has gone, and will ask again
}

// leaderCaller is an api.Caller that makes one try at the current leader.
type leaderCaller struct{ *Node }

func (n leaderCaller) Exchange(ctx context.Context, path string, request []byte) ([]byte, error) {
	if lead := n.leading.Load(); lead != nil {
		return api.Peer{Transport: inMemory{lead}}.Exchange(ctx, path, request)
	}
	leader := n.leaderID()
	if leader == "" || leader == n.self.ID {
		return nil, n.errNoLeader()
	}
	call, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		n.awaitOtherLeader(call, leader)
		cancel()
	}()
	reply, err := n.peer(leader, transfer.Control).Exchange(call, path+"?"+forwardedQuery, request)
	switch {
	case wire.KindOf(err) != wire.Unavailable:
		n.answering.Store(leader)
	case ctx.Err() == nil:
		n.answering.Store("")
		err = n.errNoLeader()
	}
	return reply, err
}

// awaitOtherLeader returns when ctx ends or the leader is no longer the given
// one. A dead leader's connection would take seconds to fail.
func (n *Node) awaitOtherLeader(ctx context.Context, leader string) {
	pause := leaderLookup
	if n.answering.Load() == leader {
		pause = overdue
	}
	timer := time.NewTimer(pause)
	defer timer.Stop()
	for {
		gossip := n.members.Changed()
		if n.leaderID() != leader {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-gossip:
		case <-timer.C:
			timer.Reset(leaderLookup)
		}
	}
}

// inMemory is a transport that calls a handler directly.
type inMemory struct{ http.Handler }

func (t inMemory) RoundTrip(req *http.Request) (*http.Response, error) {
	reply := &memoryReply{header: http.Header{}}
	t.ServeHTTP(reply, req)
	return &http.Response{StatusCode: cmp.Or(reply.status, http.StatusOK), Body: io.NopCloser(reply)}, nil
}

type memoryReply struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *memoryReply) Header() http.Header    { return r.header }
func (r *memoryReply) WriteHeader(status int) { r.status = status }
