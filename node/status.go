package node

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/membership"
)

const (
	// statusPatience is how long a node waits for the leader before it says what gossip knows.
	statusPatience = time.Second
	// strangerMemory is how long a peer's refusal may explain that there is no leader.
	strangerMemory = 5 * time.Second
)

func (n *Node) registerStatus(mux *http.ServeMux) {
	api.Peers.Handle(mux, func(context.Context, struct{}) (peers []api.Address, _ error) {
		for _, member := range n.members.Members() {
			if member.Alive {
				peers = append(peers, api.Address{Node: member.ID, Name: member.Name, Addr: member.Addr})
			}
		}
		return peers, nil
	})
	api.Status.Handle(mux, func(ctx context.Context, _ struct{}) (api.MeshStatus, error) {
		ctx, cancel := context.WithTimeout(ctx, statusPatience)
		defer cancel()
		status, err := api.LeaderStatus.Call(ctx, leaderCaller{n}, struct{}{})
		if err != nil {
			status = n.gossipedStatus()
		}
		status.Nodes = tidy(status.Nodes)
		return status, nil
	})
	api.LogEnd.Handle(mux, func(context.Context, struct{}) (api.LogState, error) {
		end, err := n.log.End()
		return api.LogState{Term: end.Term, Index: end.Index, Voters: n.log.Voters(), Working: n.hasLeader()}, err
	})
	api.Fingerprint.Handle(mux, func(context.Context, struct{}) (check ledger.Check, _ error) {
		n.replica.View(func(state *ledger.Ledger) { check = state.Check() })
		return check, nil
	})
}

func (l *leadership) status(ctx context.Context, _ struct{}) (api.MeshStatus, error) {
	status := api.MeshStatus{Leader: l.node.self.Name, Term: l.term.Number(), Settled: l.term.Settled()}
	voters, members := l.node.log.Voters(), l.node.members.Members()
	err := l.read(ctx, func(state *ledger.Ledger) error {
		for _, node := range state.Tracker.Nodes {
			status.Nodes = append(status.Nodes, l.describe(node, state.Catalog, slices.Contains(voters, node.ID)))
		}
		for _, member := range members {
			if node := state.Tracker.Node(member.ID); member.Alive && (node == nil || !node.Alive) {
				status.Settled = false
			}
		}
		nodes, health := state.Tracker.CatalogNodes(), &status.Blocks
		health.Total, health.UnderReplicated, health.Missing = state.Catalog.Health(nodes)
		status.Spare = spareVoters(nodes, voters)
		if more, hasBlocks := state.Catalog.Tolerance(nodes); hasBlocks {
			status.Spare = min(status.Spare, more)
		}
		if copies, held := state.Catalog.HeldBack(); held {
			status.Hold = fmt.Sprintf("The mesh was recovered or restored, and deletes no unused block until `mrnode reclaim` (unused copies kept: %d).", copies)
		}
		return nil
	})
	return status, err
}

func (l *leadership) describe(node *tracker.Node, files *catalog.Catalog, voter bool) api.NodeStatus {
	member, _ := l.node.members.Lookup(node.ID)
	status := api.NodeStatus{
		ID: node.ID, Name: node.Name, Addr: node.Addr, State: stateName(node.Node), Voter: voter, Zone: node.Zone,
		Platform: node.Platform, Version: member.Version, Slots: node.Slots, Running: node.Running(), Memory: node.Memory,
	}
	status.Blocks, status.Stored = files.Holding(node.ID)
	if node.Alive {
		gauges := l.driver.Gauges(node.ID)
		status.Load, status.DiskFree, status.DiskSize = gauges.Load, gauges.DiskFree, gauges.DiskSize
	}
	return status
}

// spareVoters returns how many more voters may fail with a majority left.
func spareVoters(nodes []catalog.Node, voters []string) int {
	live := 0
	for _, node := range nodes {
		if node.Alive && slices.Contains(voters, node.ID) {
			live++
		}
	}
	return max(0, live-(len(voters)/2+1))
}

// gossipedStatus describes the mesh without a leader. Its blocks are as this
// node last had them in its log, if it receives the log at all.
func (n *Node) gossipedStatus() api.MeshStatus {
	status := api.MeshStatus{Paused: n.whyNoLeader()}
	voters := n.log.Voters()
	for _, m := range n.members.Members() {
		status.Nodes = append(status.Nodes, api.NodeStatus{
			ID: m.ID, Name: m.Name, Addr: m.Addr, State: stateName(catalog.Node{Alive: m.Alive, Draining: n.listed(m.ID).Draining}), Voter: slices.Contains(voters, m.ID),
			Zone: m.Zone, Platform: m.Platform, Version: m.Version, Slots: m.Slots, Memory: m.Memory,
		})
	}
	nodes := n.gossipedNodes()
	n.replica.View(func(state *ledger.Ledger) {
		health := &status.Blocks
		health.Total, health.UnderReplicated, health.Missing = state.Catalog.Health(nodes)
	})
	return status
}

func stateName(node catalog.Node) string {
	switch {
	case !node.Alive:
		return api.Dead
	case node.Draining:
		return api.Draining
	}
	return api.Alive
}

// tidy sorts by name, and drops a dead node whose name a live one has taken.
func tidy(nodes []api.NodeStatus) []api.NodeStatus {
	slices.SortFunc(nodes, func(a, b api.NodeStatus) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), oneIf(a.State == api.Dead)-oneIf(b.State == api.Dead), cmp.Compare(a.ID, b.ID))
	})
	var kept []api.NodeStatus
	for _, node := range nodes {
		if len(kept) == 0 || node.State != api.Dead || node.Voter || kept[len(kept)-1].Name != node.Name {
			kept = append(kept, node)
		}
	}
	return kept
}

// whyNoLeader explains, from gossip, why this node cannot reach a leader.
func (n *Node) whyNoLeader() string {
	if met := n.lastStranger.Load(); met != nil && time.Since(met.at) < strangerMemory {
		return fmt.Sprintf("%s (%v)", n.whoIsMissing(), met.cause)
	}
	return n.whoIsMissing()
}

func (n *Node) whoIsMissing() string {
	voters := n.log.Voters()
	var missing []string
	for _, id := range voters {
		if member, known := n.members.Lookup(id); !member.Alive || !known {
			missing = append(missing, cmp.Or(member.Name, id))
		}
	}
	if len(voters) == 0 {
		for _, member := range slices.DeleteFunc(n.members.Members(), func(m membership.Member) bool { return m.Alive }) {
			missing = append(missing, member.Name)
		}
	}
	slices.Sort(missing)
	need := len(voters)/2 + 1
	switch {
	case len(voters) == 0 && len(missing) > 0:
		return fmt.Sprintf("no leader, and there may be no majority of voters; out of reach: %s", strings.Join(missing, ", "))
	case len(voters) > 0 && len(voters)-len(missing) < need:
		return fmt.Sprintf("no majority: %d of %d voters are in reach and %d are needed; work resumes when enough of these return: %s",
			len(voters)-len(missing), len(voters), need, strings.Join(missing, ", "))
	}
	return "no leader answers; one is elected as soon as a majority of the voters reach each other"
}
