package consensus

import (
	"sync/atomic"

	"github.com/hashicorp/raft"
)

const (
	// compactAfter is how many bytes of entries may pass between snapshots, or as
	// many as the last snapshot had, so that snapshots cost no more than the log does.
	compactAfter = 2 << 20
	// entryOverhead is about what the store adds to an entry.
	entryOverhead = 128
)

// growth measures the log since the last snapshot.
type growth struct {
	entries, bytes, snapshot atomic.Int64

	least int64
	due   chan struct{}
}

func (g *growth) limit() int64 { return max(g.least, g.snapshot.Load()) }

func (g *growth) add(entry []byte) {
	g.entries.Add(1)
	if g.bytes.Add(int64(len(entry)+entryOverhead)) > g.limit() {
		select {
		case g.due <- struct{}{}:
		default:
		}
	}
}

func (g *growth) restart(snapshotSize int) {
	g.entries.Store(0)
	g.bytes.Store(0)
	g.snapshot.Store(int64(snapshotSize))
}

// compact takes every snapshot. Raft would go by the number of entries, and so
// let the log grow to gigabytes, all to be replayed at each start.
func (r *run) compact() {
	grown := &r.replica.growth
	for {
		select {
		case <-r.ctx.Done():
			return
		case <-grown.due:
		}
		bytes, limit := grown.bytes.Load(), grown.limit()
		if bytes <= limit {
			continue
		}
		// What is kept for slow followers comes to about half of the limit.
		trailing := uint64(grown.entries.Load() * (limit / 2) / bytes)
		r.reload(func(settings *raft.ReloadableConfig) { settings.TrailingLogs = trailing })
		if err := r.raft.Snapshot().Error(); err != nil && r.ctx.Err() == nil {
			r.config.Logger.Warn("cannot shorten the replicated log yet", "error", err)
		}
	}
}
