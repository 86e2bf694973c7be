package consensus

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"github.com/mrmesh/mrnode/internal/base/pause"
)

const (
	replaceAfter = 10 * time.Second
	settledPause = 100 * time.Millisecond
	restingPause = 500 * time.Millisecond
	catchUpPause = 10 * time.Millisecond
)

// Candidate is a node that could be a voter.
type Candidate struct {
	ID, Zone string
	Alive    bool
	Draining bool
	Silent   time.Duration // how long the leader has not heard from it
}

// Tend picks the voters from the candidates until the term ends: one for up to
// two live nodes, three for up to four and five beyond, spread over zones. It
// replaces a voter that is draining, or has been silent or unable to store entries
// for ten seconds, and only draining shrinks the voters below three. A voter that
// is not listed counts as silent since the term began.
func (t *Term) Tend(candidates func() []Candidate) {
	keeper := &tender{Term: t, candidates: candidates, added: map[string]time.Time{}, shunned: map[string]time.Time{}}
	t.tender.Store(keeper)
	for t.ctx.Err() == nil {
		next, settled := plan(keeper.survey())
		if next != nil && keeper.apply(*next) {
			continue
		}
		rest := catchUpPause
		if settled || next != nil {
			rest = settledPause
		}
		if settled && t.run.store.restedFor() > restAfter {
			rest = restingPause
		}
		_ = pause.For(t.ctx, rest) // the loop sees that the term has ended
	}
}

// Settled reports whether Tend has nothing left to change. So that the answer is
// never stale it calls Tend's candidates: hold no lock that those need.
func (t *Term) Settled() bool {
	keeper := t.tender.Load()
	if keeper == nil || t.ctx.Err() != nil {
		return false
	}
	_, settled := plan(keeper.survey())
	keeper.mu.Lock()
	defer keeper.mu.Unlock()
	return settled && !keeper.changing
}

// tender is the I/O around plan.
type tender struct {
	*Term
	candidates func() []Candidate

	mu       sync.Mutex
	changing bool
	added    map[string]time.Time // when this term made a node a learner
	// A node can report to the leader yet take no entries, as when its disk
	// hangs or is full. Once replaced, it is not picked again until this time.
	shunned map[string]time.Time
}

// survey describes every candidate and every server, ordered by ID.
func (k *tender) survey() []seat {
	candidates, roles := map[string]Candidate{}, map[string]role{}
	for _, server := range servers(k.run.raft) {
		id := string(server.ID)
		candidates[id], roles[id] = Candidate{ID: id, Silent: time.Since(k.began)}, learner
		if server.Suffrage == raft.Voter {
			roles[id] = voter
		}
	}
	for _, candidate := range k.candidates() {
		candidates[candidate.ID] = candidate
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	var seats []seat
	for _, id := range slices.Sorted(maps.Keys(candidates)) {
		seats = append(seats, k.seat(candidates[id], roles[id]))
	}
	return seats
}

func (k *tender) seat(c Candidate, held role) seat {
	s := seat{id: c.ID, zone: c.Zone, role: held, leads: c.ID == k.run.config.ID, draining: c.Draining}
	patience := k.run.config.replaceAfter
	var stuck time.Duration
	if held != outsider && !s.leads {
		progress := k.run.transport.progress(raft.ServerID(c.ID), k.number)
		s.caughtUp = time.Since(progress.caughtUp) < leaderTimeout
		stuck = min(time.Since(progress.appended), time.Since(cmp.Or(k.added[c.ID], k.began)))
	}
	if stuck >= patience && c.Alive && c.Silent < patience/4 {
		k.shunned[c.ID] = time.Now().Add(3 * patience)
	}
	if held == voter { // a learner that is busy with a snapshot takes no entries
		c.Silent = max(c.Silent, stuck)
	}
	switch {
	case s.leads:
		s.health = live
	case max(c.Silent, stuck) >= patience:
		s.health = gone
	case !c.Alive || c.Silent >= patience/4 || held == outsider && time.Now().Before(k.shunned[c.ID]):
		s.health = quiet
	default:
		s.health = live
	}
	return s
}

// apply commits one change and reports whether that worked.
func (k *tender) apply(c change) bool {
	k.mu.Lock()
	k.changing = true
	if c.role == learner {
		k.added[c.id] = time.Now()
	}
	k.mu.Unlock()
	id, addr, r := raft.ServerID(c.id), raft.ServerAddress(c.id), k.run.raft
	before := voters(r)
	err := k.await(k.ctx, func() error {
		switch c.role {
		case learner:
			return r.AddNonvoter(id, addr, 0, 0).Error()
		case voter:
			return r.AddVoter(id, addr, 0, 0).Error()
		default:
			return r.RemoveServer(id, 0, 0).Error()
		}
	})
	k.mu.Lock()
	k.changing = false
	k.mu.Unlock()
	if err != nil {
		k.run.config.Logger.Debug("cannot change the voters", "node", c.id, "error", err)
	} else if !slices.Equal(before, voters(r)) {
		k.run.config.Logger.Info("the voters changed", "voters", voters(r))
	}
	return err == nil
}
