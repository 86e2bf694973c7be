package transfer

import (
	"encoding/binary"
	"net"
	"syscall"

	"golang.org/x/net/ipv4"
	"golang.org/x/sys/unix"

	"github.com/mrmesh/mrnode/internal/base/fault"
)

// trainSocket reads a sender's consecutive packets as one train (UDP_GRO) and parts
// them for quic-go, which sends them that way but cannot receive them so. The
// kernel's work for each packet is otherwise the largest cost of a transfer.
type trainSocket struct {
	udpSocket
	raw syscall.RawConn

	// Only the reader uses these.
	incoming   message
	train      [64 << 10]byte
	control    [128]byte
	from       *net.UDPAddr
	rest       []byte // of train
	packetSize int
}

func withOffload(socket udpSocket) net.PacketConn {
	raw, err := socket.SyscallConn()
	if err != nil {
		return socket
	}
	// A kernel that refuses delivers trains of one packet.
	_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_UDP, unix.UDP_GRO, 1) })
	return &trainSocket{udpSocket: socket, raw: raw}
}

// ReadBatch is the only way in which quic-go reads a socket that has it.
func (s *trainSocket) ReadBatch(packets []ipv4.Message, _ int) (n int, err error) {
	for len(s.rest) == 0 {
		if err := s.readTrain(); err != nil {
			return 0, err
		}
	}
	for ; n < len(packets) && len(s.rest) > 0; n++ {
		packet, size := &packets[n], min(s.packetSize, len(s.rest))
		packet.N, packet.NN = copy(packet.Buffers[0], s.rest[:size]), copy(packet.OOB, s.control[:s.incoming.header.Controllen])
		packet.Addr, s.rest = s.from, s.rest[size:]
	}
	return n, nil
}

func (s *trainSocket) readTrain() error {
	m := &s.incoming
	m.prepare(unix.SYS_RECVMSG, s.train[:], s.control[:])
	if err := s.raw.Read(m.try); err != nil {
		return err
	}
	if err := m.failure("recvmsg"); err != nil {
		return err
	}
	s.from, s.rest, s.packetSize = m.peer(), s.train[:m.size], int(m.size)
	for control := s.control[:m.header.Controllen]; len(control) > 0; {
		header, body, rest, err := unix.ParseOneSocketControlMessage(control)
		if err == nil && header.Level == unix.IPPROTO_UDP && header.Type == unix.UDP_GRO {
			s.packetSize = int(binary.NativeEndian.Uint32(body))
		}
		control = rest
	}
	return nil
}

// WriteMsgUDP is the only way in which quic-go writes to a socket that has it.
func (s *trainSocket) WriteMsgUDP(data, control []byte, to *net.UDPAddr) (int, int, error) {
	if to.Zone != "" {
		return s.udpSocket.WriteMsgUDP(data, control, to)
	}
	if fault.DropPacket(to) {
		return len(data), len(control), nil
	}
	var m message
	m.prepare(unix.SYS_SENDMSG, data, control)
	m.setPeer(to)
	if err := s.raw.Write(m.try); err != nil {
		return 0, 0, err
	}
	if err := m.failure("sendmsg"); err != nil {
		return 0, 0, err
	}
	return len(data), len(control), nil
}
