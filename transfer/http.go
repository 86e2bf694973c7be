package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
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
	e.server.Handler = asPosted(handler)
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
	resp, err := exchange(link.http, req)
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

// methodStream stands on the wire for a POST whose body exchange writes itself.
// For a POST that it is given without a body, http3 announces a length of zero.
const methodStream = "STREAM"

const shortBody = 64 << 10

type bodyBuffer = [256 << 10]byte

var bodyBuffers = sync.Pool{New: func() any { return new(bodyBuffer) }}

// exchange is conn.RoundTrip, but that it writes a body that may be long in
// large pieces. http3 writes 8 KiB at a time and waits for each to be sent,
// which costs far more CPU than the bytes do.
func exchange(conn *http3.ClientConn, req *http.Request) (*http.Response, error) {
	short := req.Body == nil || req.Body == http.NoBody || req.ContentLength > 0 && req.ContentLength <= shortBody
	if req.Method != http.MethodPost || short {
		return conn.RoundTrip(req)
	}
	ctx := req.Context()
	stream, err := conn.OpenRequestStream(ctx)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	abort := func() {
		stream.CancelWrite(quic.StreamErrorCode(http3.ErrCodeRequestCanceled))
		stream.CancelRead(quic.StreamErrorCode(http3.ErrCodeRequestCanceled))
	}
	unwatch := context.AfterFunc(ctx, abort)
	head := *req
	head.Method, head.Body, head.ContentLength = methodStream, nil, 0
	var resp *http.Response
	if err = stream.SendRequestHeader(&head); err == nil {
		go sendBody(stream, req.Body)
		resp, err = stream.ReadResponse()
	}
	end := func() {
		unwatch()
		abort()
	}
	if err != nil {
		end()
		return nil, cmp.Or(ctx.Err(), err)
	}
	resp.Body = heldBody{resp.Body, end}
	return resp, nil
}

// sendBody resets the stream if it fails, so that a part never passes for the whole.
func sendBody(stream *http3.RequestStream, body io.ReadCloser) {
	defer body.Close()
	buffer := bodyBuffers.Get().(*bodyBuffer)
	defer bodyBuffers.Put(buffer)
	if _, err := io.CopyBuffer(stream, body, buffer[:]); err != nil {
		stream.CancelWrite(quic.StreamErrorCode(http3.ErrCodeRequestCanceled))
	}
	_ = stream.Close() // the reply tells of any failure
}

// asPosted hides methodStream from handler.
func asPosted(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method == methodStream {
			req.Method = http.MethodPost
		}
		handler.ServeHTTP(w, req)
	})
}
