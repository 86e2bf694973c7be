package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/transfer"
)

const (
	// joinPatience lets a node be started a moment before the one that it joins.
	joinPatience = 5 * time.Second
	probePause   = 100 * time.Millisecond
)

// enrol gives a node with an empty data directory its identity and token. A
// join that fails never founds a mesh.
func enrol(ctx context.Context, config Config, dir *dataDir) (identity, transfer.Token, error) {
	id := newIdentity()
	id.Settings, id.AmbientToken = config.Settings, config.Token == nil && config.AmbientToken != nil
	token, err := firstToken(config, dir)
	switch {
	case err != nil:
	case len(config.Join) == 0:
		id.Mesh, id.Founder = newID(), true
		token = cmp.Or(token, new(transfer.NewToken()))
	case token == nil:
		err = wire.Errorf(wire.Invalid, "--join needs the mesh's token: pass --token-file with a copy of the file %q from a node's data directory, "+
			"or for a new mesh with what `mrnode token new` prints", TokenFile)
	case config.Expect == 0:
		id.Mesh, err = askMeshID(ctx, *token, config.Join)
	default:
		if id.Mesh, id.Founder, err = form(ctx, config, *token, id.Node); err == nil {
			// Once the others have seen a mesh's ID, a crash must not lose its only voter.
			err = dir.write(id, *token)
		}
	}
	if err != nil {
		return id, transfer.Token{}, err
	}
	return id, *token, nil
}

// firstToken returns nil if the node has been given none.
func firstToken(config Config, dir *dataDir) (*transfer.Token, error) {
	if token := cmp.Or(config.Token, config.AmbientToken); token != nil {
		return token, nil
	}
	placed, err := ReadToken(dir.path(TokenFile))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return &placed, err
}

// A sighting is who answered at an address, or why nobody did.
type sighting struct {
	addr string
	transfer.Identity
	err error
}

func (s sighting) hasMesh() bool { return s.err == nil && !s.Forming() }

// probe asks at each address again and again, until ctx ends.
func probe(ctx context.Context, token transfer.Token, addrs []string, pause time.Duration) <-chan sighting {
	sightings := make(chan sighting)
	for _, addr := range addrs {
		go func() {
			for ctx.Err() == nil {
				peer, err := transfer.Probe(ctx, token, addr)
				select {
				case sightings <- sighting{addr, peer, err}:
					time.Sleep(pause)
				case <-ctx.Done():
				}
			}
		}()
	}
	return sightings
}

func askMeshID(ctx context.Context, token transfer.Token, addrs []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, joinPatience)
	defer cancel()
	failure := fmt.Errorf("%w at %s", api.ErrNoMesh, strings.Join(addrs, ", "))
	refusing := map[string]bool{}
	for sightings := probe(ctx, token, addrs, probePause); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case seen := <-sightings:
			switch {
			case seen.hasMesh():
				return seen.Mesh, nil
			case seen.Forming():
				failure = fmt.Errorf("%w at %s: %w; pass the same --join and --expect to wait with it", api.ErrNoMesh, seen.addr, transfer.ErrForming)
			case transfer.Incompatible(seen.err):
				failure, refusing[seen.addr] = seen.err, true
				if len(refusing) == len(addrs) {
					cancel()
				}
			}
		}
	}
	return "", fmt.Errorf("cannot join: %w", failure)
}
