package blocks

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/fault"
)

const (
	// settleTime passes between a change and its audit, so that a burst of changes
	// costs one audit and a short job has ended before it.
	settleTime = time.Second
	// restFactor stretches that time when audits are slow, as in a large store.
	restFactor   = 20
	idleInterval = 30 * time.Second
	retryAfter   = 2 * time.Second
	callTimeout  = 20 * time.Second
	// parallelFetches throttles repair.
	parallelFetches = 2
	// maxReport keeps a log entry small.
	maxReport = 10_000
)

// Notice asks for an audit if version differs from the one before. It does not block.
func (s *Store) Notice(version uint64) {
	if s.noticed.Swap(version) != version {
		s.wake()
	}
}

func (s *Store) wake() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// Run audits the store until ctx ends: soon after each change, and now and then.
func (s *Store) Run(ctx context.Context) {
	for rest := settleTime; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
		select {
		case <-s.changed: // this audit covers it
		default:
		}
		start := time.Now()
		findings, err := s.ask(ctx)
		if err == nil {
			rest = min(max(settleTime, restFactor*time.Since(start)), idleInterval)
			err = s.follow(ctx, findings)
		}
		next := min(cmp.Or(findings.Recheck, idleInterval), idleInterval)
		if err != nil {
			s.config.Logger.Debug("the audit of blocks is unfinished", "error", err)
			next = retryAfter
		} else if len(findings.Fetch) > 0 {
			next = 0 // there may be more
		}
		select {
		case <-ctx.Done():
		case <-s.changed:
		case <-time.After(next - rest):
		}
	}
}

// ask sends the leader this node's inventory.
func (s *Store) ask(ctx context.Context) (catalog.Findings, error) {
	held, heldErr := s.list(heldDir)
	damaged, damagedErr := s.list(quarantineDir)
	if err := errors.Join(heldErr, damagedErr); err != nil {
		s.config.Logger.Error("cannot list the blocks on disk", "error", err)
		return catalog.Findings{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	inventory := catalog.Inventory{Node: s.config.Self, Blocks: held, Quarantined: damaged, RepairAfter: s.config.RepairAfter}
	return api.AuditBlocks.Call(ctx, s.config.Leader, inventory)
}

// list passes over files that the store did not make.
func (s *Store) list(dir string) ([]catalog.BlockID, error) {
	entries, err := os.ReadDir(filepath.Join(s.config.Dir, dir))
	var ids []catalog.BlockID
	for _, entry := range entries {
		if id, err := catalog.ParseBlockID(entry.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	return ids, err
}

func (s *Store) follow(ctx context.Context, findings catalog.Findings) error {
	for _, id := range findings.Delete {
		if err := fault.Point("block.delete"); err != nil {
			return err
		}
		s.remove(heldDir, id)
		s.remove(quarantineDir, id)
	}
	lost := slices.DeleteFunc(findings.Lacking, func(id catalog.BlockID) bool {
		_, err := os.Stat(s.path(heldDir, id))
		return !errors.Is(err, fs.ErrNotExist)
	})
	if err := s.report(ctx, findings.Unlisted, lost); err != nil {
		return err
	}
	fetched, err := s.fetch(ctx, findings.Fetch)
	return errors.Join(err, s.report(ctx, fetched, nil))
}

// fetch copies blocks to this node, and returns those that it got.
func (s *Store) fetch(ctx context.Context, blocks []catalog.Block) ([]catalog.BlockID, error) {
	var group errgroup.Group
	group.SetLimit(parallelFetches)
	done := make([]bool, len(blocks))
	for i, block := range blocks {
		group.Go(func() error {
			err := s.store(block.ID, func(w io.Writer) error { return s.Read(ctx, block, 0, block.Size, w) })
			if done[i] = err == nil; err != nil && ctx.Err() == nil {
				s.config.Logger.Warn("cannot repair a block", "block", block.ID.String(), "error", err)
			}
			return err
		})
	}
	err := group.Wait()
	var fetched []catalog.BlockID
	for i, block := range blocks {
		if done[i] {
			fetched = append(fetched, block.ID)
		}
	}
	return fetched, err
}

// report tells the catalog of copies. One that is late or lost does no lasting
// harm, because the next audit finds the difference.
func (s *Store) report(ctx context.Context, gained, lost []catalog.BlockID) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	for len(gained)+len(lost) > 0 {
		copies := catalog.Copies{Node: s.config.Self, Gained: gained[:min(len(gained), maxReport)], Lost: lost[:min(len(lost), maxReport)]}
		change := api.FileChange{RequestID: rand.Text(), Command: catalog.Command{Copies: &copies}}
		if _, err := api.ChangeFiles.Call(ctx, s.config.Leader, change); err != nil {
			return err
		}
		gained, lost = gained[len(copies.Gained):], lost[len(copies.Lost):]
	}
	return nil
}
