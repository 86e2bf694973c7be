// Package api owns the HTTP routes that clients and nodes call, their messages,
// and the calling side of those that move blocks and shuffle files.
package api

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// LeaderPrefix starts the routes that only the leader answers. Any peer
// forwards them.
const LeaderPrefix = "/v1/leader/"

// MaxMessage bounds a request or reply. It is room for some millions of files.
const MaxMessage = 1 << 30

// Route is a path that takes one Request and gives one Reply. Every route is
// safe to repeat: one that changes state carries a request ID.
type Route[Request, Reply any] string

// Caller delivers an encoded request and returns the encoded reply.
type Caller interface {
	Exchange(ctx context.Context, path string, request []byte) ([]byte, error)
}

// Call sends request through caller.
func (r Route[Request, Reply]) Call(ctx context.Context, caller Caller, request Request) (Reply, error) {
	var reply Reply
	body, err := caller.Exchange(ctx, string(r), wire.Marshal(request))
	if err != nil {
		return reply, err
	}
	if err := wire.Unmarshal(body, &reply); err != nil {
		return reply, fmt.Errorf("decode the reply to %s: %w", r, err)
	}
	return reply, nil
}

// Handle serves the route on mux.
func (r Route[Request, Reply]) Handle(mux *http.ServeMux, answer func(context.Context, Request) (Reply, error)) {
	mux.HandleFunc("POST "+string(r), func(w http.ResponseWriter, req *http.Request) {
		var request Request
		if err := ReadRequest(req, &request); err != nil {
			WriteError(w, err)
			return
		}
		reply, err := answer(req.Context(), request)
		if err != nil {
			WriteError(w, err)
			return
		}
		_, _ = w.Write(wire.Marshal(reply)) // the caller has gone, and will ask again
	})
}

// ReadRequest decodes a request's body into target.
func ReadRequest(req *http.Request, target any) error {
	body, err := readMessage(req.Body)
	if err != nil {
		return err
	}
	if err := wire.Unmarshal(body, target); err != nil {
		return wire.Errorf(wire.Invalid, "malformed request to %s: %v", req.URL.Path, err)
	}
	return nil
}

// WriteError answers a request with err, which Peer.Stream returns at the other end.
func WriteError(w http.ResponseWriter, err error) {
	w.WriteHeader(http.StatusUnprocessableEntity)
	_, _ = w.Write(wire.Marshal(wire.Flatten(err))) // the caller has gone, and will ask again
}

// Peer is a Caller that asks one node, once. A failure of the network comes
// back as wire.Unavailable, with its cause still in the chain.
type Peer struct{ Transport http.RoundTripper }

// Exchange implements Caller.
func (p Peer) Exchange(ctx context.Context, path string, request []byte) ([]byte, error) {
	reply, err := p.Stream(ctx, path, bytes.NewReader(request))
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	return readMessage(reply)
}

// Stream posts body to path, which may hold a query, and returns the reply's body.
func (p Peer) Stream(ctx context.Context, path string, body io.Reader) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://peer"+path, body)
	if err != nil {
		return nil, err
	}
	resp, err := p.Transport.RoundTrip(req)
	if err != nil {
		return nil, unreachable{err}
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	message, err := readMessage(resp.Body)
	if err != nil {
		return nil, err
	}
	refusal := new(wire.Error)
	if wire.Unmarshal(message, refusal) != nil {
		return nil, fmt.Errorf("the node answered %s with HTTP status %d; it may run another version of mrnode", path, resp.StatusCode)
	}
	return nil, refusal
}

func readMessage(r io.Reader) ([]byte, error) {
	message, err := io.ReadAll(io.LimitReader(r, MaxMessage+1))
	if err != nil {
		return nil, unreachable{err}
	}
	if len(message) > MaxMessage {
		return nil, wire.Errorf(wire.Invalid, "a message exceeds the limit of %d bytes", MaxMessage)
	}
	return message, nil
}

type unreachable struct{ cause error }

func (u unreachable) Error() string { return u.cause.Error() }
func (u unreachable) Unwrap() []error {
	return []error{&wire.Error{Kind: wire.Unavailable, Message: u.cause.Error()}, u.cause}
}
