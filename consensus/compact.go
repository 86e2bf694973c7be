package consensus

import (
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"
)

const (
	// compactAfter is how many bytes of entries may pass between snapshots, or as
	// many as the last snapshot had, so that a large state is not written often.
	compactAfter = 32 << 20
	compactCheck = time.Second
)

// growth measures the log since the last snapshot.
type growth struct{ entries, bytes, snapshot atomic.Int64 }

func (g *growth) add(entry []byte) {
	g.entries.Add(1)
	g.bytes.Add(int64(len(entry)))
}

func (g *growth) restart(snapshot []byte) {
	g.entries.Store(0)
	g.bytes.Store(0)
	g.snapshot.Store(int64(len(snapshot)))
}

// compactBySize takes snapshots when entries are large. Raft only counts them, so
// it would let the log grow to gigabytes, all to be replayed at each start.
func (r *run) compactBySize() {
	grown, limit := &r.replica.growth, r.config.compactAfter
	usual := r.raft.ReloadableConfig().TrailingLogs
	for {
		select {
		case <-r.ctx.Done():
			return
		case <-time.After(compactCheck):
		}
		bytes := grown.bytes.Load()
		if bytes <= max(limit, grown.snapshot.Load()) {
			continue
		}
		// What is kept for slow followers comes to about half of the limit.
		trailing := min(usual, uint64(grown.entries.Load()*(limit/2)/bytes))
		r.reload(func(settings *raft.ReloadableConfig) { settings.TrailingLogs = trailing })
		if err := r.raft.Snapshot().Error(); err != nil {
			r.config.Logger.Debug("cannot take a snapshot yet", "error", err)
		}
		r.reload(func(settings *raft.ReloadableConfig) { settings.TrailingLogs = usual })
	}
}
