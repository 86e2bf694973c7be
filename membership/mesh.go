// Package membership owns who is in the mesh: arrivals, departures, addresses
// and capacities, spread by memberlist over the node's endpoint. What it says is
// a hint that needs no leader; only the log can declare a node lost.
package membership

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"

	"github.com/mrmesh/mrnode/transfer"
)

const (
	// gossipInterval wakes a node even when there is nothing to tell.
	gossipInterval = 250 * time.Millisecond
	// checksumSize is what memberlist adds to a packet that it has already filled.
	checksumSize = 5
)

// Config describes this node's part in the mesh.
type Config struct {
	Endpoint  *transfer.Endpoint
	Self      Member   // an empty Addr means the endpoint's
	Key       []byte   // encrypts gossip; see transfer.Token.GossipKey
	Seeds     []string // addresses to keep joining
	PeersFile string   // where known peers outlast a restart
	Logger    *slog.Logger
	// Stranger, if set, hears each time that a seed or a missing peer's address
	// answers with another token, protocol version or mesh.
	Stranger func(addr string, cause error)

	// For tests.
	tune func(*memberlist.Config)
}

// Mesh is this node's view of the others. It is safe for concurrent use.
type Mesh struct {
	endpoint *transfer.Endpoint
	log      *slog.Logger
	list     *memberlist.Memberlist
	ctx      context.Context // done once closing
	cancel   context.CancelFunc
	workers  sync.WaitGroup
	close    func() error
	edited   chan struct{} // self has news to spread

	mu      sync.Mutex
	self    record
	roster  *roster
	view    []Member // ordered by ID; replaced, never changed
	changed chan struct{}
}

// Start begins to gossip, and joins the seeds and remembered peers in the
// background. It fails if this node is already running elsewhere.
func Start(config Config) (*Mesh, error) {
	if config.Self.ID == "" || len(config.Key) == 0 {
		return nil, errors.New("a member needs a node ID and a gossip key")
	}
	file, err := loadPeers(config.PeersFile)
	if err != nil {
		return nil, err
	}
	m := &Mesh{
		endpoint: config.Endpoint,
		log:      cmp.Or(config.Logger, slog.New(slog.DiscardHandler)),
		edited:   make(chan struct{}, 1),
		self:     newBoot(config, file.saved),
		roster:   newRoster(slices.Clone(file.saved.Peers)),
		changed:  make(chan struct{}),
	}
	m.view = m.roster.members(m.self.Member)
	if err := m.self.checkSize(); err != nil {
		return nil, err
	}
	if err := m.refuseTwin(file.saved.Addr); err != nil {
		return nil, err
	}
	if err := file.save(m.toRemember()); err != nil {
		return nil, err
	}
	if m.list, err = m.gossip(config); err != nil {
		return nil, err
	}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	m.close = sync.OnceValue(func() error { return m.leave(file) })
	m.workers.Go(m.announce)
	m.workers.Go(func() { m.remember(file) })
	m.workers.Go(func() { m.rejoin(config.Seeds, config.Stranger) })
	return m, nil
}

func newBoot(config Config, last memory) record {
	self := record{
		Member:   config.Self,
		Instance: config.Endpoint.Instance(),
		Started:  max(time.Now().UnixNano(), last.Started+1),
	}
	self.Alive = true
	self.Addr = cmp.Or(self.Addr, config.Endpoint.Addr())
	return self
}

// refuseTwin looks at this node's last address: a node that was started from a
// copy of a data directory finds the original there.
func (m *Mesh) refuseTwin(lastAddr string) error {
	if lastAddr == "" || lastAddr == m.self.Addr {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 150*time.Millisecond)
	defer cancel()
	if m.endpoint.HasTwin(ctx, lastAddr) {
		return fmt.Errorf("this node is already running at %s; a new node needs an empty data directory, not a copy", lastAddr)
	}
	return nil
}

func (m *Mesh) gossip(config Config) (*memberlist.Memberlist, error) {
	network, err := newNetwork(m.endpoint, m.self.Addr)
	if err != nil {
		return nil, err
	}
	settings := memberlist.DefaultLANConfig()
	settings.Name = m.self.gossipName()
	settings.Transport = network
	settings.SecretKey = config.Key
	settings.Delegate, settings.Events = delegate{m}, delegate{m}
	settings.Logger = slog.NewLogLogger(m.log.Handler(), slog.LevelDebug)
	settings.ProbeInterval, settings.ProbeTimeout = 500*time.Millisecond, 250*time.Millisecond
	settings.GossipInterval, settings.GossipNodes = gossipInterval, 6
	settings.TCPTimeout = 2 * time.Second
	settings.UDPBufferSize = transfer.MaxPacket - checksumSize
	settings.EnableCompression = false
	if config.tune != nil {
		config.tune(settings)
	}
	list, err := memberlist.Create(settings)
	if err != nil {
		_ = network.Shutdown() // always nil
		return nil, fmt.Errorf("start gossip: %w", err)
	}
	return list, nil
}

// edit applies a change to the roster or to self, and tells the watchers if it
// made a difference.
func (m *Mesh) edit(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	if view := m.roster.members(m.self.Member); !slices.Equal(view, m.view) {
		m.view = view
		close(m.changed)
		m.changed = make(chan struct{})
	}
}

func (m *Mesh) current() []Member {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.view
}

// Members returns this node and every peer that it knows of, dead or alive,
// ordered by ID.
func (m *Mesh) Members() []Member { return slices.Clone(m.current()) }

// Lookup returns the member with an ID, dead or alive.
func (m *Mesh) Lookup(id string) (Member, bool) {
	view := m.current()
	i, ok := slices.BinarySearchFunc(view, id, func(member Member, id string) int { return cmp.Compare(member.ID, id) })
	if !ok {
		return Member{}, false
	}
	return view[i], true
}

// Leader returns the live member that claims the highest term.
func (m *Mesh) Leader() (Member, bool) {
	var leader Member
	for _, member := range m.current() {
		if member.Alive && member.Leads > leader.Leads {
			leader = member
		}
	}
	return leader, leader.Leads > 0
}

// Forget drops the dead members that are not to be kept, from the peers file too.
// One that comes back is a member again.
func (m *Mesh) Forget(keep func(id string) bool) {
	m.edit(func() {
		m.roster.dead = slices.DeleteFunc(m.roster.dead, func(dead Member) bool { return !keep(dead.ID) })
	})
}

// Changed returns a channel that is closed at the next change to Members. Call
// it before reading, or a change in between is missed.
func (m *Mesh) Changed() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.changed
}

// SetLeads announces the term that this node leads, or 0. It never blocks.
func (m *Mesh) SetLeads(term uint64) {
	m.edit(func() {
		m.self.Leads = term
		m.self.Edition++
	})
	select {
	case m.edited <- struct{}{}:
	default:
	}
}

// announce sends each new record straight to every peer, because a new leader
// is idle until they hear of it. Gossip makes up for lost packets.
func (m *Mesh) announce() {
	for {
		select {
		case <-m.ctx.Done():
			return
		case <-m.edited:
		}
		news := delegate{m}.NodeMeta(memberlist.MetaMaxSize)
		for _, addr := range m.gossipAddrs() {
			if err := m.list.SendToAddress(memberlist.Address{Addr: addr.String()}, news); err != nil {
				m.log.Debug("cannot send news", "peer", addr, "error", err)
			}
		}
		_ = m.list.UpdateNode(time.Nanosecond) // only the wait times out, not the broadcast
	}
}

func (m *Mesh) gossipAddrs() []netip.AddrPort {
	m.mu.Lock()
	defer m.mu.Unlock()
	var addrs []netip.AddrPort
	for _, boots := range m.roster.live {
		addrs = append(addrs, boots[0].gossipAddr)
	}
	return addrs
}

// Close tells the peers that this node is leaving. The endpoint stays open.
func (m *Mesh) Close() error { return m.close() }

func (m *Mesh) leave(file *peersFile) error {
	m.cancel()
	m.workers.Wait()
	_ = m.list.Leave(gossipInterval * 5 / 4) // after one round, the peers pass it on
	return errors.Join(m.list.Shutdown(), file.save(m.toRemember()))
}
