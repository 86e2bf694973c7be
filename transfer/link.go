package transfer

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
)

// A route is what callers must have in common to share a connection.
type route struct {
	peer     Peer
	protocol Protocol
	lane     Lane
}

// linger is how long an unused connection stays open. Every pair of nodes may
// exchange bulk data or gossip, and keep-alives among them all would add up.
func (r route) linger() time.Duration {
	if r.lane == Bulk || r.protocol == Gossip {
		return 5 * time.Second
	}
	return time.Minute
}

// A link is an outgoing connection, from the start of its dial.
type link struct {
	abort  context.CancelCauseFunc
	dialed chan struct{} // closed once conn and http, or err, are set
	conn   *quic.Conn
	http   *http3.ClientConn
	err    error

	// Guarded by Endpoint.mu.
	users int
	idle  *time.Timer
}

func (l *link) broken() bool {
	select {
	case <-l.dialed:
		return l.err != nil || l.conn.Context().Err() != nil
	default:
		return false
	}
}

// acquire returns the route's connection, dialing if there is none, and keeps
// it open until release is called.
func (e *Endpoint) acquire(ctx context.Context, r route) (_ *link, release func(), err error) {
	e.mu.Lock()
	if e.ctx.Err() != nil {
		e.mu.Unlock()
		return nil, nil, unreachable(r.peer.Addr, net.ErrClosed)
	}
	l := e.links[r]
	if l == nil || l.broken() {
		l = e.startLink(r)
		e.links[r] = l
	}
	l.users++
	e.mu.Unlock()

	release = sync.OnceFunc(func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if l.users--; l.users == 0 {
			l.idle.Reset(r.linger())
		}
	})
	select {
	case <-l.dialed:
		err = l.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		release()
		return nil, nil, unreachable(r.peer.Addr, err)
	}
	return l, release, nil
}

// startLink dials in the background, so that one caller giving up does not fail
// the others.
func (e *Endpoint) startLink(r route) *link {
	ctx, abort := context.WithCancelCause(e.ctx)
	l := &link{abort: abort, dialed: make(chan struct{})}
	l.idle = time.AfterFunc(r.linger(), func() { e.retire(r, l) })
	e.workers.Go(func() {
		defer close(l.dialed)
		defer abort(nil)
		l.conn, l.err = e.connect(ctx, r.peer, r.protocol)
		if l.err == nil && r.protocol == web {
			l.http = (&http3.Transport{DisableCompression: true, Logger: e.log}).NewClientConn(l.conn)
		}
	})
	return l
}

// retire closes a link unless it is in use again.
func (e *Endpoint) retire(r route, l *link) {
	e.mu.Lock()
	idle := l.users == 0
	if idle && e.links[r] == l {
		delete(e.links, r)
	}
	e.mu.Unlock()
	if <-l.dialed; idle && l.err == nil {
		hangUp(l.conn, unused)
	}
}

func (e *Endpoint) abortDials(node string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for r, l := range e.links {
		if r.peer.Node == node {
			l.abort(errors.New(disconnected))
			delete(e.links, r)
		}
	}
}
