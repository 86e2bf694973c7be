package transfer

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/netip"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/quic-go/quic-go"
	"golang.org/x/sync/errgroup"
)

func TestAddressInUse(t *testing.T) {
	addr := listen(t, "a").Addr()
	_, err := Listen(Config{Addr: addr, Token: testToken, Identity: Identity{"mesh", "b"}})
	if !errors.Is(err, syscall.EADDRINUSE) || !strings.Contains(err.Error(), addr) {
		t.Errorf("got %v", err)
	}
}

func TestClientReachesHostNamesFromLoopback(t *testing.T) {
	_, port, _ := net.SplitHostPort(listen(t, "a").Addr())
	c := client(t, testToken)
	must(0, echo(c, Peer{Addr: "localhost:" + port}, Control))
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, socket := range c.clientSockets {
		if local := socket.Conn.LocalAddr().(*net.UDPAddr); !local.IP.IsLoopback() {
			t.Errorf("the client is bound to %v", local)
		}
	}
}

func TestIPv6(t *testing.T) {
	probe, err := net.ListenPacket("udp", "[::1]:0")
	if err != nil {
		t.Skip("this machine has no IPv6 loopback")
	}
	defer probe.Close()
	must(0, echo(client(t, testToken), peerOf(listenAs(t, "[::1]:0", testToken, Identity{"mesh", "a"})), Control))
}

func TestManyRequestsShareOneConnectionPerLane(t *testing.T) {
	node, c := listen(t, "a"), client(t, testToken)
	var requests errgroup.Group
	for i := range 500 {
		requests.Go(func() error {
			_, err := post(t.Context(), c.Transport(peerOf(node), Lane(i%2)), "/hang", nil)
			return err
		})
	}
	must(0, requests.Wait())
	if n := connections(node); n != 2 {
		t.Errorf("got %d connections", n)
	}
}

func TestStalledReadersBlockNoOne(t *testing.T) {
	node, c := listen(t, "a"), client(t, testToken)
	for range 8 {
		must(io.CopyN(io.Discard, open(t, c.Transport(peerOf(node), Bulk), "/flood"), 64<<10))
	}
	must(io.CopyN(io.Discard, open(t, c.Transport(peerOf(node), Bulk), "/flood"), 4<<20))
}

func TestBodiesOfKnownLengthArriveWhole(t *testing.T) {
	via := client(t, testToken).Transport(peerOf(listen(t, "a")), Control)
	for _, size := range []int{0, shortBody, shortBody + 1, 3 << 20} {
		sent := bytes.Repeat([]byte("odd"), size)[:size]
		reply := must(post(t.Context(), via, "/", bytes.NewReader(sent)))
		if got := must(io.ReadAll(reply)); !bytes.Equal(got, sent) {
			t.Errorf("%d bytes came back as %d", size, len(got))
		}
		must(0, reply.Close())
	}
}

func TestFailedUploadIsNotACleanEnd(t *testing.T) {
	node, c := listen(t, "a"), client(t, testToken)
	source, feed := io.Pipe()
	go func() {
		_, _ = feed.Write(make([]byte, 100<<10))
		feed.CloseWithError(errors.New("the disk failed"))
	}()
	if _, err := post(t.Context(), c.Transport(peerOf(node), Bulk), "/drain", source); err == nil {
		t.Error("the handler took half a body for a whole one")
	}
}

func TestRestartMidStream(t *testing.T) {
	node, c := listen(t, "a"), client(t, testToken)
	body := open(t, c.Transport(peerOf(node), Bulk), "/hang")
	kill(node)
	listenAs(t, node.Addr(), testToken, Identity{"mesh", "a"})
	_ = echo(c, peerOf(node), Bulk) // draws the reset, unless another packet has already
	must(0, echo(c, peerOf(node), Bulk))
	if _, err := io.ReadAll(body); !errors.As(err, new(*quic.StatelessResetError)) {
		t.Errorf("the cut stream: got %v", err)
	}
}

func TestKilledPeerFailsRequests(t *testing.T) {
	t.Parallel()
	node, c := listen(t, "a"), client(t, testToken)
	body := open(t, c.Transport(peerOf(node), Control), "/hang")
	kill(node)
	if _, err := io.ReadAll(body); !errors.As(err, new(*quic.IdleTimeoutError)) {
		t.Errorf("got %v", err)
	}
}

func TestDialGivesUp(t *testing.T) {
	t.Parallel()
	addr := silentAddr(t)
	if err := echo(client(t, testToken), Peer{Addr: addr}, Control); !errors.Is(err, errNoAnswer) || !strings.Contains(err.Error(), addr) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyIdleBulkConnectionsClose(t *testing.T) {
	t.Parallel()
	idle, busy, c := listen(t, "a"), listen(t, "b"), client(t, testToken)
	open(t, c.Transport(peerOf(busy), Bulk), "/hang")
	must(0, echo(c, peerOf(idle), Control))
	must(0, echo(c, peerOf(idle), Bulk))
	eventually(t, "the idle connection closes", func() bool { return connections(idle) == 1 })
	if connections(busy) != 1 {
		t.Error("a connection in use was closed")
	}
	must(0, echo(c, peerOf(idle), Bulk))
}

func TestDisconnectCutsBothDirectionsOfOneNode(t *testing.T) {
	a, b, c := listen(t, "a"), listen(t, "b"), listen(t, "c")
	out, in := open(t, a.Transport(peerOf(b), Bulk), "/hang"), open(t, b.Transport(peerOf(a), Control), "/hang")
	must(0, echo(a, peerOf(c), Control))
	a.Disconnect("b")
	for _, body := range []io.Reader{out, in} {
		if _, err := io.ReadAll(body); err == nil || !strings.Contains(err.Error(), disconnected) {
			t.Errorf("got %v", err)
		}
	}
	eventually(t, "one connection is left", func() bool { return connections(a) == 1 })
	must(0, echo(a, peerOf(b), Bulk))
}

func TestCloseTellsPeers(t *testing.T) {
	node, c := listen(t, "a"), client(t, testToken)
	body := open(t, c.Transport(peerOf(node), Control), "/hang")
	must(0, node.Close())
	if _, err := io.ReadAll(body); err == nil || !strings.Contains(err.Error(), stopping) {
		t.Errorf("got %v", err)
	}
	must(0, c.Close())
	if err := echo(c, peerOf(node), Control); !errors.Is(err, net.ErrClosed) {
		t.Errorf("after Close: got %v", err)
	}
}

func TestStreamsCarryBytesAndIdentity(t *testing.T) {
	a, b := listen(t, "a"), listen(t, "b")
	out := must(a.Dial(t.Context(), peerOf(b), Raft))
	must(out.Write([]byte("vote")))
	must(0, out.Close())
	in := <-b.Streams(Raft)
	if got := must(io.ReadAll(in)); string(got) != "vote" || in.Peer().Node != "a" {
		t.Errorf("got %q from %v", got, in.Peer())
	}
}

func TestPacketsShareThePort(t *testing.T) {
	a, b := listen(t, "a"), listen(t, "b")
	data := bytes.Repeat([]byte{0xff}, MaxPacket)
	eventually(t, "a packet arrives", func() bool {
		must(0, a.SendPacket(data, netip.MustParseAddrPort(b.Addr())))
		select {
		case got := <-b.Packets():
			return bytes.Equal(got.Data, data) && got.From.String() == a.Addr()
		case <-time.After(50 * time.Millisecond):
			return false
		}
	})
}

func BenchmarkFirstRequest(b *testing.B) {
	node := listen(b, "a")
	for b.Loop() {
		c := must(NewClient(testToken))
		must(0, echo(c, peerOf(node), Control))
		must(0, c.Close())
	}
}

func BenchmarkDownload(b *testing.B) {
	body := open(b, client(b, testToken).Transport(peerOf(listen(b, "a")), Bulk), "/flood")
	block := make([]byte, 1<<20)
	b.SetBytes(int64(len(block)))
	for b.Loop() {
		must(io.ReadFull(body, block))
	}
}

func BenchmarkUpload(b *testing.B) {
	via := client(b, testToken).Transport(peerOf(listen(b, "a")), Bulk)
	block := make([]byte, 16<<20)
	b.SetBytes(int64(len(block)))
	for b.Loop() {
		must(0, must(post(b.Context(), via, "/drain", bytes.NewReader(block))).Close())
	}
}
