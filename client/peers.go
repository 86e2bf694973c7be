package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/transfer"
)

const (
	findTimeout = 3 * time.Second
	// headStart is how long the peer in use may take before others are asked too.
	headStart = 750 * time.Millisecond
	// shortHeadStart is the same for a peer that is only next in turn.
	shortHeadStart = 100 * time.Millisecond
	// firstHeadStart spares a short command the handshakes with all its other seeds.
	firstHeadStart = 20 * time.Millisecond
)

// peers knows where the nodes are, and which of them answered last.
type peers struct {
	endpoint *transfer.Endpoint
	seeds    []string

	mu        sync.Mutex
	addresses map[string]string // by node ID
	found     transfer.Peer
	foundAt   time.Time
}

func newPeers(endpoint *transfer.Endpoint, seeds []string) *peers {
	return &peers{endpoint: endpoint, seeds: slices.Clone(seeds), addresses: map[string]string{}}
}

func (p *peers) control(peer transfer.Peer) api.Peer {
	return api.Peer{Transport: p.endpoint.Transport(peer, transfer.Control)}
}

func (p *peers) bulk(node string) api.Peer {
	p.mu.Lock()
	defer p.mu.Unlock()
	return api.Peer{Transport: p.endpoint.Transport(transfer.Peer{Node: node, Addr: p.addresses[node]}, transfer.Bulk)}
}

// learn adds what the log knows of nodes that gossip has not shown.
func (p *peers) learn(nodes []catalog.Node) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, node := range nodes {
		if _, known := p.addresses[node.ID]; !known || node.Alive {
			p.addresses[node.ID] = node.Addr
		}
	}
}

func (p *peers) current() (transfer.Peer, time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.found, p.foundAt
}

// all returns every known address once. Any node of the mesh will do at each.
func (p *peers) all() []transfer.Peer {
	p.mu.Lock()
	defer p.mu.Unlock()
	addresses := slices.AppendSeq(slices.Clone(p.seeds), maps.Values(p.addresses))
	slices.Sort(addresses)
	var all []transfer.Peer
	for _, addr := range slices.Compact(addresses) {
		all = append(all, transfer.Peer{Addr: addr})
	}
	return all
}

func (p *peers) after(peer transfer.Peer) transfer.Peer {
	all := p.all()
	return all[(slices.Index(all, peer)+1)%len(all)]
}

type answer struct {
	peer      transfer.Peer
	addresses []api.Address
	err       error
}

// find returns the first peer to answer, and learns the others from it. The rest
// are asked only once preferred has failed or used up its head start.
func (p *peers) find(ctx context.Context, preferred transfer.Peer, headStart time.Duration) (transfer.Peer, error) {
	limited, cancel := context.WithTimeout(ctx, findTimeout)
	defer cancel()
	others := slices.DeleteFunc(p.all(), func(peer transfer.Peer) bool { return peer == preferred })
	answers := make(chan answer, len(others)+1)
	ask := func(peer transfer.Peer) {
		addresses, err := api.Peers.Call(limited, p.control(peer), struct{}{})
		answers <- answer{peer, addresses, err}
	}
	go ask(preferred)
	askOthers := time.NewTimer(headStart)
	defer askOthers.Stop()
	var failures []answer
	for total := len(others) + 1; len(failures) < total; {
		select {
		case <-askOthers.C:
			for _, peer := range others {
				go ask(peer)
			}
			others = nil
		case a := <-answers:
			if a.err == nil {
				p.accept(a)
				return a.peer, nil
			}
			failures = append(failures, a)
			askOthers.Reset(0)
		}
	}
	if ctx.Err() != nil {
		return preferred, context.Cause(ctx)
	}
	return preferred, explainSilence(failures)
}

func (p *peers) accept(a answer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.found, p.foundAt = a.peer, time.Now()
	for _, address := range a.addresses {
		p.addresses[address.Node] = address.Addr
	}
}

func explainSilence(failures []answer) error {
	var places []string
	for _, failure := range failures {
		switch {
		case errors.Is(failure.err, transfer.ErrRefused):
			return fmt.Errorf("%w by the node at %s", transfer.ErrRefused, failure.peer.Addr)
		case errors.Is(failure.err, transfer.ErrOtherProtocol):
			return failure.err
		case errors.Is(failure.err, context.DeadlineExceeded):
			places = append(places, failure.peer.Addr)
		default:
			places = append(places, fmt.Sprintf("%s (%v)", failure.peer.Addr, failure.err))
		}
	}
	slices.Sort(places)
	return fmt.Errorf("%w at %s", ErrNoMesh, strings.Join(places, ", "))
}
