package consensus

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/mrmesh/mrnode/internal/base/disk"
)

// Position is the end of a log. Of two logs, the one with the higher Term is the
// later, and then the one with the higher Index.
type Position struct {
	Term, Index uint64
	// Written is when a leader made the last entry, or zero if only a snapshot is left.
	Written time.Time
}

// Before reports whether p is an earlier end than other.
func (p Position) Before(other Position) bool {
	return p.Term < other.Term || p.Term == other.Term && p.Index < other.Index
}

// End returns where this node's log ends, committed or not.
func (l *Log) End() (Position, error) { return l.store.end() }

func (s *store) end() (end Position, _ error) {
	snapshots, listErr := s.snapshots.List()
	last, lastErr := s.LastIndex()
	if err := errors.Join(listErr, lastErr); err != nil {
		return end, err
	}
	if len(snapshots) > 0 {
		end = Position{Term: snapshots[0].Term, Index: snapshots[0].Index}
	}
	if last == 0 || last < end.Index {
		return end, nil
	}
	var entry raft.Log
	err := s.GetLog(last, &entry)
	return Position{entry.Term, entry.Index, entry.AppendedAt}, err
}

func withStore(dir string, use func(*store) error) error {
	s, err := openStore(Config{Dir: dir, Logger: slog.New(slog.DiscardHandler)}, hclog.NewNullLogger())
	if err != nil {
		return err
	}
	return errors.Join(use(s), s.bolt.Close())
}

// Replay gives machine all that the log in dir holds, which no Log may have
// open. Without the other voters nobody can tell whether the last entries were
// committed, so it takes them all.
func Replay(dir string, machine Machine) (end Position, err error) {
	err = withStore(dir, func(s *store) error {
		if err := s.dropSuperseded(); err != nil {
			return err
		}
		if end, err = s.end(); err != nil {
			return err
		}
		return s.replay(newReplica(machine), end.Index)
	})
	if err != nil {
		return end, fmt.Errorf("read the replicated log in %s: %w", dir, err)
	}
	return end, nil
}

func (s *store) replay(into *replica, last uint64) error {
	snapshots, err := s.snapshots.List()
	if err != nil {
		return err
	}
	var restored uint64
	if len(snapshots) > 0 {
		_, source, err := s.snapshots.Open(snapshots[0].ID)
		if err != nil {
			return err
		}
		defer source.Close()
		if err := into.Restore(source); err != nil {
			return err
		}
		restored = snapshots[0].Index
	}
	for index := restored + 1; index <= last; index++ {
		var entry raft.Log
		if err := s.GetLog(index, &entry); err != nil {
			return fmt.Errorf("entry %d: %w", index, err)
		}
		if entry.Type == raft.LogCommand {
			into.Apply(&entry)
		}
	}
	return nil
}

// Seed makes a new log in dir, which must not exist. Its only voter is the node
// id, and its entries follow on from index, where the machine has the given state.
func Seed(dir, id string, index uint64, state []byte) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	const term = 1
	err := withStore(dir, func(s *store) error {
		_, addresses := raft.NewInmemTransport("") // it only encodes the voter's address
		sink, err := s.snapshots.Create(raft.SnapshotVersionMax, index, term, onlyVoter(raft.ServerID(id)), index, addresses)
		if err != nil {
			return err
		}
		if err := (snapshot{assembly{Applied: index}, state}).Persist(sink); err != nil {
			return errors.Join(err, sink.Cancel())
		}
		// Raft would otherwise hold its first election for the snapshot's term.
		return errors.Join(sink.Close(), s.bolt.SetUint64([]byte("CurrentTerm"), term))
	})
	if err != nil {
		return fmt.Errorf("make a replicated log in %s: %w", dir, err)
	}
	return errors.Join(disk.SyncDir(dir), disk.SyncDir(filepath.Dir(dir)))
}
