package transfer

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/quic-go/quic-go"
)

// Lane selects one of a peer's HTTP connections.
type Lane int

// Each lane is a connection of its own, so small requests never queue behind
// large ones.
const (
	Control Lane = iota
	Bulk
)

// Serve starts answering requests with handler and returns at once. Call it
// once, and only on a node.
func (e *Endpoint) Serve(handler http.Handler) {
	e.server.Handler = handler
	close(e.serving)
}

func (e *Endpoint) serveHTTP(conn *quic.Conn) {
	select {
	case <-e.serving:
	case <-conn.Context().Done():
		return
	}
	if err := e.server.ServeQUICConn(conn); err != nil {
		e.log.Debug("a connection ended", "peer", conn.RemoteAddr(), "error", err)
	}
}

// Transport returns a RoundTripper that sends every request to peer, whatever
// host its URL names. It costs nothing to make: connections belong to the
// endpoint. It never sends a request twice.
func (e *Endpoint) Transport(peer Peer, lane Lane) http.RoundTripper {
	return roundTripper{e, route{peer, web, lane}}
}

type roundTripper struct {
	endpoint *Endpoint
	route    route
}

func (t roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.send(req)
	if err != nil && req.Body != nil {
		_ = req.Body.Close() // RoundTrip must, and err says more
	}
	return resp, err
}

func (t roundTripper) send(req *http.Request) (*http.Response, error) {
	link, release, err := t.endpoint.acquire(req.Context(), t.route)
	if err != nil {
		return nil, err
	}
	resp, err := link.http.RoundTrip(req)
	if err != nil {
		release()
		if errors.Is(err, net.ErrClosed) {
			// Streams fail just before their connection is marked dead. Wait for
			// that, so that a retry gets a new one.
			select {
			case <-link.conn.Context().Done():
			case <-req.Context().Done():
			}
		}
		return nil, fmt.Errorf("request to %s: %w", t.route.peer.Addr, err)
	}
	resp.Body = heldBody{resp.Body, release}
	return resp, nil
}

// heldBody keeps its connection open until it is closed.
type heldBody struct {
	io.ReadCloser
	release func()
}

func (b heldBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
