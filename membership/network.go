package membership

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/hashicorp/memberlist"

	"github.com/mrmesh/mrnode/transfer"
)

// network is memberlist's Transport on an endpoint.
type network struct {
	endpoint   *transfer.Endpoint
	advertised *net.UDPAddr
	packets    chan *memberlist.Packet
	streams    chan net.Conn
	ctx        context.Context // done once shut down
	cancel     context.CancelFunc
}

func newNetwork(endpoint *transfer.Endpoint, addr string) (*network, error) {
	advertised, err := net.ResolveUDPAddr("udp", addr)
	if err != nil {
		return nil, fmt.Errorf("cannot advertise %s: %w", addr, err)
	}
	if advertised.IP == nil || advertised.IP.IsUnspecified() || advertised.Port == 0 {
		return nil, fmt.Errorf("cannot advertise %s: other nodes need a host and port that they can reach", addr)
	}
	n := &network{
		endpoint:   endpoint,
		advertised: advertised,
		packets:    make(chan *memberlist.Packet),
		streams:    make(chan net.Conn),
	}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	go n.forward()
	return n, nil
}

func (n *network) forward() {
	for {
		select {
		case <-n.ctx.Done():
			return
		case packet := <-n.endpoint.Packets():
			select {
			case n.packets <- &memberlist.Packet{Buf: packet.Data, From: packet.From, Timestamp: time.Now()}:
			case <-n.ctx.Done():
			}
		case stream := <-n.endpoint.Streams(transfer.Gossip):
			select {
			case n.streams <- stream:
			case <-n.ctx.Done():
				_ = stream.Close() // nothing was written
			}
		}
	}
}

func (n *network) FinalAdvertiseAddr(string, int) (net.IP, int, error) {
	return n.advertised.IP, n.advertised.Port, nil
}

func (n *network) WriteTo(data []byte, addr string) (time.Time, error) {
	to, err := netip.ParseAddrPort(addr)
	if err == nil {
		err = n.endpoint.SendPacket(data, to)
	}
	return time.Now(), err
}

func (n *network) DialTimeout(addr string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(n.ctx, timeout)
	defer cancel()
	stream, err := n.endpoint.Dial(ctx, transfer.Peer{Addr: addr}, transfer.Gossip)
	if err != nil {
		return nil, err
	}
	return stream, nil
}

func (n *network) PacketCh() <-chan *memberlist.Packet { return n.packets }
func (n *network) StreamCh() <-chan net.Conn           { return n.streams }

func (n *network) Shutdown() error {
	n.cancel()
	return nil
}
