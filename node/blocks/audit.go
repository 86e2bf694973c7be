package blocks

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/base/pause"
	"github.com/mrmesh/mrnode/internal/catalog"
)

const (
	// settleTime passes between a change and its audit, so that a burst of changes
	// costs one audit and a short job has ended before it.
	settleTime = time.Second
	// restFactor stretches that time when audits are slow.
	restFactor   = 20
	idleInterval = 30 * time.Second
	retryAfter   = 2 * time.Second
	callTimeout  = 20 * time.Second
	// rereadPerBlock keeps the cost of rereading the folders the same however large they are.
	rereadPerBlock = 5 * time.Millisecond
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

// Run looks after the store until ctx ends. It scrubs, and it audits soon after
// each change and now and then.
func (s *Store) Run(ctx context.Context) {
	var scrubbing sync.WaitGroup
	defer scrubbing.Wait()
	scrubbing.Go(func() { s.scrub(ctx) })
	a := newAuditor(s)
	for rest := settleTime; pause.For(ctx, rest) == nil; {
		select {
		case <-s.changed: // this audit covers it
		default:
		}
		var next time.Duration
		rest, next = a.audit(ctx)
		select {
		case <-ctx.Done():
		case <-s.changed:
		case <-time.After(next - rest):
		}
	}
}

// audit asks for findings and follows them. It returns the least and the most
// time to wait before the next.
func (a *auditor) audit(ctx context.Context) (least, most time.Duration) {
	a.rereadIfDue()
	start := time.Now()
	findings, err := a.ask(ctx)
	least = settleTime
	if err == nil {
		least = min(restFactor*time.Since(start), idleInterval)
		err = a.follow(ctx, findings)
	}
	switch {
	case err != nil:
		a.config.Logger.Debug("the audit of blocks is unfinished", "error", err)
		return max(least, settleTime), retryAfter
	case len(findings.Fetch)+len(findings.Move)+len(findings.Trim) > 0:
		return min(least, settleTime), 0 // there may be more
	}
	return max(least, settleTime), min(cmp.Or(findings.Recheck, idleInterval), idleInterval)
}

func (a *auditor) rereadIfDue() {
	if time.Now().Before(a.nextReread) {
		return
	}
	held, heldErr := a.held.reread()
	damaged, damagedErr := a.quarantine.reread()
	if err := errors.Join(heldErr, damagedErr); err != nil {
		a.config.Logger.Error("cannot list the blocks on disk", "error", err)
	}
	a.nextReread = time.Now().Add(time.Duration(held+damaged) * rereadPerBlock)
}

// ask sends the leader a digest of this node's blocks, and then a list of those
// in the parts that differ.
func (a *auditor) ask(ctx context.Context) (findings catalog.Findings, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	inventory := catalog.Inventory{
		Node: a.config.Self, Quarantined: a.quarantine.all(), Skip: a.setbacks.current(),
		Refusing: time.Since(a.refusedAt) < refuseFor, RepairAfter: a.config.RepairAfter,
	}
	for {
		inventory.Digest, inventory.Blocks = a.held.show(inventory.Shown)
		findings, err = api.AuditBlocks.Call(ctx, a.config.Leader, inventory)
		if inventory.Shown = findings.Show; err != nil || len(findings.Show) == 0 {
			return findings, err
		}
	}
}

func (a *auditor) follow(ctx context.Context, findings catalog.Findings) error {
	a.draining.Store(findings.Draining)
	for _, id := range findings.Delete {
		if err := fault.Point("block.delete"); err != nil {
			return err
		}
		a.discard(id)
	}
	if err := a.report(ctx, findings.Unlisted, slices.DeleteFunc(findings.Lacking, a.held.look)); err != nil {
		return err
	}
	return errors.Join(a.fetch(ctx, findings.Fetch, a.repairs), a.trim(ctx, findings.Trim), a.fetch(ctx, findings.Move, a.moves))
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
