package node

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/transfer"
)

// A mesh that is recovered or restored gets a new ID: the old one, a dot and a
// random word. So the voters of the old log can never talk to those of the new,
// and any node can tell from a handshake that its mesh has been succeeded.
const successionMark = "."

func newSuccessor(mesh string) string { return mesh + successionMark + newID()[:8] }

func succeeds(later, earlier string) bool { return strings.HasPrefix(later, earlier+successionMark) }

func sameOrigin(a, b string) bool {
	a, _, _ = strings.Cut(a, successionMark)
	b, _, _ = strings.Cut(b, successionMark)
	return a == b
}

const (
	// strangerNotice is how often the log repeats that an address is a stranger's.
	strangerNotice = time.Minute
	strangerQueue  = 8
)

// A stranger is a node that answers where a peer should, but cannot be one.
type stranger struct {
	addr  string
	cause error
	at    time.Time
}

func (n *Node) meetStranger(addr string, cause error) {
	met := &stranger{addr, cause, time.Now()}
	n.lastStranger.Store(met)
	select {
	case n.strangers <- met:
	default: // gossip will meet it again
	}
}

// watchStrangers tells the operator of strangers, and follows one that has
// recovered this mesh: the node keeps its ID and blocks, and starts a new log.
func (n *Node) watchStrangers(ctx context.Context, dir *dataDir, id identity, token transfer.Token) {
	told := map[string]time.Time{}
	for {
		var met *stranger
		select {
		case met = <-n.strangers:
		case <-ctx.Done():
			return
		}
		if errors.Is(met.cause, transfer.ErrOtherMesh) {
			// A refused handshake proves nothing, so this makes a whole one.
			if peer, err := transfer.Probe(ctx, token, met.addr); err != nil || succeeds(id.Mesh, peer.Mesh) {
				continue // it has gone, or will follow this node
			} else if succeeds(peer.Mesh, id.Mesh) && n.follow(dir, id, peer.Mesh) {
				return
			}
		}
		if time.Since(told[met.addr]) > strangerNotice {
			n.logger.Warn("cannot talk to a peer", "cause", met.cause)
			told[met.addr] = time.Now()
		}
	}
}

func (n *Node) follow(dir *dataDir, id identity, mesh string) bool {
	old := id.logDir()
	id.Mesh, id.Founder, id.HasLog = mesh, false, false
	if err := dir.writeIdentity(id); err != nil {
		n.logger.Error("cannot follow the recovered mesh", "cause", err)
		return false
	}
	n.logger.Warn("the mesh has been recovered or restored; joining it with this node's blocks", "unused-log", dir.path(old))
	close(n.superseded)
	return true
}

// Superseded is closed when the node has found that its mesh was recovered
// without it. Close it and Start it again, and it is part of the recovered mesh.
func (n *Node) Superseded() <-chan struct{} { return n.superseded }
