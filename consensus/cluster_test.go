package consensus

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/raft"

	"github.com/mrmesh/mrnode/transfer"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// journal is a Machine that lists the commands it was given.
type journal struct {
	mu    sync.Mutex
	lines []string
}

func describe(command []byte) string {
	if len(command) < 100 {
		return string(command)
	}
	return fmt.Sprintf("%d bytes with checksum %x", len(command), crc32.ChecksumIEEE(command))
}

func (j *journal) Apply(_ uint64, command []byte) any {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, describe(command)+"\n")
	return describe(command)
}

func (j *journal) Snapshot() []byte { return []byte(j.String()) }

func (j *journal) Restore(state []byte) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = slices.Collect(strings.Lines(string(state)))
	return nil
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.Join(j.lines, "")
}

// cluster is a mesh of logs on loopback. It stands in for gossip and reports.
type cluster struct {
	t     testing.TB
	token transfer.Token
	terms chan *Term
	tune  func(*Config)

	mu      sync.Mutex
	members map[string]*member
}

type member struct {
	*Log
	id, dir  string
	endpoint *transfer.Endpoint
	journal  *journal
	disk     atomic.Pointer[func() error] // runs before each write
	cut      atomic.Bool                  // it cannot dial or be dialed
	stopped  time.Time                    // guarded by cluster.mu
}

func newCluster(t testing.TB, tune func(*Config)) *cluster {
	return &cluster{t: t, token: transfer.NewToken(), terms: make(chan *Term, 100), tune: tune, members: map[string]*member{}}
}

// settled starts a cluster and returns it once it has its voters.
func settled(t testing.TB, tune func(*Config), ids ...string) (*cluster, *Term) {
	c := newCluster(t, tune)
	for _, id := range ids {
		c.start(id)
	}
	term := c.nextTerm()
	eventually(t, "the voters are settled", term.Settled)
	return c, term
}

func shortLog(config *Config) {
	config.tune = func(settings *raft.Config) { settings.TrailingLogs = 1 }
}

func (c *cluster) member(id string) *member {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.members[id]
}

// start boots a node, always at a new address. Node "a" is the founder.
func (c *cluster) start(id string) *member {
	m := &member{id: id, journal: new(journal)}
	if last := c.member(id); last != nil {
		m.dir = last.dir
	} else {
		m.dir = c.t.TempDir()
	}
	m.endpoint = must(transfer.Listen(transfer.Config{Addr: "127.0.0.1:0", Token: c.token, Identity: transfer.Identity{Mesh: "mesh", Node: id}}))
	config := Config{
		Dir: m.dir, ID: id, Found: id == "a", Endpoint: m.endpoint, Machine: m.journal,
		Resolve: func(id string) (string, bool) { return c.resolve(m, id) },
		beforeWrite: func() error {
			if disk := m.disk.Load(); disk != nil {
				return (*disk)()
			}
			return nil
		},
	}
	if c.tune != nil {
		c.tune(&config)
	}
	m.Log = must(Open(config))
	c.t.Cleanup(func() { c.halt(m) })
	c.mu.Lock()
	c.members[id] = m
	c.mu.Unlock()
	go c.lead(m)
	return m
}

func (c *cluster) lead(m *member) {
	for {
		select {
		case term := <-m.Terms():
			go term.Tend(c.candidates)
			c.terms <- term
		case <-m.Log.stopped:
			return
		}
	}
}

func (c *cluster) resolve(from *member, id string) (string, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	to := c.members[id]
	if to == nil || !to.stopped.IsZero() || to.cut.Load() || from.cut.Load() {
		return "", false
	}
	return to.endpoint.Addr(), true
}

func (c *cluster) candidates() []Candidate {
	c.mu.Lock()
	defer c.mu.Unlock()
	var all []Candidate
	for id, m := range c.members {
		candidate := Candidate{ID: id, Alive: m.stopped.IsZero()}
		if !candidate.Alive {
			candidate.Silent = time.Since(m.stopped)
		}
		all = append(all, candidate)
	}
	return all
}

func (c *cluster) stop(id string) { c.halt(c.member(id)) }

func (c *cluster) halt(m *member) {
	c.mu.Lock()
	m.stopped = time.Now()
	c.mu.Unlock()
	must(0, m.endpoint.Close())
	must(0, m.Close())
}

func (c *cluster) isolate(id string) {
	m := c.member(id)
	m.cut.Store(true)
	for _, other := range c.candidates() {
		m.endpoint.Disconnect(other.ID)
	}
}

func (c *cluster) nextTerm() *Term {
	c.t.Helper()
	select {
	case term := <-c.terms:
		return term
	case <-time.After(20 * time.Second):
		c.t.Fatal("no leader was elected")
		return nil
	}
}

func (c *cluster) commit(term *Term, command string) {
	c.t.Helper()
	if got, err := term.Commit(context.Background(), []byte(command)); err != nil || got != describe([]byte(command)) {
		c.t.Fatalf("commit: got %v, %v", got, err)
	}
}

// expect waits until the nodes have applied exactly these commands.
func (c *cluster) expect(ids []string, commands ...string) {
	c.t.Helper()
	var want journal
	for _, command := range commands {
		want.Apply(0, []byte(command))
	}
	for _, id := range ids {
		eventually(c.t, id+" has applied "+want.String(), func() bool { return c.member(id).journal.String() == want.String() })
	}
}

func (c *cluster) snapshot(id string) { must(0, c.member(id).run.Load().raft.Snapshot().Error()) }

func leaderOf(term *Term) string { return term.run.config.ID }
