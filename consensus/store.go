package consensus

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	raftbolt "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"

	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/fault"
)

const cachedEntries = 256

// ErrDamaged means that a log on disk is not as it was written.
var ErrDamaged = errors.New("is damaged")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// store is what Raft keeps on disk. As a raft.LogStore it also watches for
// writes that hang or fail, and for entries that rot, which bbolt does not notice.
type store struct {
	*raft.LogCache
	bolt      *raftbolt.BoltStore
	snapshots *snapshots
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
	snapshots, err := openSnapshots(config.Dir, chatter)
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
	// The libraries sync what is in their files, but not the names of those.
	if err := errors.Join(err, disk.SyncDir(config.Dir), disk.SyncDir(filepath.Dir(config.Dir))); err != nil {
		return nil, errors.Join(err, bolt.Close())
	}
	return &store{
		LogCache: cache, bolt: bolt, snapshots: snapshots, log: config.Logger, inject: config.beforeWrite,
		haste: haste{begun: make(chan struct{})},
	}, nil
}

// checksum is what the store keeps in an entry's Extensions.
func checksum(entry *raft.Log) []byte {
	place := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64([]byte{byte(entry.Type)}, entry.Index), entry.Term)
	return binary.BigEndian.AppendUint32(nil, crc32.Update(crc32.Checksum(place, castagnoli), castagnoli, entry.Data))
}

func (s *store) GetLog(index uint64, entry *raft.Log) error {
	err := s.LogCache.GetLog(index, entry)
	if err == nil && len(entry.Extensions) > 0 && !bytes.Equal(entry.Extensions, checksum(entry)) {
		s.log.Error("an entry of the replicated log fails its checksum", "index", index)
		return errors.New("it fails its checksum")
	}
	return err
}

// read returns an entry that has to be there.
func (s *store) read(index uint64) (*raft.Log, error) {
	entry := new(raft.Log)
	if err := s.GetLog(index, entry); err != nil {
		return entry, fmt.Errorf("entry %d %w: %w", index, ErrDamaged, err)
	}
	return entry, nil
}

// eachAfterSnapshot visits the entries that the latest snapshot lacks.
func (s *store) eachAfterSnapshot(visit func(*raft.Log)) error {
	latest, listErr := s.snapshots.latest()
	last, lastErr := s.LastIndex()
	if err := errors.Join(listErr, lastErr); err != nil {
		return err
	}
	for index := latest.Index + 1; index <= last; index++ {
		entry, err := s.read(index)
		if err != nil {
			return err
		}
		visit(entry)
	}
	return nil
}

func (s *store) StoreLog(entry *raft.Log) error { return s.StoreLogs([]*raft.Log{entry}) }

func (s *store) StoreLogs(entries []*raft.Log) error {
	now := new(time.Now())
	s.writingSince.Store(now)
	s.lastWrite.Store(now)
	defer s.haste.begin()()
	defer s.writingSince.Store(nil)
	for _, entry := range entries {
		entry.Extensions = checksum(entry)
	}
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
	latest, err := s.snapshots.latest()
	if err != nil || latest.ID == "" {
		return err
	}
	first, firstErr := s.FirstIndex()
	last, lastErr := s.LastIndex()
	if err := errors.Join(firstErr, lastErr); err != nil || last == 0 || first > latest.Index {
		return err
	}
	if last >= latest.Index {
		if shared, err := s.read(latest.Index); err != nil || shared.Term == latest.Term {
			return err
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
