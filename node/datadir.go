package node

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/transfer"
)

// The names in a data directory, beside those of package runner.
const (
	// TokenFile holds the mesh's token.
	TokenFile = "token"
	// IdentityFile says who the node is. A directory without it holds no node.
	IdentityFile = "node.json"
	lockFile     = "lock"
	peersFile    = "peers"
	blocksDir    = "blocks"

	identityVersion = 1
)

// identity is who a node is. It lives and dies with the data directory.
type identity struct {
	Version int    `json:"version"`
	Mesh    string `json:"mesh"`
	Node    string `json:"node"`
	Founder bool   `json:"founder,omitempty"`
	// HasLog says that the log in logDir has been opened, and so may hold votes.
	HasLog bool `json:"has_log,omitempty"`
	// AmbientToken says that the token came from the environment.
	AmbientToken bool `json:"ambient_token,omitempty"`
	// Boots counts the starts that got as far as opening the log.
	Boots    uint64   `json:"boots"`
	ResetKey []byte   `json:"reset_key"`
	Settings Settings `json:"settings"`
}

// logDir is named after the mesh's latest recovery, so that writing the identity
// moves a node to the new mesh and the new log in one step.
func (id identity) logDir() string { return "raft" + filepath.Ext(id.Mesh) }

func newID() string { return strings.ToLower(rand.Text()[:16]) }

func newIdentity() identity {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // never fails
	return identity{Version: identityVersion, Node: newID(), ResetKey: key}
}

// dataDir is a locked data directory.
type dataDir struct {
	root string
	lock *flock.Flock
}

func openDataDir(path string) (*dataDir, error) {
	root, err := disk.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data directory: %w", err)
	}
	d := &dataDir{root: root, lock: flock.New(filepath.Join(root, lockFile))}
	if err := d.refuseForeign(); err != nil {
		return nil, err
	}
	locked, err := d.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the data directory: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("the data directory %s is locked: a node is running on it; stop that one, or give each node its own --data", path)
	}
	return d, nil
}

// refuseForeign keeps a node out of a folder of other files, some of which it
// might take for its own leftovers and delete.
func (d *dataDir) refuseForeign() error {
	entries, err := os.ReadDir(d.root)
	if err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == IdentityFile }) {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != "lost+found" {
			return fmt.Errorf("%s holds %s but no %s, so it is not a node's data directory; use an empty one", d.root, entry.Name(), IdentityFile)
		}
	}
	return nil
}

func (d *dataDir) path(name string) string { return filepath.Join(d.root, name) }

// readIdentity returns false if the directory has none yet.
func (d *dataDir) readIdentity() (id identity, found bool, err error) {
	path := d.path(IdentityFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return id, false, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &id)
	}
	switch {
	case err != nil:
		return id, false, fmt.Errorf("cannot read %s: %w", path, err)
	case id.Version != identityVersion:
		return id, false, fmt.Errorf("%s has format version %d, and this mrnode reads only %d", path, id.Version, identityVersion)
	case id.Mesh == "" || id.Node == "" || len(id.ResetKey) != 32:
		return id, false, fmt.Errorf("%s is incomplete", path)
	}
	// A node that has forgotten its votes must not cast more under the same ID.
	if log, _ := os.ReadDir(d.path(id.logDir())); len(log) == 0 && id.HasLog {
		return id, false, fmt.Errorf("%s is missing or empty; empty all of %s to join as a new node", d.path(id.logDir()), d.root)
	}
	return id, true, nil
}

func (d *dataDir) writeIdentity(id identity) error {
	text, err := json.MarshalIndent(id, "", "  ")
	if err != nil {
		return err
	}
	return disk.WriteFile(d.path(IdentityFile), append(text, '\n'), 0o600)
}

// ReadToken reads a token's file.
func ReadToken(path string) (transfer.Token, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return transfer.Token{}, fmt.Errorf("cannot read the token: %w", err)
	}
	token, err := transfer.ParseToken(string(text))
	if err != nil {
		return token, fmt.Errorf("%s: %w", path, err)
	}
	return token, nil
}

// WriteToken writes a token's file, which only its owner may read.
func WriteToken(path string, token transfer.Token) error {
	return disk.WriteFile(path, []byte(token.Reveal()+"\n"), 0o600)
}

func (d *dataDir) write(id identity, token transfer.Token) error {
	if err := WriteToken(d.path(TokenFile), token); err != nil {
		return err
	}
	return d.writeIdentity(id)
}
