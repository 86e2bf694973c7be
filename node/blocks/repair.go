package blocks

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

const (
	// What one node takes in, in bytes a second.
	repairRate      = 100 << 20
	moveRate        = 20 << 20
	parallelFetches = 2
	// refuseFor is how long a node whose disk failed leaves repair to the others.
	refuseFor = 30 * time.Second
	// A block whose order failed is passed over for a time that doubles up to maxSetback.
	maxSetback = 10 * time.Minute
)

// auditor is the state of the one goroutine that audits a store and follows orders.
type auditor struct {
	*Store
	repairs, moves errand
	setbacks       setbacks
	refusedAt      time.Time
	nextReread     time.Time
}

// errand is a reason to copy blocks, with its throttle and its count of bytes.
type errand struct {
	pace  *rate.Limiter
	bytes *atomic.Int64
}

func newAuditor(s *Store) *auditor {
	return &auditor{
		Store: s, setbacks: setbacks{},
		repairs: errand{rate.NewLimiter(repairRate, catalog.DefaultBlockSize), &s.counts.repaired},
		moves:   errand{rate.NewLimiter(moveRate, moveRate), &s.counts.moved},
	}
}

// pay waits until pace allows so many bytes.
func pay(ctx context.Context, pace *rate.Limiter, bytes int64) (err error) {
	for burst := int64(pace.Burst()); bytes > 0 && err == nil; bytes -= burst {
		err = pace.WaitN(ctx, int(min(bytes, burst)))
	}
	return err
}

// fetch copies blocks to this node, and lists those that it got.
func (a *auditor) fetch(ctx context.Context, blocks []catalog.Block, why errand) error {
	var group errgroup.Group
	group.SetLimit(parallelFetches)
	errs := make([]error, len(blocks))
	for i, block := range blocks {
		group.Go(func() error {
			errs[i] = a.fetchOne(ctx, block, why)
			return nil
		})
	}
	if _ = group.Wait(); ctx.Err() != nil { // errs has the failures
		return ctx.Err()
	}
	var fetched []catalog.BlockID
	for i, block := range blocks {
		if a.setbacks.note(block.ID, errs[i] == nil); errs[i] == nil {
			fetched = append(fetched, block.ID)
			continue
		}
		a.config.Logger.Warn("cannot copy a block to this node", "block", block.ID.String(), "error", errs[i])
		if kind := wire.KindOf(errs[i]); kind != wire.Corrupt && kind != wire.Unavailable {
			a.refusedAt = time.Now()
		}
	}
	return a.report(ctx, fetched, nil)
}

// fetchOne waits before the block and not within it, because a stream that is
// read slowly holds up the others on its connection.
func (s *Store) fetchOne(ctx context.Context, block catalog.Block, why errand) error {
	if s.held.look(block.ID) {
		return nil
	}
	if err := pay(ctx, why.pace, block.Size); err != nil {
		return err
	}
	err := s.store(block.ID, block.Size, func(w io.Writer) error { return s.Read(ctx, block, 0, block.Size, w) })
	if err == nil {
		why.bytes.Add(block.Size)
	}
	return err
}

// setbacks holds the blocks whose orders failed, so that they do not keep the rest waiting.
type setbacks map[catalog.BlockID]setback

type setback struct {
	until time.Time
	wait  time.Duration
}

func (s setbacks) note(id catalog.BlockID, succeeded bool) {
	if succeeded {
		delete(s, id)
		return
	}
	wait := min(max(2*s[id].wait, settleTime), maxSetback)
	s[id] = setback{time.Now().Add(wait), wait}
}

// current returns the blocks to pass over now, and forgets old failures.
func (s setbacks) current() (ids []catalog.BlockID) {
	for id, one := range s {
		if over := time.Since(one.until); over < 0 {
			ids = append(ids, id)
		} else if over > maxSetback {
			delete(s, id)
		}
	}
	return ids
}
