package consensus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

var abc = []string{"a", "b", "c"}

func long(size int) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		fmt.Fprint(&text, i, " ")
	}
	return text.String()[:size]
}

func TestSoleVoterKeepsItsLogAcrossRestarts(t *testing.T) {
	c, term := settled(t, nil, "a")
	commands := []string{"", "one", long(maxChunk), long(maxChunk + 1), long(chunksInFlight * maxChunk), long(3 << 20)}
	for i, command := range commands {
		if c.commit(term, command); i == 2 {
			c.snapshot("a")
		}
	}
	before := c.member("a").journal.String()
	c.stop("a")
	if _, err := term.Commit(t.Context(), nil); wire.KindOf(err) != wire.Unavailable {
		t.Errorf("a commit after Close: got %v", err)
	}
	a := c.start("a")
	if next := c.nextTerm(); next.Number() <= term.Number() || a.journal.String() != before {
		t.Errorf("term %d began with the state %q", next.Number(), a.journal)
	}
	c.expect(abc[:1], commands...)
}

func TestConcurrentCommandsStayApart(t *testing.T) {
	c, term := settled(t, nil, abc...)
	var callers sync.WaitGroup
	for i := range 64 {
		command := []byte(fmt.Sprint(i))
		if i%16 == 0 {
			command = []byte(long(5*maxChunk + i))
		}
		callers.Go(func() {
			if got, err := term.Commit(t.Context(), command); err != nil || got != describe(command) {
				t.Errorf("command %d: got %v, %v", i, got, err)
			}
		})
	}
	callers.Wait()
	eventually(t, "b agrees", func() bool { return c.member("b").journal.String() == c.member("a").journal.String() })
}

func TestEveryoneRestartsAtNewAddresses(t *testing.T) {
	t.Parallel()
	c, term := settled(t, nil, abc...)
	c.commit(term, "before")
	for _, id := range abc {
		c.stop(id)
	}
	for _, id := range abc {
		c.start(id)
	}
	c.commit(c.nextTerm(), "after")
	c.expect(abc, "before", "after")
}

func TestHalfACommandDiesWithItsLeader(t *testing.T) {
	t.Parallel()
	c, term := settled(t, nil, abc...)
	must(term.propose([][]byte{entry{header{term.number, 1, 0, 8}, []byte("half")}.encode()}))
	c.stop("a")
	next := c.nextTerm()
	c.commit(next, long(2*maxChunk))
	c.start("a")
	c.expect(abc, long(2*maxChunk))
}

func TestFollowerGetsHalfACommandInASnapshot(t *testing.T) {
	t.Parallel()
	c, term := settled(t, shortLog, abc...)
	c.stop("c")
	c.commit(term, "one")
	must(term.propose([][]byte{entry{header{term.number, 99, 0, 8}, []byte("half")}.encode()}))
	c.commit(term, "two")
	c.snapshot("a")
	c.start("c")
	c.expect(abc, "one", "two")
	must(term.propose([][]byte{entry{header{term.number, 99, 4, 8}, []byte("done")}.encode()}))
	c.expect(abc, "one", "two", "halfdone")
}

func TestCancelledCommandIsDropped(t *testing.T) {
	c, term := settled(t, nil, "a")
	ctx, cancel := context.WithCancel(t.Context())
	c.member("a").disk.Store(new(func() error { cancel(); return nil }))
	if _, err := term.Commit(ctx, []byte(long(20*maxChunk))); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	eventually(t, "snapshots hold no chunks", func() bool {
		c.commit(term, "")
		c.snapshot("a")
		return must(c.member("a").store.snapshots.List())[0].Size < maxChunk
	})
}

func TestDeposedLeaderConfirmsNothing(t *testing.T) {
	t.Parallel()
	c, term := settled(t, nil, abc...)
	must(0, term.Confirm(t.Context()))
	c.isolate("a")
	if err := term.Confirm(t.Context()); wire.KindOf(err) != wire.Unavailable {
		t.Errorf("got %v", err)
	}
	<-term.Context().Done()
	must(0, c.nextTerm().Confirm(t.Context()))
}

// The old leader's log runs past the snapshot that it is sent, with entries that
// were never committed.
func TestDivergentFollowerIsRebuilt(t *testing.T) {
	t.Parallel()
	c, term := settled(t, shortLog, abc...)
	c.commit(term, "one")
	c.isolate("a")
	var doomed sync.WaitGroup
	for range 50 {
		doomed.Go(func() {
			if _, err := term.Commit(t.Context(), []byte("doomed")); wire.KindOf(err) != wire.Unavailable {
				t.Errorf("without a majority: got %v", err)
			}
		})
	}
	doomed.Wait()
	next := c.nextTerm()
	c.commit(next, "two")
	c.commit(next, "three")
	c.snapshot(leaderOf(next))
	c.member("a").cut.Store(false)
	c.expect(abc, "one", "two", "three")
	c.commit(next, "four")
	c.expect(abc, "one", "two", "three", "four")
}

func TestLeaderWithAHungDiskStepsAside(t *testing.T) {
	t.Parallel()
	c, term := settled(t, func(config *Config) { config.stallLimit = time.Second }, abc...)
	mended := make(chan struct{})
	mend := sync.OnceFunc(func() { close(mended) })
	defer mend()
	c.member("a").disk.Store(new(func() error { <-mended; return nil }))
	if _, err := term.Commit(t.Context(), []byte("stuck")); wire.KindOf(err) != wire.Unavailable {
		t.Fatalf("got %v", err)
	}
	c.commit(c.nextTerm(), "moving")
	mend()
	c.expect(abc, "moving")
}

func TestSlowFollowersDoNotDeposeTheirLeader(t *testing.T) {
	t.Parallel()
	c, term := settled(t, nil, abc...)
	for _, id := range []string{"b", "c"} {
		c.member(id).disk.Store(new(sync.OnceValue(func() error { time.Sleep(4 * leaderTimeout); return nil })))
	}
	c.commit(term, "slow")
	c.commit(term, "same term")
	c.expect(abc, "slow", "same term")
}

func TestLeaderWithAFailingDiskIsReplaced(t *testing.T) {
	t.Parallel()
	c, term := settled(t, nil, abc...)
	c.member("a").disk.Store(new(func() error { return errors.New("no space") }))
	if _, err := term.Commit(t.Context(), []byte("lost")); wire.KindOf(err) != wire.Unavailable {
		t.Fatalf("got %v", err)
	}
	c.commit(c.nextTerm(), "kept")
	c.member("a").disk.Store(nil)
	c.expect(abc, "kept")
}

func TestSevenShrinkToTwoAndGrowBack(t *testing.T) {
	t.Parallel()
	alive := []string{"a", "b", "c", "d", "e", "f", "g"}
	c, term := settled(t, func(config *Config) { config.replaceAfter = time.Second }, alive...)
	await := func(total, live int) {
		t.Helper()
		eventually(t, fmt.Sprintf("%d of %d voters are among %v", live, total, alive), func() bool {
			if term.Context().Err() != nil {
				term = c.nextTerm()
			}
			ids := term.run.Voters()
			return len(ids) == total && term.Settled() &&
				len(slices.DeleteFunc(ids, func(id string) bool { return !slices.Contains(alive, id) })) == live
		})
	}
	await(5, 5)
	var dead []string
	for _, want := range [][2]int{{5, 5}, {5, 5}, {3, 3}, {3, 3}, {3, 2}} {
		victim := leaderOf(term)
		c.stop(victim)
		dead, alive = append(dead, victim), slices.DeleteFunc(alive, func(id string) bool { return id == victim })
		await(want[0], want[1])
		c.commit(term, victim)
	}
	for _, id := range dead[:3] {
		alive = append(alive, c.start(id).id)
	}
	await(5, 5)
	c.expect(alive, dead...)
}

func TestRemovedVoterCanReturnWithoutARestart(t *testing.T) {
	t.Parallel()
	c, term := settled(t, func(config *Config) { config.replaceAfter = 700 * time.Millisecond }, "a", "b", "c", "d")
	votersAre := func(ids ...string) func() bool {
		return func() bool { return slices.Equal(c.member("a").Voters(), ids) }
	}
	c.isolate("c")
	eventually(t, "d replaces c", votersAre("a", "b", "d"))
	c.commit(term, "one")
	c.member("c").cut.Store(false)
	c.stop("d")
	eventually(t, "c replaces d", votersAre(abc...))
	c.expect(abc, "one")
}

func TestLearnerWithAFullDiskIsPassedOver(t *testing.T) {
	t.Parallel()
	c, _ := settled(t, func(config *Config) { config.replaceAfter = time.Second }, "a")
	c.start("b").disk.Store(new(func() error { return errors.New("no space") }))
	c.start("c")
	c.start("d")
	eventually(t, "c and d vote", func() bool { return slices.Equal(c.member("a").Voters(), []string{"a", "c", "d"}) })
}

func TestVoterThatMissedAPromotionStillVotes(t *testing.T) {
	t.Parallel()
	for name, stuck := range map[string]func(*member) bool{
		"another's": func(b *member) bool { return len(b.Voters()) == 2 },
		// A sole voter commits the first promotion alone.
		"its own too": func(b *member) bool { return len(servers(b.run.Load().raft)) == 3 },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, term := settled(t, nil, "a")
			b := c.start("b")
			b.disk.Store(new(func() error {
				if stuck(b) {
					return errors.New("not now")
				}
				return nil
			}))
			c.start("c")
			eventually(t, "c votes", func() bool { return len(term.run.Voters()) == 3 && term.Settled() })
			c.stop("a")
			b.disk.Store(nil)
			c.commit(c.nextTerm(), "one")
			c.expect(abc[1:], "one")
		})
	}
}

func BenchmarkCommit(b *testing.B) {
	for _, callers := range []int{1, 64} {
		b.Run(fmt.Sprint(callers, " callers"), func(b *testing.B) {
			_, term := settled(b, nil, abc...)
			var issued atomic.Int64
			var group sync.WaitGroup
			b.ResetTimer()
			for range callers {
				group.Go(func() {
					for command := make([]byte, 200); issued.Add(1) <= int64(b.N); {
						must(term.Commit(b.Context(), command))
					}
				})
			}
			group.Wait()
		})
	}
}

// BenchmarkFailover reports the time from a leader's stop to the next commit.
func BenchmarkFailover(b *testing.B) {
	for _, ids := range [][]string{abc, {"a", "b", "c", "d", "e"}} {
		b.Run(fmt.Sprint(len(ids), " voters"), func(b *testing.B) {
			c, term := settled(b, nil, ids...)
			var times []time.Duration
			for b.Loop() {
				victim, began := leaderOf(term), time.Now()
				c.stop(victim)
				term = c.nextTerm()
				c.commit(term, victim)
				times = append(times, time.Since(began))
				back := c.start(victim)
				eventually(b, "it has caught up", func() bool { return back.journal.String() == c.member(leaderOf(term)).journal.String() })
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds(), "median-s")
			b.ReportMetric(times[len(times)-1].Seconds(), "max-s")
		})
	}
}

func TestLargeEntriesAreCompactedBySize(t *testing.T) {
	t.Parallel()
	c, term := settled(t, func(config *Config) { config.compactAfter = 4 * maxEntry }, "a")
	command := strings.Repeat("x", 20*maxChunk)
	c.commit(term, command)
	store := c.member("a").store
	// The log may outgrow compactAfter by the size of the last snapshot. At worst
	// that holds half of the chunks, and a quarter of those are kept for followers.
	eventually(t, "early chunks have left the log", func() bool { return must(store.LastIndex())-must(store.FirstIndex()) < 10+3 })
	c.stop("a")
	c.start("a")
	c.expect([]string{"a"}, command)
}
