package consensus

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	raftbolt "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"

	"github.com/mrmesh/mrnode/internal/base/fault"
)

const cachedEntries = 256

// store is what Raft keeps on disk. As a raft.LogStore it also watches for
// writes that hang or fail.
type store struct {
	*raft.LogCache
	bolt      *raftbolt.BoltStore
	snapshots raft.SnapshotStore
	log       *slog.Logger
	inject    func() error
	haste     haste

	writingSince atomic.Pointer[time.Time]
	lastWrite    atomic.Pointer[time.Time]
	cut          atomic.Bool // the tail was deleted, and nothing written since
	// stale is set when the log ends before where Raft believes that it does.
	// Raft never looks again, so it would refuse entries until rebuilt.
	stale atomic.Bool
}

func openStore(config Config, chatter hclog.Logger) (*store, error) {
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, err
	}
	snapshots, err := raft.NewFileSnapshotStoreWithLogger(config.Dir, 1, chatter)
	if err != nil {
		return nil, err
	}
	bolt, err := raftbolt.New(raftbolt.Options{
		Path:        filepath.Join(config.Dir, "log.db"),
		BoltOptions: &bbolt.Options{Timeout: time.Second, NoFreelistSync: true, FreelistType: bbolt.FreelistMapType},
	})
	if err != nil {
		return nil, err
	}
	cache, err := raft.NewLogCache(cachedEntries, bolt)
	if err != nil {
		return nil, errors.Join(err, bolt.Close())
	}
	return &store{
		LogCache: cache, bolt: bolt, snapshots: snapshots, log: config.Logger, inject: config.beforeWrite,
		haste: haste{begun: make(chan struct{})},
	}, nil
}

func (s *store) StoreLog(entry *raft.Log) error { return s.StoreLogs([]*raft.Log{entry}) }

func (s *store) StoreLogs(entries []*raft.Log) error {
	now := new(time.Now())
	s.writingSince.Store(now)
	s.lastWrite.Store(now)
	defer s.haste.begin()()
	defer s.writingSince.Store(nil)
	err := fault.Point("log.store")
	if err == nil && s.inject != nil {
		err = s.inject()
	}
	if err == nil {
		err = s.LogCache.StoreLogs(entries)
	}
	if s.cut.Swap(false) && err != nil {
		s.stale.Store(true)
	}
	if err != nil {
		s.log.Error("cannot write the replicated log", "error", err)
	}
	return err
}

func (s *store) DeleteRange(first, last uint64) error {
	end, err := s.LastIndex()
	if err != nil {
		return err
	}
	if last >= end {
		s.cut.Store(true)
	}
	return s.LogCache.DeleteRange(first, last)
}

// restedFor returns how long ago the last write began, or zero if none has.
func (s *store) restedFor() time.Duration { return age(s.lastWrite.Load()) }

// stalledFor returns how long the write in progress has taken.
func (s *store) stalledFor() time.Duration { return age(s.writingSince.Load()) }

func age(since *time.Time) time.Duration {
	if since != nil {
		return time.Since(*since)
	}
	return 0
}

// dropSuperseded empties the log unless it leads up to the latest snapshot.
// Raft keeps such entries when it installs a snapshot, although they may never
// have been committed, and then asks for that snapshot again and again.
func (s *store) dropSuperseded() error {
	snapshots, err := s.snapshots.List()
	if err != nil || len(snapshots) == 0 {
		return err
	}
	latest := snapshots[0]
	first, firstErr := s.FirstIndex()
	last, lastErr := s.LastIndex()
	if err := errors.Join(firstErr, lastErr); err != nil || last == 0 || first > latest.Index {
		return err
	}
	if last >= latest.Index {
		var shared raft.Log
		if err := s.GetLog(latest.Index, &shared); err != nil {
			return fmt.Errorf("read entry %d: %w", latest.Index, err)
		}
		if shared.Term == latest.Term {
			return nil
		}
		defer s.stale.Store(true)
	}
	return s.DeleteRange(first, last)
}

// found makes a node with no log and no snapshot the only voter.
func (s *store) found(settings *raft.Config) error {
	// The term goes to a store that is thrown away. That leaves a single write,
	// so a crash cannot leave a node that has a term but no configuration.
	err := raft.BootstrapCluster(settings, s, raft.NewInmemStore(), s.snapshots, nil, onlyVoter(settings.LocalID))
	if errors.Is(err, raft.ErrCantBootstrap) {
		return nil
	}
	return err
}

func onlyVoter(id raft.ServerID) raft.Configuration {
	return raft.Configuration{Servers: []raft.Server{{Suffrage: raft.Voter, ID: id, Address: raft.ServerAddress(id)}}}
}
