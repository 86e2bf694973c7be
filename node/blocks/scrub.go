package blocks

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/mrmesh/mrnode/internal/base/disk"
	"github.com/mrmesh/mrnode/internal/base/pause"
	"github.com/mrmesh/mrnode/internal/catalog"
)

const (
	// scrubRate is in bytes a second. Each block counts for seekCost more.
	scrubRate = 8 << 20
	seekCost  = 64 << 10
	// scrubEvery is the least time from the start of one pass to that of the next.
	scrubEvery = 7 * 24 * time.Hour

	bookmarkFile    = "scrub.json"
	bookmarkVersion = 1
	bookmarkEvery   = time.Minute
)

// bookmark is how far the scrubber has come. It goes through blocks in the order of their IDs.
type bookmark struct {
	Version int       `json:"version"`
	Began   time.Time `json:"began"`
	// After is the last block that was read.
	After string `json:"after,omitempty"`
	Done  bool   `json:"done"`
}

// scrub reads every block now and then, so that rot is found while other copies are sound.
func (s *Store) scrub(ctx context.Context) {
	for mark := s.loadBookmark(); ctx.Err() == nil; {
		if mark.Done {
			if pause.For(ctx, min(time.Until(mark.Began.Add(scrubEvery)), scrubEvery)) != nil {
				return
			}
			mark = bookmark{Version: bookmarkVersion, Began: time.Now()}
		}
		s.scrubOn(ctx, &mark)
		s.saveBookmark(mark)
	}
}

// scrubOn goes on with a pass until it is done or ctx ends.
func (s *Store) scrubOn(ctx context.Context, mark *bookmark) {
	ids := s.held.all()
	if after, err := catalog.ParseBlockID(mark.After); err == nil {
		ids = slices.DeleteFunc(ids, func(id catalog.BlockID) bool { return id.Compare(after) <= 0 })
	}
	slices.SortFunc(ids, catalog.BlockID.Compare)
	sink, saved := scrubSink{ctx, rate.NewLimiter(scrubRate, chunkSize), s}, time.Now()
	for _, id := range ids {
		err := pay(ctx, sink.pace, seekCost)
		if err == nil {
			_, err = s.verify(ctx, id, wholeBlock, sink)
		}
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			s.config.Logger.Warn("cannot scrub a block", "block", id.String(), "error", err)
		}
		if mark.After = id.String(); time.Since(saved) > bookmarkEvery {
			s.saveBookmark(*mark)
			saved = time.Now()
		}
	}
	mark.After, mark.Done = "", true
}

// scrubSink counts what the scrubber reads, and slows it down.
type scrubSink struct {
	ctx   context.Context
	pace  *rate.Limiter
	store *Store
}

func (w scrubSink) Write(p []byte) (int, error) {
	w.store.counts.scrubbed.Add(int64(len(p)))
	return len(p), pay(w.ctx, w.pace, int64(len(p)))
}

// loadBookmark starts a pass if there is no bookmark that it can read.
func (s *Store) loadBookmark() (mark bookmark) {
	data, err := os.ReadFile(filepath.Join(s.config.Dir, bookmarkFile))
	if err != nil || json.Unmarshal(data, &mark) != nil || mark.Version != bookmarkVersion {
		return bookmark{Version: bookmarkVersion, Began: time.Now()}
	}
	return mark
}

func (s *Store) saveBookmark(mark bookmark) {
	data, err := json.Marshal(mark)
	if err == nil {
		err = disk.WriteFile(filepath.Join(s.config.Dir, bookmarkFile), data, 0o600)
	}
	if err != nil {
		s.config.Logger.Warn("cannot note how far scrubbing has come", "error", err)
	}
}
