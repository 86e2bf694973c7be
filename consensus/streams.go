package consensus

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/hashicorp/raft"

	"github.com/mrmesh/mrnode/transfer"
)

// addressPatience is how long a dial waits before the caller may look the
// address up again. The endpoint goes on dialing meanwhile.
const addressPatience = 500 * time.Millisecond

// streams is Raft's StreamLayer on an endpoint. Raft's addresses are node IDs,
// so a node that moves needs no change to the log.
type streams struct {
	config Config
	ctx    context.Context // done once closed
	cancel context.CancelFunc
}

func newStreams(config Config) *streams {
	ctx, cancel := context.WithCancel(context.Background())
	return &streams{config, ctx, cancel}
}

func (s *streams) Dial(target raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	addr, ok := s.config.Resolve(string(target))
	if !ok {
		return nil, fmt.Errorf("the address of node %s is not known", target)
	}
	ctx, cancel := context.WithTimeout(s.ctx, addressPatience)
	defer cancel()
	stream, err := s.config.Endpoint.Dial(ctx, transfer.Peer{Node: string(target), Addr: addr}, transfer.Raft)
	if err != nil {
		return nil, err
	}
	return s.own(stream), nil
}

func (s *streams) Accept() (net.Conn, error) {
	select {
	case stream := <-s.config.Endpoint.Streams(transfer.Raft):
		return s.own(stream), nil
	case <-s.ctx.Done():
		return nil, net.ErrClosed
	}
}

// Close ends every stream, since Raft's shutdown waits for calls in flight. The
// endpoint stays open.
func (s *streams) Close() error {
	s.cancel()
	return nil
}

func (s *streams) own(stream net.Conn) net.Conn {
	return ownedStream{stream, context.AfterFunc(s.ctx, func() { _ = stream.Close() })}
}

type ownedStream struct {
	net.Conn
	disown func() bool
}

func (o ownedStream) Close() error {
	o.disown()
	return o.Conn.Close()
}

func (s *streams) Addr() net.Addr { return nodeAddr(s.config.ID) }

type nodeAddr string

func (nodeAddr) Network() string  { return "mrnode" }
func (a nodeAddr) String() string { return string(a) }
