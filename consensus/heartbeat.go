package consensus

import (
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

const (
	// heartbeatPatience is how long a heartbeat waits for the main loop before
	// it looks at what holds that up.
	heartbeatPatience = 50 * time.Millisecond
	// slowWriteLimit is how long a follower's write may take before the
	// follower stops vouching for its leader.
	slowWriteLimit = 10 * time.Second
)

// inbox hands every call to Raft's main loop, heartbeats too: the library's
// fast path handles them beside it, which lets replicas diverge when a partition
// heals. Alone, that would depose a leader whenever its followers' disks are
// slow. So while the main loop writes, the inbox itself agrees with a heartbeat
// of the current term, which changes nothing in Raft.
type inbox struct {
	calls  chan raft.RPC
	closed chan struct{}
	close  func()
}

func (t *transport) openInbox(store *store) {
	t.calls, t.closed = make(chan raft.RPC), make(chan struct{})
	t.close = sync.OnceFunc(func() { close(t.closed) })
	t.NetworkTransport.SetHeartbeatHandler(func(call raft.RPC) { t.takeHeartbeat(call, store) })
	go func() {
		for {
			select {
			case call := <-t.NetworkTransport.Consumer():
				select {
				case t.calls <- call:
				case <-t.closed:
				}
			case <-t.closed:
				return
			}
		}
	}()
}

func (t *transport) takeHeartbeat(call raft.RPC, store *store) {
	term := call.Command.(*raft.AppendEntriesRequest).Term
	for {
		select {
		case t.calls <- call:
			return
		case <-t.closed:
			return
		case <-time.After(heartbeatPatience):
		}
		r, writing := t.raft.Load(), store.stalledFor()
		if r != nil && writing > 0 && writing < slowWriteLimit && r.State() == raft.Follower && r.CurrentTerm() == term {
			call.Respond(&raft.AppendEntriesResponse{Term: term, Success: true}, nil)
			return
		}
	}
}

// Consumer implements raft.Transport.
func (t *transport) Consumer() <-chan raft.RPC { return t.calls }

// SetHeartbeatHandler declines Raft's fast path.
func (*transport) SetHeartbeatHandler(func(raft.RPC)) {}

// Close implements raft.WithClose.
func (t *transport) Close() error {
	t.close()
	return t.NetworkTransport.Close()
}
