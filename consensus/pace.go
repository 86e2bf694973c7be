package consensus

import (
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"github.com/mrmesh/mrnode/internal/base/pause"
)

const (
	// A log that has not grown for restAfter is at rest. Its followers then hear
	// from their leader every restingPulse, which is well within leaderTimeout.
	restAfter    = 5 * time.Second
	restingPulse = 200 * time.Millisecond
)

// haste says whether a write or a read is waiting for the followers.
type haste struct {
	mu      sync.Mutex
	waiting int
	begun   chan struct{} // closed while waiting is not zero
}

func (h *haste) begin() (end func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.waiting++; h.waiting == 1 {
		close(h.begun)
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.waiting--; h.waiting == 0 {
			h.begun = make(chan struct{})
		}
	}
}

func (h *haste) signal() <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.begun
}

// pace holds back a call without entries that a follower can do without. Raft
// ties their rate to its timeout, and at that rate they are most of an idle voter's work.
func (t *transport) pace(id raft.ServerID, req *raft.AppendEntriesRequest) {
	// The signal is taken first, so that no write passes unseen.
	for hurry := t.store.haste.signal(); len(req.Entries) == 0 && t.store.restedFor() > restAfter; {
		progress := t.progress(id, req.Term)
		due := pause.OnBeat(progress.appended, t.restingAppend)
		if isHeartbeat(req) {
			due = pause.OnBeat(progress.answered, restingPulse)
		}
		if time.Until(due) <= 0 {
			return
		}
		select {
		case <-time.After(time.Until(due)):
		case <-hurry:
			return
		case <-t.closed:
			return
		}
	}
}
