// Package blocks owns the copies of blocks on one node's disk: it takes them in,
// serves them, and keeps them in line with the catalog.
//
// Below its folder, "held" has a file for each block, named by its ID. A file
// gets there from "tmp" only once it is whole and synced. A damaged one moves to
// "quarantine", and stays until the block is whole again or nothing uses it.
package blocks

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/blockfile"
	"github.com/mrmesh/mrnode/internal/catalog"
)

const (
	heldDir       = "held"
	quarantineDir = "quarantine"
	tempDir       = "tmp"

	// wholeBlock, as a length, means all that a block file holds.
	wholeBlock = -1
)

// Config connects a Store to its node.
type Config struct {
	// Dir is a folder for the store alone.
	Dir string
	// Self is this node's ID.
	Self string
	// Leader makes one try at the current leader.
	Leader api.Caller
	// Nodes returns the nodes as gossip knows them.
	Nodes func() []catalog.Node
	// Dial reaches a node on the bulk lane.
	Dial func(node string) api.Peer
	// RepairAfter is how long a lost node's copies still count.
	RepairAfter time.Duration
	Logger      *slog.Logger
}

// Store is one node's blocks. It is safe for concurrent use.
type Store struct {
	config    Config
	copier    api.Copier
	turn      atomic.Uint64 // deals out the copies of adopted blocks
	noticed   atomic.Uint64
	changed   chan struct{}
	verifying singleflight.Group
	counts    counts

	held, quarantine shelf
	draining         atomic.Bool
	// leaving holds the IDs of the copies that are being trimmed.
	leaving sync.Map
}

// Open prepares the store's folder, and removes unfinished files from it.
func Open(config Config) (*Store, error) {
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	s := &Store{config: config, copier: api.Copier{Dial: config.Dial}, changed: make(chan struct{}, 1)}
	s.held.dir, s.quarantine.dir = filepath.Join(config.Dir, heldDir), filepath.Join(config.Dir, quarantineDir)
	err := os.RemoveAll(s.TempDir())
	for _, dir := range []string{heldDir, quarantineDir, tempDir} {
		err = cmp.Or(err, os.MkdirAll(filepath.Join(config.Dir, dir), 0o700))
	}
	if err = cmp.Or(err, s.held.load(), s.quarantine.load(), disk.SyncDir(config.Dir), disk.SyncDir(filepath.Join(config.Dir, ".."))); err != nil {
		return nil, fmt.Errorf("open the block store: %w", err)
	}
	return s, nil
}

// TempDir returns the folder below which to write block files for Adopt.
func (s *Store) TempDir() string { return filepath.Join(s.config.Dir, tempDir) }

// Path returns the block file of a block, if this node has one.
func (s *Store) Path(id catalog.BlockID) (string, bool) {
	path := s.held.path(id)
	_, err := os.Stat(path)
	return path, err == nil
}

// Adopt takes in the finished, synced block file at tempPath as a new block, and
// copies it to other live nodes. If too few take it, the block that it returns
// lists fewer than replicas, and repair makes up the rest.
func (s *Store) Adopt(ctx context.Context, tempPath string, lease catalog.Lease, replicas int) (catalog.Block, error) {
	file, err := blockfile.Open(tempPath)
	if err != nil {
		return catalog.Block{}, err
	}
	defer file.Close()
	block := catalog.Block{
		ID:   catalog.BlockID{Lease: lease, Nonce: mathrand.Uint64()},
		Size: file.Size(), Replicas: cmp.Or(replicas, catalog.DefaultReplicas),
	}
	if err := s.install(tempPath, block.ID); err != nil {
		return catalog.Block{}, err
	}
	order := catalog.NodeIDs(catalog.Place(s.config.Nodes(), s.turn.Add(1), s.config.Self))
	others := slices.DeleteFunc(order, func(id string) bool { return id == s.config.Self })
	open := func() io.Reader { return file.Range(0, block.Size) }
	receipt, err := s.copier.Write(ctx, block.ID, block.Size, open, others, block.Replicas-1)
	if err != nil {
		return catalog.Block{}, err
	}
	block.Nodes = append([]string{s.config.Self}, receipt.Stored...)
	return block, fault.Point("block.adopted")
}

// store makes a durable block of the size bytes that fill writes.
func (s *Store) store(id catalog.BlockID, size int64, fill func(io.Writer) error) error {
	if s.draining.Load() {
		return errors.New("it is draining")
	}
	if err := errors.Join(disk.CheckRoomFor(s.TempDir(), max(size, 1)), fault.Point("block.create")); err != nil {
		return err
	}
	temp := filepath.Join(s.TempDir(), rand.Text())
	file, err := blockfile.Create(temp)
	if err != nil {
		return err
	}
	for _, step := range []func() error{
		func() error { return fill(file) },
		func() error { return fault.Point("block.written") },
		file.Close,
		func() error { return s.install(temp, id) },
	} {
		if err := step(); err != nil {
			file.Abort()
			return err
		}
	}
	return nil
}

// install gives a synced file its name.
func (s *Store) install(temp string, id catalog.BlockID) error {
	if err := fault.Point("block.synced"); err != nil {
		return err
	}
	if err := disk.Rename(temp, s.held.path(id)); err != nil {
		return err
	}
	s.held.look(id)
	s.remove(&s.quarantine, id)
	if s.draining.Load() {
		s.wake() // a task's output, for which the drain must wait
	}
	return fault.Point("block.installed")
}

// discard deletes this node's copy of a block, sound or not.
func (s *Store) discard(id catalog.BlockID) {
	s.remove(&s.held, id)
	s.remove(&s.quarantine, id)
}

func (s *Store) remove(from *shelf, id catalog.BlockID) {
	if err := os.Remove(from.path(id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.config.Logger.Warn("cannot delete a block", "error", err)
	}
	from.look(id)
}

// Read writes a range of block to w, from this node's copy if it has a sound
// one and otherwise from any other. Its errors are those of api.Copier.Read.
func (s *Store) Read(ctx context.Context, block catalog.Block, offset, length int64, w io.Writer) error {
	sink := &countingWriter{w: w}
	localErr := s.readLocal(ctx, block.ID, offset, length, sink)
	if own := cmp.Or(sink.err, ctx.Err()); own != nil || localErr == nil {
		return own
	}
	isSelf := func(id string) bool { return id == s.config.Self }
	block.Nodes = slices.DeleteFunc(slices.Clone(block.Nodes), isSelf)
	others := slices.DeleteFunc(slices.Clone(s.config.Nodes()), func(n catalog.Node) bool { return isSelf(n.ID) })
	local := sink.written
	err := s.copier.Read(ctx, block, others, offset+local, length-local, sink)
	switch {
	case err == nil || sink.err != nil || ctx.Err() != nil || wire.KindOf(localErr) == wire.NotFound:
		return err
	case sink.written > local: // past the damage in this node's copy, which may be sound from here on
		return s.Read(ctx, block, offset+sink.written, length-sink.written, w)
	case len(block.Nodes) == 0:
		return localErr // no other copy is listed, and this says best what is wrong
	}
	return err
}

// readLocal writes only verified bytes, and deals with any damage that it meets.
func (s *Store) readLocal(ctx context.Context, id catalog.BlockID, offset, length int64, w io.Writer) error {
	err := copyRange(ctx, s.held.path(id), offset, length, w)
	if wire.KindOf(err) == wire.Corrupt {
		s.ReportCorrupt(id)
	} else if errors.Is(err, errAbsent) {
		s.held.look(id)
		// The range may lie in a part that is sound.
		err = copyRange(ctx, s.quarantine.path(id), offset, length, w)
	}
	return err
}

var errAbsent = wire.Errorf(wire.NotFound, "it has no copy")

// copyRange copies a range of the block file at path.
func copyRange(ctx context.Context, path string, offset, length int64, w io.Writer) error {
	file, err := blockfile.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return errAbsent
	} else if err != nil {
		return err
	}
	defer file.Close()
	if length == wholeBlock {
		length = file.Size()
	}
	buffer := chunks.Get().(*chunk)
	defer chunks.Put(buffer)
	for source := file.Range(offset, length); length > 0 && err == nil; {
		var n int
		n, err = source.Read(buffer[:])
		if length -= int64(n); n > 0 {
			_, writeErr := w.Write(buffer[:n])
			err = cmp.Or(writeErr, err, ctx.Err())
		}
	}
	return err
}

// countingWriter tells how far a copy got, and whether the writer stopped it.
type countingWriter struct {
	w       io.Writer
	written int64
	err     error
}

func (c *countingWriter) Write(p []byte) (n int, err error) {
	n, c.err = c.w.Write(p)
	c.written += int64(n)
	return n, c.err
}
