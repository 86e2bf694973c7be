package membership

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"

	"github.com/mrmesh/mrnode/internal/base/disk"
)

// memory is what a node knows of the mesh when it starts.
type memory struct {
	Started int64  // its last boot's
	Addr    string // its last boot's
	Peers   []Member
}

// peersFile keeps a memory on disk.
type peersFile struct {
	path  string
	saved memory
}

func loadPeers(path string) (*peersFile, error) {
	file := &peersFile{path: path}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err != nil {
		return nil, err
	}
	if err := decode(data, &file.saved); err != nil {
		return nil, fmt.Errorf("cannot read the list of peers in %s: %w; delete it and join a peer by its address", path, err)
	}
	return file, nil
}

// Remembered returns the peers in a peers file.
func Remembered(path string) ([]Member, error) {
	file, err := loadPeers(path)
	if err != nil {
		return nil, err
	}
	return file.saved.Peers, nil
}

func (f *peersFile) save(now memory) error {
	if reflect.DeepEqual(now, f.saved) {
		return nil
	}
	if err := disk.WriteFile(f.path, encode(now), 0o600); err != nil {
		return fmt.Errorf("save the list of peers: %w", err)
	}
	f.saved = now
	return nil
}

func (m *Mesh) toRemember() memory {
	now := memory{Started: m.self.Started, Addr: m.self.Addr}
	for _, member := range m.current() {
		if member.ID != m.self.ID {
			now.Peers = append(now.Peers, asDead(member))
		}
	}
	return now
}

func (m *Mesh) remember(file *peersFile) {
	for {
		changed := m.Changed()
		if err := file.save(m.toRemember()); err != nil {
			m.log.Warn("a restart may not find the mesh", "error", err)
		}
		select {
		case <-m.ctx.Done():
			return
		case <-changed:
		}
	}
}
