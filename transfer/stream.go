package transfer

import (
	"context"
	"net"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
)

// Protocol is the ALPN name of what a connection carries.
type Protocol string

// The protocols that run on raw streams, between nodes only.
const (
	Raft   Protocol = "mrnode-raft/1"
	Gossip Protocol = "mrnode-gossip/1"
)

const web Protocol = http3.NextProtoH3

// Stream is a QUIC stream that serves as a net.Conn.
type Stream struct {
	*quic.Stream
	conn    *quic.Conn
	release func()
}

// Dial opens a stream to peer, which sees it only after the first write.
func (e *Endpoint) Dial(ctx context.Context, peer Peer, protocol Protocol) (*Stream, error) {
	link, release, err := e.acquire(ctx, route{peer: peer, protocol: protocol})
	if err != nil {
		return nil, err
	}
	stream, err := link.conn.OpenStreamSync(ctx)
	if err != nil {
		release()
		return nil, unreachable(peer.Addr, err)
	}
	return &Stream{stream, link.conn, release}, nil
}

// Streams delivers the streams that other nodes open for a protocol.
func (e *Endpoint) Streams(protocol Protocol) <-chan *Stream { return e.streams[protocol] }

func (e *Endpoint) acceptStreams(conn *quic.Conn, protocol Protocol) {
	for {
		stream, err := conn.AcceptStream(e.ctx)
		if err != nil {
			return
		}
		select {
		case e.streams[protocol] <- &Stream{stream, conn, func() {}}:
		case <-conn.Context().Done():
			return
		}
	}
}

// Peer returns the identity of the other end.
func (s *Stream) Peer() Identity { return holderOf(s.conn.ConnectionState().TLS).Identity }

// LocalAddr implements net.Conn.
func (s *Stream) LocalAddr() net.Addr { return s.conn.LocalAddr() }

// RemoteAddr implements net.Conn.
func (s *Stream) RemoteAddr() net.Addr { return s.conn.RemoteAddr() }

// Close ends both directions and wakes blocked calls. What has been written is
// still delivered.
func (s *Stream) Close() error {
	defer s.release()
	s.CancelRead(0)
	_ = s.SetWriteDeadline(time.Now()) // always nil
	return s.Stream.Close()
}
