package consensus

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

// unfinishedSuffix ends the name of a snapshot's folder while it is written.
const unfinishedSuffix = ".tmp"

// snapshots is Raft's store of snapshots, which by itself never removes one that
// a crash or a full disk has cut short.
type snapshots struct {
	*raft.FileSnapshotStore
	dir string
}

// openSnapshots needs logDir to itself.
func openSnapshots(logDir string, chatter hclog.Logger) (*snapshots, error) {
	files, err := raft.NewFileSnapshotStoreWithLogger(logDir, 1, chatter)
	if err != nil {
		return nil, err
	}
	s := &snapshots{files, filepath.Join(logDir, "snapshots")}
	entries, err := os.ReadDir(s.dir)
	finished := false
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), unfinishedSuffix) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.dir, entry.Name())))
		} else if entry.IsDir() {
			finished = true
		}
	}
	if err != nil {
		return nil, err
	}
	// The library passes over a snapshot whose description it cannot read.
	latest, err := s.latest()
	if err == nil && finished && latest.ID == "" {
		err = fmt.Errorf("its snapshot %w", ErrDamaged)
	}
	return s, err
}

// latest returns the zero value if there is no snapshot.
func (s *snapshots) latest() (raft.SnapshotMeta, error) {
	all, err := s.List()
	if len(all) == 0 {
		return raft.SnapshotMeta{}, err
	}
	return *all[0], nil
}

// check says why the latest snapshot cannot be read, which Raft only logs.
func (s *snapshots) check() error {
	latest, err := s.latest()
	if err != nil || latest.ID == "" {
		return err
	}
	_, source, err := s.Open(latest.ID)
	if err != nil {
		return err
	}
	return source.Close()
}

// Open implements raft.SnapshotStore.
func (s *snapshots) Open(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	meta, source, err := s.FileSnapshotStore.Open(id)
	if err != nil {
		return nil, nil, fmt.Errorf("its snapshot %w: %w", ErrDamaged, err)
	}
	return meta, source, nil
}

// Create implements raft.SnapshotStore.
func (s *snapshots) Create(version raft.SnapshotVersion, index, term uint64, voters raft.Configuration, votersIndex uint64, t raft.Transport) (raft.SnapshotSink, error) {
	sink, err := s.FileSnapshotStore.Create(version, index, term, voters, votersIndex, t)
	if err != nil {
		return nil, err
	}
	return tidySink{sink, filepath.Join(s.dir, sink.ID()+unfinishedSuffix)}, nil
}

type tidySink struct {
	raft.SnapshotSink
	unfinished string
}

func (s tidySink) Cancel() error {
	return errors.Join(s.SnapshotSink.Cancel(), os.RemoveAll(s.unfinished))
}
func (s tidySink) Close() error {
	return errors.Join(s.SnapshotSink.Close(), os.RemoveAll(s.unfinished))
}
