package transfer

import (
	"encoding/binary"
	"net"

	"golang.org/x/net/ipv4"
	"golang.org/x/sys/unix"
)

const (
	// The kernel joins up to 64 KiB of one sender's packets into a train.
	maxTrain     = 64 << 10
	trainsAtOnce = 4
	controlSize  = 128
)

// trainSocket reads a sender's consecutive packets as one (UDP_GRO) and parts them
// for quic-go, which sends them that way but cannot receive them so. The kernel's
// work for each packet is otherwise the largest cost of a transfer.
type trainSocket struct {
	udpSocket
	batches *ipv4.PacketConn
	trains  []ipv4.Message
	waiting []ipv4.Message // the trains that have not been begun

	train      *ipv4.Message
	rest       []byte // of train
	packetSize int
}

func withOffload(socket udpSocket) net.PacketConn {
	if raw, err := socket.SyscallConn(); err == nil {
		// A kernel that refuses delivers trains of one packet.
		_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_UDP, unix.UDP_GRO, 1) })
	}
	s := &trainSocket{udpSocket: socket, batches: ipv4.NewPacketConn(socket.UDPConn), trains: make([]ipv4.Message, trainsAtOnce)}
	for i := range s.trains {
		s.trains[i] = ipv4.Message{Buffers: [][]byte{make([]byte, maxTrain)}, OOB: make([]byte, controlSize)}
	}
	return s
}

// ReadBatch is the only way in which quic-go reads a socket that has it.
func (s *trainSocket) ReadBatch(packets []ipv4.Message, flags int) (n int, err error) {
	if len(s.rest) == 0 && len(s.waiting) == 0 {
		if n, err = s.batches.ReadBatch(s.trains, flags); err != nil {
			return 0, err
		}
		s.waiting = s.trains[:n]
	}
	for n = 0; n < len(packets) && (len(s.rest) > 0 || s.nextTrain()); n++ {
		packet, size := &packets[n], min(s.packetSize, len(s.rest))
		packet.N, packet.NN = copy(packet.Buffers[0], s.rest[:size]), copy(packet.OOB, s.train.OOB[:s.train.NN])
		packet.Addr, s.rest = s.train.Addr, s.rest[size:]
	}
	return n, nil
}

func (s *trainSocket) nextTrain() bool {
	if len(s.waiting) == 0 {
		return false
	}
	s.train, s.waiting = &s.waiting[0], s.waiting[1:]
	s.rest, s.packetSize = s.train.Buffers[0][:s.train.N], s.train.N
	for control := s.train.OOB[:s.train.NN]; len(control) > 0; {
		header, body, rest, err := unix.ParseOneSocketControlMessage(control)
		if err == nil && header.Level == unix.IPPROTO_UDP && header.Type == unix.UDP_GRO {
			s.packetSize = int(binary.NativeEndian.Uint32(body))
		}
		control = rest
	}
	return true
}
