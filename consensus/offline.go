package consensus

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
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
	latest, listErr := s.snapshots.latest()
	last, lastErr := s.LastIndex()
	if err := errors.Join(listErr, lastErr); err != nil {
		return end, err
	}
	if last == 0 || last < latest.Index {
		return Position{Term: latest.Term, Index: latest.Index}, nil
	}
	entry, err := s.read(last)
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
		return s.replay(newReplica(machine))
	})
	if err != nil {
		return end, fmt.Errorf("read the replicated log in %s: %w", dir, err)
	}
	return end, nil
}

func (s *store) replay(into *replica) error {
	latest, err := s.snapshots.latest()
	if err != nil {
		return err
	}
	if latest.ID != "" {
		_, source, err := s.snapshots.Open(latest.ID)
		if err != nil {
			return err
		}
		defer source.Close()
		if err := into.Restore(source); err != nil {
			return err
		}
	}
	return s.eachAfterSnapshot(func(entry *raft.Log) {
		if entry.Type == raft.LogCommand {
			into.Apply(entry)
		}
	})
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
	return nil
}
