package driver

import (
	"context"
	"sync"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/ledger"
)

// Replica is a ledger that a log writes to while others read and wait. It is a
// consensus.Machine.
type Replica struct {
	halt func(error)

	mu      sync.RWMutex
	ledger  *ledger.Ledger
	changed chan struct{}

	// stirs has a channel for each node that has waited for orders since they last changed.
	stirsMu sync.Mutex
	stirs   map[string]chan struct{}
}

// NewReplica returns an empty Replica. It calls halt, which must not return,
// when it cannot follow the log: going on would spread wrong answers.
func NewReplica(halt func(error)) *Replica {
	return &Replica{halt: halt, ledger: ledger.New(), changed: make(chan struct{}), stirs: map[string]chan struct{}{}}
}

func (r *Replica) update(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	close(r.changed)
	r.changed = make(chan struct{})
}

// Apply returns the entry's ledger.Answer.
func (r *Replica) Apply(index uint64, entry []byte) any {
	var answer ledger.Answer
	r.update(func() {
		var err error
		if answer, err = r.ledger.Apply(index, entry); err != nil {
			r.halt(err)
		}
		r.ledger.Tracker.TakeStirred(r.stir)
	})
	return answer
}

// Snapshot encodes the state.
func (r *Replica) Snapshot() (snapshot []byte) {
	r.View(func(l *ledger.Ledger) { snapshot = l.Snapshot() })
	return snapshot
}

// Restore replaces the state.
func (r *Replica) Restore(snapshot []byte) error {
	restored, err := ledger.Restore(snapshot)
	if err == nil {
		r.update(func() {
			r.ledger = restored
			for node := range r.stirs {
				r.stir(node)
			}
		})
	}
	return err
}

// View calls read, which must not block or change anything, and returns a
// channel that closes when the state next changes.
func (r *Replica) View(read func(*ledger.Ledger)) <-chan struct{} {
	r.mu.RLock()
	defer r.mu.RUnlock()
	read(r.ledger)
	return r.changed
}

// await calls read on each new state until it is satisfied or ctx ends.
func (r *Replica) await(ctx context.Context, read func(*ledger.Ledger) (satisfied bool)) {
	for {
		var satisfied bool
		changed := r.View(func(l *ledger.Ledger) { satisfied = read(l) })
		if satisfied {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// stir needs mu held for writing, which keeps out awaitOrders.
func (r *Replica) stir(node string) {
	if stirred := r.stirs[node]; stirred != nil {
		close(stirred)
		delete(r.stirs, node)
	}
}

// awaitOrders is await for one node's orders: it sleeps through what concerns
// only other nodes, and so reads once more when ctx ends.
func (r *Replica) awaitOrders(ctx context.Context, node string, read func(*ledger.Ledger) (satisfied bool)) {
	for {
		var stirred chan struct{}
		r.View(func(l *ledger.Ledger) {
			if read(l) || ctx.Err() != nil {
				return
			}
			r.stirsMu.Lock()
			defer r.stirsMu.Unlock()
			if r.stirs[node] == nil {
				r.stirs[node] = make(chan struct{})
			}
			stirred = r.stirs[node]
		})
		if stirred == nil {
			return
		}
		select {
		case <-stirred:
		case <-ctx.Done():
		}
	}
}

// Log orders entries and applies them to a Replica. A consensus.Term is one.
type Log interface {
	Commit(ctx context.Context, entry []byte) (any, error)
}

// MemoryLog is the Log of a job that runs on one machine. It keeps nothing.
type MemoryLog struct {
	Replica *Replica

	mu    sync.Mutex
	index uint64
}

// Commit implements Log.
func (m *MemoryLog) Commit(ctx context.Context, entry []byte) (any, error) {
	if err := ctx.Err(); err != nil {
		return nil, wire.Errorf(wire.Unavailable, "%v", err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.index++
	return m.Replica.Apply(m.index, entry), nil
}
