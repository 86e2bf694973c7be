package transfer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/quic-go/quic-go"
)

const dialTimeout = 2 * time.Second

var errNoAnswer = errors.New("no answer")

// connect makes a new connection. A host name may stand for addresses of which
// only one works, so it tries them all at once.
func (e *Endpoint) connect(ctx context.Context, peer Peer, protocol Protocol) (*quic.Conn, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, dialTimeout, errNoAnswer)
	defer cancel()
	addrs, err := resolve(ctx, peer.Addr)
	if err != nil {
		return nil, err
	}
	type outcome struct {
		conn *quic.Conn
		err  error
	}
	outcomes, decided := make(chan outcome), make(chan struct{})
	defer close(decided)
	for _, addr := range addrs {
		go func() {
			conn, err := e.handshake(ctx, addr, peer.Node, protocol)
			select {
			case outcomes <- outcome{conn, err}:
			case <-decided:
				if err == nil {
					hangUp(conn, unused)
				}
			}
		}()
	}
	for range addrs {
		got := <-outcomes
		if got.err == nil {
			return got.conn, nil
		}
		if refused, is := errors.AsType[refusal](got.err); is {
			return nil, refused // without the TLS alert around it
		}
		err = got.err
	}
	return nil, err
}

func (e *Endpoint) handshake(ctx context.Context, addr netip.AddrPort, node string, protocol Protocol) (*quic.Conn, error) {
	socket, err := e.socketFor(addr.Addr())
	if err != nil {
		return nil, err
	}
	conn, err := socket.Dial(ctx, net.UDPAddrFromAddrPort(addr), e.trust.dialing(node, protocol), quicConfig)
	if err != nil {
		return nil, err
	}
	if err := e.trust.stick(holderOf(conn.ConnectionState().TLS)); err != nil {
		hangUp(conn, unused)
		return nil, err
	}
	if !e.track(conn) {
		return nil, net.ErrClosed
	}
	return conn, nil
}

// resolve returns at least one address. An unspecified host means this machine.
func resolve(ctx context.Context, addr string) ([]netip.AddrPort, error) {
	host, service, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, errors.New("an address has the form HOST:PORT")
	}
	port, err := net.DefaultResolver.LookupPort(ctx, "udp", service)
	if err != nil {
		return nil, err
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	addrs := make([]netip.AddrPort, len(ips))
	for i, ip := range ips {
		addrs[i] = netip.AddrPortFrom(ip.Unmap(), uint16(port))
	}
	return addrs, nil
}

func unreachable(addr string, cause error) error { return fmt.Errorf("connect to %s: %w", addr, cause) }

func (e *Endpoint) identify(ctx context.Context, addr string) (holder, error) {
	conn, err := e.connect(ctx, Peer{Addr: addr}, web)
	if err != nil {
		return holder{}, unreachable(addr, err)
	}
	defer hangUp(conn, unused)
	return holderOf(conn.ConnectionState().TLS), nil
}

// Probe returns the identity that the node at addr proves in a handshake,
// whichever mesh it is in.
func Probe(ctx context.Context, token Token, addr string) (Identity, error) {
	e, err := NewClient(token)
	if err != nil {
		return Identity{}, err
	}
	defer e.Close()
	e.trust.probing = true
	peer, err := e.identify(ctx, addr)
	return peer.Identity, err
}

// HasTwin reports whether another endpoint answers at addr with this node's
// identity, as one does that runs on a copy of its data directory.
func (e *Endpoint) HasTwin(ctx context.Context, addr string) bool {
	peer, err := e.identify(ctx, addr)
	return err == nil && peer.Identity == e.trust.self.Identity && peer.instance != e.Instance()
}

// Incompatible reports whether err says that the peer has another token or
// protocol version, which no retry will change.
func Incompatible(err error) bool {
	return errors.Is(err, ErrRefused) || errors.Is(err, ErrOtherProtocol)
}
