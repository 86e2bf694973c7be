// Package transfer owns a node's one UDP port and who may use it. HTTP/3, raw
// streams and gossip packets share the socket, and every connection is mutual
// TLS 1.3 under an authority that derives from the mesh's token.
package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
)

var quicConfig = &quic.Config{
	// A dead peer is noticed three to four seconds after its last packet.
	KeepAlivePeriod:    time.Second,
	MaxIdleTimeout:     3 * time.Second,
	MaxIncomingStreams: 4096,
	// Unread streams hold their part of this window, so it has room for many.
	InitialConnectionReceiveWindow: 64 << 20,
	MaxConnectionReceiveWindow:     64 << 20,
}

// Config describes a node's endpoint.
type Config struct {
	Addr     string // HOST:PORT; port 0 picks a free one
	Token    Token
	Identity Identity
	// ResetKey is a secret that is the same at every start. With it, peers
	// learn from their next request that a connection died in a restart.
	ResetKey [32]byte
	Logger   *slog.Logger
}

// Peer names the other end of a connection.
type Peer struct {
	Node string // the ID that its certificate must carry; empty for whoever answers
	Addr string // HOST:PORT
}

// Endpoint is one end of any number of connections: a node's port, or a client
// that only dials. It is safe for concurrent use.
type Endpoint struct {
	trust   *trust
	log     *slog.Logger
	ctx     context.Context // done once closed
	cancel  context.CancelFunc
	workers sync.WaitGroup

	// Only a node has these.
	socket  *quic.Transport
	server  *http3.Server
	serving chan struct{} // closed once server has its handler
	streams map[Protocol]chan *Stream
	packets chan Packet

	mu            sync.Mutex
	clientSockets map[netip.Addr]*quic.Transport
	links         map[route]*link
	conns         map[*quic.Conn]holder // both directions
}

func newEndpoint(token Token, id Identity, log *slog.Logger) (*Endpoint, error) {
	trust, err := newTrust(token, id)
	if err != nil {
		return nil, err
	}
	e := &Endpoint{
		trust:         trust,
		log:           cmp.Or(log, slog.New(slog.DiscardHandler)),
		clientSockets: map[netip.Addr]*quic.Transport{},
		links:         map[route]*link{},
		conns:         map[*quic.Conn]holder{},
	}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	return e, nil
}

// NewClient returns an endpoint that can only make HTTP requests. It belongs to
// the first mesh that it reaches and refuses any other.
func NewClient(token Token) (*Endpoint, error) { return newEndpoint(token, Identity{}, nil) }

// Listen opens a node's port. Requests wait until Serve is called.
func Listen(config Config) (*Endpoint, error) {
	if config.Identity.Mesh == "" || config.Identity.Node == "" {
		return nil, errors.New("a node needs a mesh ID and a node ID")
	}
	e, err := newEndpoint(config.Token, config.Identity, config.Logger)
	if err != nil {
		return nil, err
	}
	if err := e.listen(config); err != nil {
		_ = e.Close()
		if errors.Is(err, syscall.EADDRINUSE) {
			err = syscall.EADDRINUSE
		}
		return nil, fmt.Errorf("cannot listen on UDP %s: %w", config.Addr, err)
	}
	return e, nil
}

func (e *Endpoint) listen(config Config) error {
	local, err := net.ResolveUDPAddr("udp", config.Addr)
	if err != nil {
		return err
	}
	if e.socket, err = openSocket(local); err != nil {
		return err
	}
	if config.ResetKey != [32]byte{} { // anyone could forge resets under a known key
		e.socket.StatelessResetKey = (*quic.StatelessResetKey)(&config.ResetKey)
	}
	listener, err := e.socket.Listen(e.trust.listening(), quicConfig)
	if err != nil {
		return err
	}
	e.server = &http3.Server{Logger: e.log}
	e.serving = make(chan struct{})
	e.streams = map[Protocol]chan *Stream{Raft: make(chan *Stream), Gossip: make(chan *Stream)}
	e.packets = make(chan Packet, packetQueue)
	e.workers.Go(func() { e.accept(listener) })
	e.workers.Go(e.readPackets)
	return nil
}

func (e *Endpoint) accept(listener *quic.Listener) {
	for {
		conn, err := listener.Accept(e.ctx)
		if err != nil {
			if e.ctx.Err() == nil {
				e.log.Error("the port no longer accepts connections", "error", err)
			}
			return
		}
		if !e.track(conn) {
			continue
		}
		if protocol := Protocol(conn.ConnectionState().TLS.NegotiatedProtocol); protocol == web {
			go e.serveHTTP(conn)
		} else {
			go e.acceptStreams(conn, protocol)
		}
	}
}

// Addr returns the address that a node listens on, or "" for a client.
func (e *Endpoint) Addr() string {
	if e.socket == nil {
		return ""
	}
	return e.socket.Conn.LocalAddr().String()
}

// Instance returns a random name that tells this endpoint from those that the
// same node had before a restart.
func (e *Endpoint) Instance() string { return e.trust.self.instance }

// track remembers conn until it ends. If the endpoint is closed, it closes conn
// and returns false.
func (e *Endpoint) track(conn *quic.Conn) bool {
	peer := holderOf(conn.ConnectionState().TLS)
	e.mu.Lock()
	open := e.ctx.Err() == nil
	if open {
		e.conns[conn] = peer
	}
	e.mu.Unlock()
	if !open {
		hangUp(conn, stopping)
		return false
	}
	context.AfterFunc(conn.Context(), func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.conns, conn)
	})
	return true
}

// Reasons for closing a connection, which both ends see in their errors.
const (
	stopping     = "the peer is stopping"
	disconnected = "the node is taken for dead"
	unused       = "the connection is not needed"
)

func hangUp(conn *quic.Conn, reason string) {
	_ = conn.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), reason) // always nil
}

func (e *Endpoint) hangUpOn(match func(holder) bool, reason string) {
	var closing sync.WaitGroup
	e.mu.Lock()
	for conn, peer := range e.conns {
		if match(peer) {
			closing.Go(func() { hangUp(conn, reason) })
		}
	}
	e.mu.Unlock()
	closing.Wait()
}

// Disconnect closes every connection to and from a node, failing the requests
// in flight. Later requests dial again.
func (e *Endpoint) Disconnect(node string) {
	if node == "" {
		return // that would match every client
	}
	e.abortDials(node)
	e.hangUpOn(func(peer holder) bool { return peer.Node == node }, disconnected)
}

// DisconnectInstance closes the connections of the endpoint with that Instance,
// and spares those that its node has made since a restart.
func (e *Endpoint) DisconnectInstance(instance string) {
	e.hangUpOn(func(peer holder) bool { return peer.instance == instance }, disconnected)
}

// Close tells every peer and frees the port. It cancels the contexts of running
// handlers but does not wait for them.
func (e *Endpoint) Close() error {
	e.mu.Lock()
	closed := e.ctx.Err() != nil
	e.cancel()
	e.mu.Unlock()
	if closed {
		return nil
	}
	e.hangUpOn(func(holder) bool { return true }, stopping)
	e.workers.Wait()
	var err error
	if e.socket != nil {
		err = closeSocket(e.socket)
	}
	for _, socket := range e.clientSockets {
		err = errors.Join(err, closeSocket(socket))
	}
	return err
}
