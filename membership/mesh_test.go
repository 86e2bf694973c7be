package membership

import (
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/memberlist"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/transfer"
)

const anyPort = "127.0.0.1:0"

var token = transfer.NewToken()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// peer is a node that a test can stop, cut off and start again.
type peer struct {
	*Mesh
	t         *testing.T
	id, file  string
	seeds     []string
	cut       *atomic.Bool
	impatient bool // finds and forgets the dead in well under a second
}

func newPeer(t *testing.T, id string, seeds ...string) *peer {
	return &peer{t: t, id: id, file: filepath.Join(t.TempDir(), "peers"), seeds: seeds, cut: new(atomic.Bool)}
}

func listen(t *testing.T, addr, mesh, id string) *transfer.Endpoint {
	identity := transfer.Identity{Mesh: mesh, Node: id}
	endpoint := must(transfer.Listen(transfer.Config{Addr: addr, Token: token, Identity: identity, ResetKey: [32]byte{id[0]}}))
	t.Cleanup(func() { _ = endpoint.Close() })
	return endpoint
}

func (p *peer) config(addr string) Config {
	endpoint := listen(p.t, addr, "mesh", p.id)
	return Config{
		Endpoint:  endpoint,
		Self:      Member{ID: p.id, Name: "name of " + p.id, Slots: 2},
		Key:       token.GossipKey("mesh"),
		Seeds:     p.seeds,
		PeersFile: p.file,
		tune: func(settings *memberlist.Config) {
			settings.Transport = severable{settings.Transport, p.cut}
			if p.impatient {
				settings.ProbeInterval, settings.ProbeTimeout = 50*time.Millisecond, 25*time.Millisecond
				settings.GossipToTheDeadTime = 100 * time.Millisecond
			}
		},
	}
}

func (p *peer) start(addr string) *peer {
	mesh := must(Start(p.config(addr)))
	p.t.Cleanup(func() { _ = mesh.Close() })
	p.Mesh = mesh
	return p
}

func (p *peer) addr() string { return p.endpoint.Addr() }

// crash stops the node without telling gossip.
func (p *peer) crash() {
	must(0, p.endpoint.Close())
	must(0, p.Close())
}

func (p *peer) sees(other *peer) bool {
	got, _ := p.Lookup(other.id)
	want, _ := other.Lookup(other.id)
	return got == want
}

func (p *peer) holdsDead(id string) bool {
	member, ok := p.Lookup(id)
	return ok && !member.Alive
}

// severable sends nothing while cut.
type severable struct {
	memberlist.Transport
	cut *atomic.Bool
}

func (s severable) WriteTo(data []byte, addr string) (time.Time, error) {
	if s.cut.Load() {
		return time.Now(), nil
	}
	return s.Transport.WriteTo(data, addr)
}

func (s severable) DialTimeout(addr string, timeout time.Duration) (net.Conn, error) {
	if s.cut.Load() {
		return nil, errors.New("cut off")
	}
	return s.Transport.DialTimeout(addr, timeout)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func converge(t *testing.T, peers ...*peer) {
	t.Helper()
	eventually(t, "all see each other", func() bool {
		return !slices.ContainsFunc(peers, func(p *peer) bool {
			return slices.ContainsFunc(peers, func(other *peer) bool { return !p.sees(other) })
		})
	})
}

func three(t *testing.T) (a, b, c *peer) {
	a = newPeer(t, "a").start(anyPort)
	b, c = newPeer(t, "b", a.addr()).start(anyPort), newPeer(t, "c").start(anyPort)
	must(0, c.Join(t.Context(), []string{c.addr(), a.addr()}))
	converge(t, a, b, c)
	return a, b, c
}

func TestLeaderIsTheLiveMemberWithTheHighestTerm(t *testing.T) {
	a, b, c := three(t)
	if leader, ok := c.Leader(); ok {
		t.Fatalf("%v leads before any election", leader)
	}
	leads := func(id string) func() bool {
		return func() bool { leader, _ := c.Leader(); return leader.ID == id }
	}
	changed := c.Changed()
	a.SetLeads(1)
	<-changed
	eventually(t, "a leads", leads("a"))
	b.SetLeads(2)
	eventually(t, "b leads", leads("b"))
	must(0, b.Close())
	eventually(t, "b has left", func() bool { return c.holdsDead("b") })
	a.SetLeads(0)
	eventually(t, "nobody leads", leads(""))
}

func TestJoinSaysWhyItFailed(t *testing.T) {
	a := newPeer(t, "a").start(anyPort)
	err := a.Join(t.Context(), []string{a.addr(), listen(t, anyPort, "other", "b").Addr(), "nonsense"})
	if !errors.Is(err, transfer.ErrOtherMesh) || !strings.Contains(err.Error(), "this node") || !strings.Contains(err.Error(), "HOST:PORT") {
		t.Errorf("got %v", err)
	}
}

func TestRestartAtANewAddressNeedsNoDeath(t *testing.T) {
	a, b, c := three(t)
	c.crash()
	converge(t, a, b, c.start(anyPort))
	if a.list.NumMembers() != 4 {
		t.Error("the new boot counted only after the old one had died")
	}
}

func TestNewBootCutsOnlyTheOldBootsConnections(t *testing.T) {
	a := newPeer(t, "a").start(anyPort)
	finish := make(chan struct{})
	a.endpoint.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.(http.Flusher).Flush()
		<-finish
	}))
	hang := func(from *transfer.Endpoint) io.Reader {
		req := must(http.NewRequest(http.MethodGet, "https://peer/", nil))
		return must(from.Transport(transfer.Peer{Addr: a.addr()}, transfer.Bulk).RoundTrip(req)).Body //nolint:bodyclose // closed with the endpoint
	}
	b := newPeer(t, "b", a.addr()).start(anyPort)
	converge(t, a, b)
	old := hang(b.endpoint)

	config := newPeer(t, "b", a.addr()).config(anyPort)
	fresh := hang(config.Endpoint)
	defer must(Start(config)).Close()
	if _, err := io.ReadAll(old); err == nil {
		t.Error("the old boot's request ended cleanly")
	}
	close(finish)
	if _, err := io.ReadAll(fresh); err != nil {
		t.Errorf("the new boot's request: %v", err)
	}
}

func TestFullRestartReforms(t *testing.T) {
	for name, moves := range map[string][3]int{"permuted": {1, 2, 0}, "one address kept": {-1, -1, 2}} {
		t.Run(name, func(t *testing.T) {
			a, b, c := three(t)
			peers, addrs := []*peer{a, b, c}, []string{a.addr(), b.addr(), c.addr()}
			for _, p := range peers {
				p.crash()
			}
			for i, p := range peers {
				addr := anyPort
				if moves[i] >= 0 {
					addr = addrs[moves[i]]
				}
				p.seeds = nil
				if p.start(addr); i == 0 && (!p.holdsDead("b") || !p.holdsDead("c")) {
					t.Errorf("after a restart it knows %v", p.Members())
				}
			}
			converge(t, peers...)
		})
	}
}

func TestLongPartitionHeals(t *testing.T) {
	t.Parallel()
	a, b := newPeer(t, "a"), newPeer(t, "b")
	a.impatient, b.impatient, b.cut = true, true, a.cut
	must(0, a.start(anyPort).Join(t.Context(), []string{b.start(anyPort).addr()}))
	converge(t, a, b)
	a.cut.Store(true)
	eventually(t, "each holds the other dead", func() bool { return a.holdsDead("b") && b.holdsDead("a") })
	time.Sleep(time.Second) // memberlist stops gossiping to the dead
	a.cut.Store(false)
	converge(t, a, b)
}

func TestCopiedDataDirectoryIsRefused(t *testing.T) {
	a := newPeer(t, "a").start(anyPort)
	twin := newPeer(t, "a")
	must(0, os.WriteFile(twin.file, must(os.ReadFile(a.file)), 0o600))
	if _, err := Start(twin.config(anyPort)); err == nil || !strings.Contains(err.Error(), a.addr()) {
		t.Errorf("got %v", err)
	}
}

func TestBadConfigIsAnError(t *testing.T) {
	p := newPeer(t, "a")
	long := p.config(anyPort)
	long.Self.Zone = strings.Repeat("z", 400)
	if _, err := Start(long); wire.KindOf(err) != wire.Invalid {
		t.Errorf("a long zone: got %v", err)
	}
	must(0, os.WriteFile(p.file, []byte{formatVersion + 1}, 0o600))
	if _, err := Start(p.config(anyPort)); err == nil || !strings.Contains(err.Error(), p.file) {
		t.Errorf("a newer peers file: got %v", err)
	}
}

// talker fills every packet to the brim.
type talker struct{ memberlist.Delegate }

func (talker) GetBroadcasts(overhead, limit int) [][]byte {
	const messages = 2 // one alone would be sent without the header that was allowed for
	size := limit/messages - overhead
	return [][]byte{make([]byte, size), make([]byte, limit-size-messages*overhead)}
}

type measured struct {
	memberlist.Transport
	sizes chan<- int
}

func (m measured) WriteTo(data []byte, addr string) (time.Time, error) {
	select {
	case m.sizes <- len(data):
	default:
	}
	return m.Transport.WriteTo(data, addr)
}

func TestAFullPacketFitsTheEndpoint(t *testing.T) {
	t.Parallel()
	sizes := make(chan int, 100)
	config := newPeer(t, "b", newPeer(t, "a").start(anyPort).addr()).config(anyPort)
	config.tune = func(settings *memberlist.Config) {
		settings.Delegate, settings.Transport = talker{settings.Delegate}, measured{settings.Transport, sizes}
	}
	defer must(Start(config)).Close()
	for full := 0; full < 3; {
		if size := <-sizes; size > transfer.MaxPacket {
			t.Fatalf("a packet has %d bytes", size)
		} else if size > transfer.MaxPacket-2*checksumSize {
			full++
		}
	}
}
