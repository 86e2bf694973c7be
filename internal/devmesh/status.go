package devmesh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/transfer"
)

const (
	askTimeout = 2 * time.Second
	// Each poll costs a handshake, so they thin out.
	firstPoll, slowestPoll = 10 * time.Millisecond, 200 * time.Millisecond
)

// Status returns the mesh as a running node sees it, if possible one that has a leader.
func (m *Mesh) Status(ctx context.Context) (api.MeshStatus, error) {
	var leaderless *api.MeshStatus
	failure := wire.Errorf(wire.Unavailable, "every node is stopped or frozen")
	for _, node := range m.Nodes() {
		if !node.awake() {
			continue
		}
		switch status, err := m.ask(ctx, node); {
		case err != nil:
			failure = fmt.Errorf("node %s: %w", node.Name, err)
		case status.Leader != "":
			return status, nil
		default:
			leaderless = &status
		}
	}
	if leaderless == nil {
		return api.MeshStatus{}, failure
	}
	return *leaderless, nil
}

// ask dials afresh, since a kept connection may lead to a process that was killed.
func (m *Mesh) ask(ctx context.Context, node *Node) (api.MeshStatus, error) {
	client, err := transfer.NewClient(m.token)
	if err != nil {
		return api.MeshStatus{}, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	peer := api.Peer{Transport: client.Transport(transfer.Peer{Addr: node.Addr()}, transfer.Control)}
	return api.Status.Call(ctx, peer, struct{}{})
}

// Settle waits until the mesh has settled, and counts as alive exactly the
// nodes that are running and not frozen. It gives up after a minute.
func (m *Mesh) Settle(ctx context.Context) error { return m.settle(ctx, nil) }

// settle also gives up if one of the required nodes stops.
func (m *Mesh) settle(ctx context.Context, required []*Node) error {
	deadline := time.Now().Add(patience)
	for wait := firstPoll; ; wait = min(wait*5/4, slowestPoll) {
		err := m.unsettled(ctx)
		for _, node := range required {
			if p := node.latest(); !p.running() {
				return fmt.Errorf("node %s stopped: %w", node.Name, p.lastWords())
			}
		}
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the mesh has not settled after %v: %w", patience, err)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return fmt.Errorf("%w while the mesh was settling: %w", ctx.Err(), err)
		}
	}
}

func (m *Mesh) unsettled(ctx context.Context) error {
	status, err := m.Status(ctx)
	if err != nil {
		return err
	}
	if status.Paused != "" {
		return errors.New(status.Paused)
	}
	var alive, awake []string
	for _, node := range status.Nodes {
		if node.State != api.Dead {
			alive = append(alive, node.Name+"="+node.Addr)
		}
	}
	for _, node := range m.Nodes() {
		if node.awake() {
			awake = append(awake, node.Name+"="+node.Addr())
		}
	}
	slices.Sort(alive)
	slices.Sort(awake)
	if !slices.Equal(alive, awake) {
		return fmt.Errorf("it counts %v as alive, but %v are running", alive, awake)
	}
	if !status.Settled {
		return errors.New("its voters are still changing, or a node takes no work")
	}
	return nil
}
