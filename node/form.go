package node

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/transfer"
)

const (
	formPause = 250 * time.Millisecond
	// waitNotice is how often a waiting node looks whether it has news for the operator.
	waitNotice = 3 * time.Second
)

// formation decides what an empty node does that was started with --expect. Only
// the node at the first of the sorted addresses may found, and only with nodes
// that were given the same addresses, so no two can decide to at once.
type formation struct {
	addrs []string
	self  transfer.Identity
	seen  map[string]sighting
}

func newFormation(addrs []string, node string) *formation {
	addrs = slices.Sorted(slices.Values(addrs))
	mesh := fmt.Sprintf("%s%.8x", transfer.FormingPrefix, sha256.Sum256([]byte(strings.Join(addrs, ","))))
	return &formation{addrs: addrs, self: transfer.Identity{Mesh: mesh, Node: node}, seen: map[string]sighting{}}
}

// obstacle says why this node may not found the mesh yet, or is empty if it may.
func (f *formation) obstacle() string {
	var reasons []string
	addrOf := map[string]string{}
	for _, addr := range f.addrs {
		switch seen, heard := f.seen[addr]; {
		case !heard:
			reasons = append(reasons, "no answer yet from "+addr)
		case seen.err != nil:
			reasons = append(reasons, seen.err.Error())
		case seen.Mesh != f.self.Mesh:
			reasons = append(reasons, addr+" was given other addresses to --join")
		case addrOf[seen.Node] != "":
			reasons = append(reasons, addrOf[seen.Node]+" and "+addr+" are the same node")
		default:
			addrOf[seen.Node] = addr
		}
	}
	if len(reasons) == 0 && addrOf[f.self.Node] != f.addrs[0] {
		return f.addrs[0] + " is to found it"
	}
	return strings.Join(reasons, "; ")
}

// form waits for as long as it takes until a named node has a mesh, or this one
// is to found it.
func form(ctx context.Context, config Config, token transfer.Token, node string) (mesh string, founds bool, _ error) {
	f := newFormation(config.Join, node)
	endpoint, err := transfer.Listen(transfer.Config{Addr: cmp.Or(config.Listen, DefaultListen), Token: token, Identity: f.self, Logger: config.Logger})
	if err != nil {
		return "", false, err
	}
	defer endpoint.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sightings, notices := probe(ctx, token, f.addrs, formPause), time.NewTicker(waitNotice)
	defer notices.Stop()
	config.Logger.Info("waiting for the nodes that form the mesh", "join", strings.Join(f.addrs, ","))
	for told := ""; ; {
		select {
		case seen := <-sightings:
			if seen.hasMesh() {
				return seen.Mesh, false, nil
			}
			if f.seen[seen.addr] = seen; f.obstacle() == "" {
				return newID(), true, nil
			}
		case <-notices.C:
			if why := f.obstacle(); why != told {
				config.Logger.Warn("the mesh cannot form yet", "cause", why)
				told = why
			}
		case <-ctx.Done():
			return "", false, ctx.Err()
		}
	}
}
