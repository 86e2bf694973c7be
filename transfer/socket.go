package transfer

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"sync"

	"github.com/quic-go/quic-go"

	"github.com/mrmesh/mrnode/internal/base/fault"
)

// quic-go has no other switch for a warning that it prints through the global
// logger. Small socket buffers cost little speed.
var silenceBufferWarning = sync.OnceFunc(func() {
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true")
})

func openSocket(local *net.UDPAddr) (*quic.Transport, error) {
	silenceBufferWarning()
	conn, err := net.ListenUDP("udp", local)
	if err != nil {
		return nil, err
	}
	return &quic.Transport{Conn: withOffload(udpSocket{conn})}, nil
}

func closeSocket(socket *quic.Transport) error {
	return errors.Join(socket.Close(), socket.Conn.Close())
}

// socketFor returns the socket from which to reach an address. A client opens
// its sockets on demand, so that talking to this machine exposes no port.
func (e *Endpoint) socketFor(to netip.Addr) (*quic.Transport, error) {
	if e.socket != nil {
		return e.socket, nil
	}
	var local netip.Addr
	switch {
	case to.IsLoopback() && to.Is4():
		local = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	case to.IsLoopback():
		local = netip.IPv6Loopback()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ctx.Err() != nil {
		return nil, net.ErrClosed
	}
	if e.clientSockets[local] == nil {
		socket, err := openSocket(&net.UDPAddr{IP: local.AsSlice()})
		if err != nil {
			return nil, err
		}
		e.clientSockets[local] = socket
	}
	return e.clientSockets[local], nil
}

// udpSocket drops the packets that a chaos test wants lost.
type udpSocket struct{ *net.UDPConn }

func (c udpSocket) WriteTo(data []byte, to net.Addr) (int, error) {
	if fault.DropPacket(to) {
		return len(data), nil
	}
	return c.UDPConn.WriteTo(data, to)
}

func (c udpSocket) WriteMsgUDP(data, oob []byte, to *net.UDPAddr) (int, int, error) {
	if fault.DropPacket(to) {
		return len(data), len(oob), nil
	}
	return c.UDPConn.WriteMsgUDP(data, oob, to)
}
