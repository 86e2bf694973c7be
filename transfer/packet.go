package transfer

import (
	"bytes"
	"net"
	"net/netip"
)

const (
	// MaxPacket is the size of the largest packet that every network carries.
	MaxPacket = 1200

	// A first byte with its top two bits clear tells quic-go that the packet is
	// not QUIC. The rest of it is the version.
	packetMark  = 0x01
	packetQueue = 256
)

// Packet is a datagram that shares the port with QUIC. It is outside TLS:
// anyone can send one, so its user must authenticate it.
type Packet struct {
	Data []byte
	From net.Addr
}

// SendPacket sends at most MaxPacket bytes from a node's port. They may be lost.
func (e *Endpoint) SendPacket(data []byte, to netip.AddrPort) error {
	_, err := e.socket.WriteTo(append([]byte{packetMark}, data...), net.UDPAddrFromAddrPort(to))
	return err
}

// Packets delivers the packets that reach a node, and drops those that a slow
// reader leaves no room for.
func (e *Endpoint) Packets() <-chan Packet { return e.packets }

func (e *Endpoint) readPackets() {
	buffer := make([]byte, 1+MaxPacket)
	for {
		n, from, err := e.socket.ReadNonQUICPacket(e.ctx, buffer)
		if err != nil {
			return
		}
		if n < 2 || buffer[0] != packetMark {
			continue
		}
		select {
		case e.packets <- Packet{bytes.Clone(buffer[1:n]), from}:
		default:
		}
	}
}
