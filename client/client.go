package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/pause"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/transfer"
)

const (
	// patience is how long a request is retried while the mesh cannot serve it.
	patience = 20 * time.Second
	// checkEvery is how often a peer must show life while it has a request.
	checkEvery = 500 * time.Millisecond
	// refreshEvery is how old the list of peers may be when a request starts.
	refreshEvery = time.Second
	firstPause   = 20 * time.Millisecond
	longestPause = 200 * time.Millisecond
)

// Errors to look for with [errors.Is].
var (
	// ErrNoMesh means that no peer answered.
	ErrNoMesh = api.ErrNoMesh
	// ErrNotFound means that a file, job or node does not exist.
	ErrNotFound error = wire.NotFound
	// ErrExists means that a file or an output is in the way.
	ErrExists error = wire.Exists
	// ErrInvalid means that the request itself is wrong.
	ErrInvalid error = wire.Invalid
)

// Config says how to reach a mesh.
type Config struct {
	// Peers holds the HOST:PORT of one or more nodes. One that answers is enough.
	Peers []string
	// Token is the mesh's secret; see [transfer.ParseToken].
	Token transfer.Token
}

// Client talks to a mesh through whichever peer answers. It is safe for concurrent use.
type Client struct {
	peers    *peers
	copier   api.Copier
	patience time.Duration
}

// Dial finds a peer. It fails within three seconds, with [ErrNoMesh] or
// [transfer.ErrRefused] in the error's chain.
func Dial(ctx context.Context, config Config) (*Client, error) {
	if len(config.Peers) == 0 {
		return nil, fmt.Errorf("%w: no peer was given", ErrNoMesh)
	}
	endpoint, err := transfer.NewClient(config.Token)
	if err != nil {
		return nil, err
	}
	p := newPeers(endpoint, config.Peers)
	if _, err := p.find(ctx, transfer.Peer{Addr: config.Peers[0]}, firstHeadStart); err != nil {
		return nil, errors.Join(err, endpoint.Close())
	}
	return &Client{peers: p, copier: api.Copier{Dial: p.bulk}, patience: patience}, nil
}

// Close ends the client's connections.
func (c *Client) Close() error { return c.peers.endpoint.Close() }

// Exchange sends one message of the nodes' own protocol, which may change with any
// version. It is for mrnode's tools; other programs use the methods beside it.
func (c *Client) Exchange(ctx context.Context, path string, request []byte) ([]byte, error) {
	return c.exchange(ctx, path, request, false)
}

// tireless returns a Caller that retries for as long as some peer answers.
func (c *Client) tireless() api.Caller { return tirelessCaller{c} }

type tirelessCaller struct{ client *Client }

func (t tirelessCaller) Exchange(ctx context.Context, path string, request []byte) ([]byte, error) {
	return t.client.exchange(ctx, path, request, true)
}

func (c *Client) exchange(ctx context.Context, path string, request []byte, tireless bool) ([]byte, error) {
	start := time.Now()
	peer, foundAt := c.peers.current()
	var silence error // why no peer was found at the last search
	if start.Sub(foundAt) > refreshEvery {
		peer, silence = c.peers.find(ctx, peer, headStart)
	}
	for delay := firstPause; ; delay = min(2*delay, longestPause) {
		err := silence
		if err == nil {
			var reply []byte
			if reply, err = c.try(ctx, peer, path, request); wire.KindOf(err) != wire.Unavailable && ctx.Err() == nil {
				return reply, err
			}
		}
		if tireless && silence == nil {
			start = time.Now()
		}
		if err := pause.For(ctx, delay); err != nil {
			return nil, err
		}
		if time.Since(start) > c.patience {
			return nil, cmp.Or(silence, fmt.Errorf("gave up after %v: %w", c.patience, err))
		}
		// This peer may be cut off from the leader, so another goes first.
		if found, _ := c.peers.current(); found != peer {
			peer, silence = c.peers.find(ctx, found, headStart)
		} else {
			peer, silence = c.peers.find(ctx, c.peers.after(peer), shortHeadStart)
		}
	}
}

// try asks one peer, and gives up if it falls silent.
func (c *Client) try(ctx context.Context, peer transfer.Peer, path string, request []byte) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	abandon := func() { cancel(wire.Errorf(wire.Unavailable, "the node at %s did not answer", peer.Addr)) }
	defer time.AfterFunc(c.patience, abandon).Stop()
	go func() {
		for pause.For(ctx, checkEvery) == nil {
			if found, err := c.peers.find(ctx, peer, headStart); err != nil || found != peer {
				abandon()
			}
		}
	}()
	reply, err := c.peers.control(peer).Exchange(ctx, path, request)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return reply, nil
}

// newRequestID returns what makes a repeated request take effect once.
func newRequestID() string { return rand.Text() }
