package dashboard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/mrmesh/mrnode/client"
)

const (
	pollEvery = time.Second
	// pollTimeout is enough for a client to find that its peer is dead, and another.
	pollTimeout = 5 * time.Second
	// After a longer gap, the mesh may have more news than one answer holds.
	longestGap = time.Minute
)

// feed asks the mesh for news on behalf of all pages together, and only while
// one is watching. It sends each page what has changed, as server-sent events.
type feed struct {
	mesh Mesh
	// watched is offered a value for as long as any page watches.
	watched chan struct{}

	// next is the time to ask about next. heard is the leader's time at its
	// last answer, and heardAt this machine's. Only run uses these.
	next, heard client.Time
	heardAt     time.Time

	mu      sync.Mutex
	mirror  mirror
	changed chan struct{} // closed and replaced at each change
}

func newFeed(mesh Mesh) *feed {
	return &feed{mesh: mesh, watched: make(chan struct{}), changed: make(chan struct{})}
}

// run polls until ctx ends, and calls beforePoll each time.
func (f *feed) run(ctx context.Context, beforePoll func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-f.watched:
		}
		rest := time.After(pollEvery)
		beforePoll()
		f.poll(ctx)
		select {
		case <-ctx.Done():
		case <-rest:
		}
	}
}

func (f *feed) poll(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	status, err := f.mesh.Status(ctx)
	if err != nil {
		if errors.Is(err, context.DeadlineExceeded) {
			err = errors.New("no node is in reach")
		}
		f.change(func(m *mirror) { m.setStatus(nil, err.Error()) })
		return
	}
	learn, problem := f.passTime, ""
	if status.Leader != "" {
		// If the leader has only just died, the next status will say so.
		if news, err := f.ask(ctx); err == nil {
			learn = news
		} else if ctx.Err() == nil {
			problem = err.Error()
		}
	}
	f.change(func(m *mirror) {
		m.setStatus(&status, problem)
		learn(m)
	})
}

// ask returns how to bring the mirror up to date with the leader.
func (f *feed) ask(ctx context.Context) (learn func(*mirror), err error) {
	f.mu.Lock()
	since, take := f.next, (*mirror).add
	if f.mirror.full() || time.Since(f.heardAt) > longestGap {
		since, take = 0, (*mirror).replace
	}
	f.mu.Unlock()
	activity, err := f.mesh.Activity(ctx, since)
	if err != nil {
		return nil, err
	}
	f.next, f.heard, f.heardAt = activity.Next, activity.Now, time.Now()
	return func(m *mirror) { take(m, activity) }, nil
}

// passTime keeps the leader's clock going while there is no leader.
func (f *feed) passTime(m *mirror) {
	if f.heard != 0 {
		m.setTime(f.heard + client.Time(time.Since(f.heardAt)))
	}
}

// change edits the mirror, and wakes the pages if that made a difference.
func (f *feed) change(edit func(*mirror)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	before := f.mirror.version
	if edit(&f.mirror); f.mirror.version != before {
		close(f.changed)
		f.changed = make(chan struct{})
	}
}

func (f *feed) since(version uint64) (update, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.mirror.since(version), f.changed
}

func (f *feed) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	cursor, _ := strconv.ParseUint(req.FormValue("cursor"), 10, 64) // without one, all is sent
	for {
		news, changed := f.since(cursor)
		if cursor = news.Cursor; send(w, news) != nil || !f.watch(req.Context(), changed) {
			return
		}
	}
}

// watch keeps the polls going until there is a change, and reports whether the page is still there.
func (f *feed) watch(ctx context.Context, changed <-chan struct{}) bool {
	for {
		select {
		case f.watched <- struct{}{}:
		case <-changed:
			return true
		case <-ctx.Done():
			return false
		}
	}
}

func send(w http.ResponseWriter, news update) error {
	data, err := json.Marshal(news)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "data: %s\n\n", data); err != nil {
		return err
	}
	return http.NewResponseController(w).Flush()
}
