package node

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mrmesh/mrnode/consensus"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/transfer"
)

// callerPatience is how long a survey waits to be called. Gossip calls on a missing node every second or so.
const callerPatience = 3 * time.Second

// A survey finds what is left of a mesh before it is rebuilt. It goes by addresses
// and not by the nodes that were there, and asks each that answers for more.
type survey struct {
	token transfer.Token
	self  transfer.Identity

	asking sync.WaitGroup
	stop   context.CancelFunc

	mu    sync.Mutex
	asked map[string]bool
	peers []peerLog
	// doubt is why a node that answered may be of the mesh, yet cannot be asked.
	doubt error
}

// peerLog is what a peer says of its log.
type peerLog struct {
	api.Address
	api.LogState
}

func (p peerLog) end() consensus.Position { return consensus.Position{Term: p.Term, Index: p.Index} }

// run asks at addrs, and whoever calls at listen: nodes that have all moved are
// at no known address, but would find this one there and follow it.
func (s *survey) run(ctx context.Context, addrs []string, listen string) {
	ctx, s.stop = context.WithTimeout(ctx, 2*joinPatience)
	defer s.stop()
	s.asked = map[string]bool{}
	for _, addr := range addrs {
		s.visit(ctx, addr)
	}
	if listen != "" {
		s.awaitCallers(ctx, listen)
	}
	s.asking.Wait()
}

func (s *survey) awaitCallers(ctx context.Context, listen string) {
	endpoint, err := transfer.Listen(transfer.Config{Addr: listen, Token: s.token, Identity: s.self})
	if err != nil {
		s.visit(ctx, listen) // another node may have taken this one's place
		return
	}
	defer endpoint.Close()
	for over := time.After(callerPatience); ; {
		select {
		case stream := <-endpoint.Streams(transfer.Gossip):
			s.visit(ctx, stream.RemoteAddr().String())
			_ = stream.Close() // nothing was written
		case <-over:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (s *survey) visit(ctx context.Context, addr string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.asked[addr] {
		return
	}
	s.asked[addr] = true
	s.asking.Go(func() {
		found, err := transfer.Probe(ctx, s.token, addr)
		if err == nil && found.Node != s.self.Node && sameOrigin(found.Mesh, s.self.Mesh) {
			err = s.ask(ctx, transfer.Peer{Node: found.Node, Addr: addr})
		} else if !transfer.Incompatible(err) {
			return // most are expected to be gone
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.doubt = cmp.Or(s.doubt, err)
	})
}

// ask has an endpoint for each peer, because some may be in a recovered mesh already.
func (s *survey) ask(ctx context.Context, at transfer.Peer) error {
	endpoint, err := transfer.NewClient(s.token)
	if err != nil {
		return err
	}
	defer endpoint.Close()
	peer := api.Peer{Transport: endpoint.Transport(at, transfer.Control)}
	others, listErr := api.Peers.Call(ctx, peer, struct{}{})
	state, stateErr := api.LogEnd.Call(ctx, peer, struct{}{})
	if err := cmp.Or(listErr, stateErr); err != nil {
		return fmt.Errorf("ask the node at %s: %w", at.Addr, err)
	}
	found := peerLog{api.Address{Node: at.Node, Addr: at.Addr}, state}
	for _, other := range others {
		if other.Node == at.Node {
			found.Name = other.Name
		} else {
			s.visit(ctx, other.Addr)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.peers = append(s.peers, found); found.Working {
		s.stop()
	}
	return nil
}

// objection says why the mesh must not be rebuilt, or is nil.
func (s *survey) objection() error {
	if why := s.whyViable(); why != "" {
		return fmt.Errorf("the mesh has not lost its majority: %s. Start this node to rejoin it; to replace its state, first stop every node", why)
	}
	if s.doubt != nil {
		return fmt.Errorf("cannot tell whether the mesh has lost its majority: %w. Check this token and this version of mrnode, or stop that node", s.doubt)
	}
	return nil
}

func (s *survey) whyViable() string {
	present := []string{s.self.Node}
	for _, peer := range s.peers {
		if present = append(present, peer.Node); peer.Working {
			return fmt.Sprintf("node %s at %s has a leader", peer.Name, peer.Addr)
		}
	}
	voters := s.latestPeer().Voters
	absent := slices.DeleteFunc(slices.Clone(voters), func(id string) bool { return slices.Contains(present, id) })
	if here := len(voters) - len(absent); here > len(absent) {
		return fmt.Sprintf("with this node, %d of its %d voters are there", here, len(voters))
	}
	return ""
}

func (s *survey) latestPeer() (latest peerLog) {
	for _, peer := range s.peers {
		if latest.end().Before(peer.end()) {
			latest = peer
		}
	}
	return latest
}
