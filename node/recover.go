package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/mrmesh/mrnode/consensus"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/driver"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/membership"
	"github.com/mrmesh/mrnode/transfer"
)

// Rebuild says where to make a mesh anew, with one node as its only voter. That
// node must be stopped. The others follow it once it has started.
type Rebuild struct {
	DataDir string
	// Token is needed only if DataDir has none.
	Token *transfer.Token
	// DryRun makes every check, and changes nothing.
	DryRun bool
}

// Recover rebuilds a mesh from the log of one of its nodes.
func Recover(ctx context.Context, r Rebuild) (covers api.Coverage, _ error) {
	if _, err := os.Stat(filepath.Join(r.DataDir, IdentityFile)); err != nil {
		return covers, fmt.Errorf("%s is not a node's data directory: %w", r.DataDir, err)
	}
	s, err := openSurvivor(ctx, r, nil)
	if err != nil {
		return covers, err
	}
	defer s.dir.lock.Close()
	var damage error
	replica := driver.NewReplica(func(err error) { damage = cmp.Or(damage, err) })
	end, err := consensus.Replay(s.dir.path(s.id.logDir()), replica)
	if err := cmp.Or(err, damage); err != nil {
		return covers, err
	}
	if later := s.latestPeer(); end.Before(later.end()) {
		return covers, fmt.Errorf("node %s at %s has a later log than this one; stop that node and recover there", later.Name, later.Addr)
	}
	if end.Index == 0 {
		return covers, errors.New("this node has no log, because it was not a voter; recover on one that was, or use `mrnode restore`")
	}
	state, err := ledger.Restore(replica.Snapshot())
	if err != nil {
		return covers, err
	}
	return coverage(state, end.Written), s.succeed(state, "the mesh was recovered after it had lost its majority")
}

// Restore rebuilds a mesh from a backup, on one of its nodes or on a new one.
func Restore(ctx context.Context, r Rebuild, path string) (covers api.Coverage, _ error) {
	b, state, err := readBackup(path)
	if err != nil {
		return covers, err
	}
	s, err := openSurvivor(ctx, r, state.Tracker.CatalogNodes())
	if err != nil {
		return covers, err
	}
	defer s.dir.lock.Close()
	if s.id.Mesh == "" || succeeds(b.Mesh, s.id.Mesh) {
		s.id.Mesh = b.Mesh
	}
	if !sameOrigin(s.id.Mesh, b.Mesh) {
		return covers, fmt.Errorf("%s is a backup of another mesh than the one in %s; restore it on one of its own nodes, or into an empty directory", path, r.DataDir)
	}
	return coverage(state, time.Unix(0, b.Taken)), s.succeed(state, "the mesh was restored from a backup that was taken while the job ran")
}

// survivor is the stopped node on which a mesh is rebuilt.
type survivor struct {
	Rebuild
	dir   *dataDir
	id    identity
	peers []peerLog
	// named holds the nodes in a backup, which are all that an empty directory knows of.
	named []catalog.Node
}

// peerLog is what a peer says of its log. All is zero if it did not answer.
type peerLog struct {
	membership.Member
	api.LogState
}

func (p peerLog) end() consensus.Position { return consensus.Position{Term: p.Term, Index: p.Index} }

func openSurvivor(ctx context.Context, r Rebuild, named []catalog.Node) (*survivor, error) {
	dir, err := openDataDir(r.DataDir)
	if err != nil {
		return nil, err
	}
	s := &survivor{Rebuild: r, dir: dir, named: named}
	if err := s.look(ctx); err != nil {
		return nil, errors.Join(err, dir.lock.Close())
	}
	return s, nil
}

func (s *survivor) look(ctx context.Context) (err error) {
	var known bool
	if s.id, known, err = s.dir.readIdentity(); err != nil {
		return err
	}
	if !known {
		s.id = newIdentity()
	}
	if s.Token, err = firstToken(Config{Token: s.Token}, s.dir); err != nil {
		return err
	}
	if s.Token == nil {
		return wire.Errorf(wire.Invalid, "a backup does not hold the mesh's token, and %s has none; pass --token-file", s.DataDir)
	}
	if err := s.askPeers(ctx); err != nil {
		return err
	}
	if why := s.whyViable(); why != "" {
		return fmt.Errorf("the mesh has not lost its majority: %s. Start this node to rejoin it; to replace its state, first stop every node", why)
	}
	return ctx.Err()
}

// whyViable returns the evidence that the mesh needs no rebuilding, if there is any.
func (s *survivor) whyViable() string {
	present := []string{s.id.Node}
	for _, peer := range s.peers {
		if present = append(present, peer.ID); peer.Working {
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

func (s *survivor) askPeers(ctx context.Context) error {
	members, err := membership.Remembered(s.dir.path(peersFile))
	if err != nil {
		return err
	}
	for _, node := range s.named {
		if node.ID != s.id.Node && !slices.ContainsFunc(members, func(m membership.Member) bool { return m.ID == node.ID }) {
			members = append(members, membership.Member{ID: node.ID, Name: node.Name, Addr: node.Addr})
		}
	}
	s.peers = make([]peerLog, len(members))
	var asking sync.WaitGroup
	for i, member := range members {
		asking.Go(func() { s.peers[i] = s.ask(ctx, member) })
	}
	asking.Wait()
	return nil
}

// ask has an endpoint for each peer, because some may be in a recovered mesh already.
func (s *survivor) ask(ctx context.Context, member membership.Member) peerLog {
	endpoint, err := transfer.NewClient(*s.Token)
	if err != nil {
		return peerLog{}
	}
	defer endpoint.Close()
	ctx, cancel := context.WithTimeout(ctx, joinPatience)
	defer cancel()
	peer := api.Peer{Transport: endpoint.Transport(transfer.Peer{Node: member.ID, Addr: member.Addr}, transfer.Control)}
	state, err := api.LogEnd.Call(ctx, peer, struct{}{})
	if err != nil {
		return peerLog{} // most are expected to be gone
	}
	return peerLog{member, state}
}

func (s *survivor) latestPeer() (latest peerLog) {
	for _, peer := range s.peers {
		if latest.end().Before(peer.end()) {
			latest = peer
		}
	}
	return latest
}

// succeed makes the node the only voter of a successor mesh with the given state.
// The old log stays as it was, and a crash before the last step changes nothing.
func (s *survivor) succeed(state *ledger.Ledger, why string) error {
	if s.DryRun {
		return nil
	}
	// The lost end of the log may have given these jobs' attempt IDs to other work.
	entry := ledger.Entry{At: time.Now().UnixNano()}
	for _, job := range state.Tracker.Jobs {
		if !job.Ended() {
			entry.Jobs = append(entry.Jobs, tracker.Command{Stop: &tracker.Stop{Job: job.ID, State: tracker.Failed, Reason: why}})
		}
	}
	state.Catalog.HoldDeletions(entry.At)
	if _, err := state.Apply(state.Index+1, entry.Encode()); err != nil {
		return err
	}
	id := s.id
	id.Mesh, id.Founder, id.HasLog = newSuccessor(id.Mesh), false, true
	if err := consensus.Seed(s.dir.path(id.logDir()), id.Node, state.Index, state.Snapshot()); err != nil {
		return err
	}
	return s.dir.write(id, *s.Token)
}
