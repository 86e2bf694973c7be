package transfer

import (
	"math/rand/v2"
	"net"
	"slices"
	"testing"
	"time"

	"golang.org/x/net/ipv4"
	"golang.org/x/sys/unix"
)

func TestTrainsArePartedIntoTheirPackets(t *testing.T) {
	listen := func() *net.UDPConn {
		conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		noError(t, err)
		t.Cleanup(func() { noError(t, conn.Close()) })
		return conn
	}
	receiver, senders := withOffload(udpSocket{listen()}).(*trainSocket), []*net.UDPConn{listen(), listen()}
	noError(t, receiver.SetReadDeadline(time.Now().Add(time.Minute)))
	type packet struct{ data, from string }
	noise := rand.NewChaCha8([32]byte{})
	random := rand.New(noise)
	for round := range 100 {
		var sent, got []packet
		for range 1 + random.IntN(8) {
			sender, size := senders[random.IntN(len(senders))], 1+random.IntN(MaxPacket)
			train := make([]byte, 1+random.IntN(10*size))
			_, _ = noise.Read(train) // always nil
			raw, err := sender.SyscallConn()
			noError(t, err)
			noError(t, raw.Control(func(fd uintptr) { err = unix.SetsockoptInt(int(fd), unix.IPPROTO_UDP, unix.UDP_SEGMENT, size) }))
			noError(t, err)
			_, err = sender.WriteTo(train, receiver.LocalAddr())
			noError(t, err)
			for data := range slices.Chunk(train, size) {
				sent = append(sent, packet{string(data), sender.LocalAddr().String()})
			}
		}
		for len(got) < len(sent) {
			batch := make([]ipv4.Message, 1+random.IntN(8))
			for i := range batch {
				batch[i].Buffers = [][]byte{make([]byte, MaxPacket)}
			}
			n, err := receiver.ReadBatch(batch, 0)
			noError(t, err)
			for _, message := range batch[:n] {
				got = append(got, packet{string(message.Buffers[0][:message.N]), message.Addr.String()})
			}
		}
		if !slices.Equal(got, sent) {
			t.Fatalf("round %d: the %d packets that came are not the %d that were sent", round, len(got), len(sent))
		}
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
