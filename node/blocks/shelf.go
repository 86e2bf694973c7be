package blocks

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mrmesh/mrnode/internal/catalog"
)

// shelf mirrors a folder of block files in memory, so that an audit need not read it.
type shelf struct {
	dir string

	mu      sync.Mutex
	digest  catalog.Digest
	buckets [catalog.Buckets]map[catalog.BlockID]struct{}
}

func (s *shelf) path(id catalog.BlockID) string { return filepath.Join(s.dir, id.String()) }

// look brings one block up to date, and reports whether it is there. Call it
// after each change. It looks under the lock, so the last look is always right.
func (s *shelf) look(id catalog.BlockID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := os.Lstat(s.path(id))
	there := !errors.Is(err, fs.ErrNotExist)
	s.set(id, there)
	return there
}

func (s *shelf) set(id catalog.BlockID, there bool) {
	bucket := &s.buckets[id.Bucket()]
	if _, known := (*bucket)[id]; known == there {
		return
	}
	if s.digest.Toggle(id); !there {
		delete(*bucket, id)
		return
	}
	if *bucket == nil {
		*bucket = map[catalog.BlockID]struct{}{}
	}
	(*bucket)[id] = struct{}{}
}

// list passes over files that are not blocks.
func (s *shelf) list() (map[catalog.BlockID]bool, error) {
	folder, err := os.Open(s.dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	ids := make(map[catalog.BlockID]bool, len(names))
	for _, name := range names {
		if id, err := catalog.ParseBlockID(name); err == nil {
			ids[id] = true
		}
	}
	return ids, err
}

// load fills a shelf that is not yet in use.
func (s *shelf) load() error {
	ids, err := s.list()
	for id := range ids {
		s.set(id, true)
	}
	return err
}

// reread catches up with changes that others have made to the folder, and
// returns how many blocks it holds.
func (s *shelf) reread() (int, error) {
	differing, err := s.list()
	if err != nil {
		return 0, err
	}
	count := len(differing)
	for _, id := range s.all() {
		differing[id] = !differing[id]
	}
	for id, differs := range differing {
		if differs {
			s.look(id)
		}
	}
	return count, nil
}

// show returns the digest, and the blocks in some of its buckets.
func (s *shelf) show(buckets []int) (catalog.Digest, []catalog.BlockID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var ids []catalog.BlockID
	for _, bucket := range buckets {
		ids = slices.AppendSeq(ids, maps.Keys(s.buckets[uint(bucket)%catalog.Buckets]))
	}
	return s.digest, ids
}

func (s *shelf) all() []catalog.BlockID {
	s.mu.Lock()
	defer s.mu.Unlock()
	var ids []catalog.BlockID
	for _, bucket := range s.buckets {
		ids = slices.AppendSeq(ids, maps.Keys(bucket))
	}
	return ids
}
