package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
	// Peers are more addresses at which the mesh may still be running.
	Peers []string
	// DryRun makes every check, and changes nothing.
	DryRun bool
}

// Recover rebuilds a mesh from the log of one of its nodes.
func Recover(ctx context.Context, r Rebuild) (covers api.Coverage, _ error) {
	if _, err := os.Stat(filepath.Join(r.DataDir, IdentityFile)); err != nil {
		return covers, fmt.Errorf("%s is not a node's data directory: %w", r.DataDir, err)
	}
	s, err := openSurvivor(r)
	if err != nil {
		return covers, err
	}
	defer s.dir.lock.Close()
	later, err := s.checkLost(ctx, nil)
	if err != nil {
		return covers, err
	}
	var damage error
	replica := driver.NewReplica(func(err error) { damage = cmp.Or(damage, err) })
	end, err := consensus.Replay(s.dir.path(s.id.logDir()), replica)
	if err := cmp.Or(err, damage); err != nil {
		return covers, err
	}
	if end.Before(later.end()) {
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
	s, err := openSurvivor(r)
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
	if _, err := s.checkLost(ctx, state.Tracker.CatalogNodes()); err != nil {
		return covers, err
	}
	return coverage(state, time.Unix(0, b.Taken)), s.succeed(state, "the mesh was restored from a backup that was taken while the job ran")
}

// survivor is the stopped node on which a mesh is rebuilt.
type survivor struct {
	Rebuild
	dir *dataDir
	id  identity
}

func openSurvivor(r Rebuild) (*survivor, error) {
	dir, err := openDataDir(r.DataDir)
	if err != nil {
		return nil, err
	}
	s := &survivor{Rebuild: r, dir: dir}
	if err := s.identify(); err != nil {
		return nil, errors.Join(err, dir.lock.Close())
	}
	return s, nil
}

func (s *survivor) identify() (err error) {
	var known bool
	if s.id, known, err = s.dir.readIdentity(); err != nil {
		return err
	}
	if !known {
		s.id = newIdentity()
	}
	own, err := firstToken(Config{}, s.dir)
	switch {
	case err != nil && s.Token == nil:
		return err
	case err == nil && own != nil && s.Token != nil && *own != *s.Token:
		return wire.Errorf(wire.Invalid, "%s has another token than --token-file; leave that flag out", s.DataDir)
	}
	if s.Token = cmp.Or(s.Token, own); s.Token == nil {
		return wire.Errorf(wire.Invalid, "a backup does not hold the mesh's token, and %s has none; pass --token-file", s.DataDir)
	}
	return nil
}

// checkLost refuses a mesh that needs no rebuilding, and otherwise returns the
// peer with the latest log. Named holds nodes that this one may not know of.
func (s *survivor) checkLost(ctx context.Context, named []catalog.Node) (peerLog, error) {
	members, err := membership.Remembered(s.dir.path(peersFile))
	if err != nil {
		return peerLog{}, err
	}
	addrs := slices.Concat(s.Peers, s.id.Settings.Join)
	for _, member := range members {
		addrs = append(addrs, member.Addr)
	}
	for _, node := range named {
		addrs = append(addrs, node.Addr)
	}
	left := survey{token: *s.Token, self: transfer.Identity{Mesh: s.id.Mesh, Node: s.id.Node}}
	left.run(ctx, addrs, s.id.Settings.Listen)
	return left.latestPeer(), cmp.Or(ctx.Err(), left.objection())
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
