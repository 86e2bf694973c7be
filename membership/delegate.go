package membership

import (
	"net/netip"

	"github.com/hashicorp/memberlist"
)

// delegate takes memberlist's calls. They come under its locks, so nothing here
// may block or call it back.
type delegate struct{ *Mesh }

func (d delegate) NodeMeta(int) []byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	return encode(d.self)
}

// onPeer applies a change with a record, unless that is unreadable or this node's own.
func (d delegate) onPeer(data []byte, change func(record)) {
	var peer record
	if err := decode(data, &peer); err != nil {
		d.log.Warn("ignoring a peer's description", "error", err)
		return
	}
	d.edit(func() {
		if peer.ID != d.self.ID {
			change(peer)
		}
	})
}

func (d delegate) NotifyJoin(node *memberlist.Node) {
	ip, _ := netip.AddrFromSlice(node.Addr) // an invalid one only fails sends
	d.onPeer(node.Meta, func(peer record) {
		for _, instance := range d.roster.arrive(boot{peer, netip.AddrPortFrom(ip.Unmap(), node.Port)}) {
			go d.endpoint.DisconnectInstance(instance)
		}
	})
}

func (d delegate) NotifyLeave(node *memberlist.Node) {
	d.onPeer(node.Meta, func(peer record) {
		d.roster.depart(peer)
		go d.endpoint.DisconnectInstance(peer.Instance)
	})
}

func (d delegate) NotifyUpdate(node *memberlist.Node) { d.NotifyMsg(node.Meta) }
func (d delegate) NotifyMsg(data []byte)              { d.onPeer(data, d.roster.update) }

func (delegate) GetBroadcasts(int, int) [][]byte { return nil }
func (delegate) LocalState(bool) []byte          { return nil }
func (delegate) MergeRemoteState([]byte, bool)   {}
