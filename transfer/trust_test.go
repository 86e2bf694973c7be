package transfer

import (
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/quic-go/quic-go"
)

func TestDialerChecksThePeer(t *testing.T) {
	node := listen(t, "a")
	for name, c := range map[string]struct {
		from *Endpoint
		node string
		want error
	}{
		"client":              {client(t, testToken), "", nil},
		"node":                {listen(t, "b"), "a", nil},
		"itself":              {node, "a", nil},
		"client, wrong token": {client(t, NewToken()), "", ErrRefused},
		"node, wrong token":   {listenAs(t, anyPort, NewToken(), Identity{"mesh", "b"}), "a", ErrRefused},
		"foreign mesh":        {listenAs(t, anyPort, testToken, Identity{"other", "b"}), "", ErrOtherMesh},
		"wrong node":          {listen(t, "b"), "c", ErrOtherNode},
	} {
		if err := echo(c.from, Peer{c.node, node.Addr()}, Control); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

// An Endpoint gives up on a stranger before showing its own certificate, so the
// listener's checks need a dialer that accepts anything.
func TestListenerChecksThePeer(t *testing.T) {
	node := listen(t, "a")
	signed := func(token Token, id Identity) []tls.Certificate {
		return []tls.Certificate{must(newTrust(token, id)).certificate}
	}
	for name, c := range map[string]struct {
		certificates []tls.Certificate
		protocol     Protocol
		admitted     bool
	}{
		"client":           {signed(testToken, Identity{}), web, true},
		"other protocol":   {[]tls.Certificate{newerClient(t).trust.certificate}, web, false},
		"no certificate":   {nil, web, false},
		"wrong token":      {signed(NewToken(), Identity{"mesh", "b"}), web, false},
		"foreign mesh":     {signed(testToken, Identity{"other", "b"}), web, false},
		"client on Raft":   {signed(testToken, Identity{}), Raft, false},
		"client on gossip": {signed(testToken, Identity{}), Gossip, false},
	} {
		socket := must(openSocket(must(net.ResolveUDPAddr("udp", anyPort))))
		config := &tls.Config{InsecureSkipVerify: true, Certificates: c.certificates, NextProtos: []string{string(c.protocol)}}
		conn, err := socket.Dial(t.Context(), node.socket.Conn.LocalAddr(), config, nil)
		if err == nil {
			_, err = conn.AcceptUniStream(t.Context()) // the first thing that an HTTP/3 server opens
		}
		refusal, refused := errors.AsType[*quic.TransportError](err)
		if c.admitted && err != nil || !c.admitted && (!refused || !refusal.Remote || !refusal.ErrorCode.IsCryptoError()) {
			t.Errorf("%s: got %v", name, err)
		}
		_ = closeSocket(socket)
	}
}

func TestClientSticksToItsFirstMesh(t *testing.T) {
	first, foreign := listen(t, "a"), listenAs(t, anyPort, testToken, Identity{"other", "b"})
	c := client(t, testToken)
	forming := listenAs(t, anyPort, testToken, Identity{FormingPrefix + "x", "f"})
	if err := echo(c, Peer{Addr: forming.Addr()}, Control); !errors.Is(err, ErrForming) {
		t.Errorf("no mesh yet: got %v", err)
	}
	must(0, echo(c, peerOf(first), Control))
	for _, node := range []*Endpoint{first, foreign, forming} {
		if id, err := Probe(t.Context(), testToken, node.Addr()); err != nil || id != node.trust.self.Identity {
			t.Errorf("a probe: got %v, %v", id, err)
		}
	}
	if err := echo(c, Peer{Addr: foreign.Addr()}, Control); !errors.Is(err, ErrOtherMesh) {
		t.Errorf("another mesh: got %v", err)
	}
	if err := echo(c, peerOf(listen(t, "c")), Control); err != nil {
		t.Errorf("the same mesh: got %v", err)
	}
}

func TestZeroTokenOpensNothing(t *testing.T) {
	if _, err := Listen(Config{Addr: anyPort, Identity: Identity{"mesh", "a"}}); err == nil {
		t.Error("a node listens without a token")
	}
}

// newerClient returns a client of a build with another protocol version. Call it
// only from a test that is not parallel.
func newerClient(t *testing.T) *Endpoint {
	defer func(current string) { protocolVersion = current }(protocolVersion)
	protocolVersion = "99"
	return client(t, testToken)
}

func TestAnotherProtocolIsRefusedByName(t *testing.T) {
	err := echo(newerClient(t), peerOf(listen(t, "a")), Control)
	want := "that node speaks protocol " + protocolVersion + ", and this mrnode speaks protocol 99"
	if !Incompatible(err) || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v", err)
	}
}
