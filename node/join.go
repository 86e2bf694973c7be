package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/mrmesh/mrnode/internal/wire"
	"github.com/mrmesh/mrnode/transfer"
)

// joinPatience lets a node be started a moment before the one that it joins.
const joinPatience = 5 * time.Second

// ErrNoMesh means that a new node found no mesh to join.
var ErrNoMesh = errors.New("no mesh answered")

// enrol gives a node with an empty data directory its identity and token. A
// join that fails never founds a mesh.
func enrol(ctx context.Context, config Config, dir *dataDir) (identity, transfer.Token, error) {
	id, token := newIdentity(), config.Token
	if token == nil {
		token = config.FirstToken
	}
	if placed, err := ReadToken(dir.path(TokenFile)); token == nil && !errors.Is(err, os.ErrNotExist) {
		if err != nil {
			return id, placed, err
		}
		token = &placed
	}
	if len(config.Join) == 0 {
		id.Mesh, id.Founder = newID(), true
		if token == nil {
			return id, transfer.NewToken(), nil
		}
		return id, *token, nil
	}
	if token == nil {
		return id, transfer.Token{}, wire.Errorf(wire.Invalid, "--join needs the mesh's token: pass --token-file with a copy of the file %q from a node's data directory", TokenFile)
	}
	var err error
	id.Mesh, err = askMeshID(ctx, *token, config.Join)
	return id, *token, err
}

func askMeshID(ctx context.Context, token transfer.Token, addrs []string) (string, error) {
	endpoint, err := transfer.NewClient(token)
	if err != nil {
		return "", err
	}
	defer endpoint.Close()
	ctx, cancel := context.WithTimeout(ctx, joinPatience)
	defer cancel()
	type answer struct {
		mesh string
		err  error
	}
	answers := make(chan answer, len(addrs))
	for _, addr := range addrs {
		go func() {
			for {
				peer, err := endpoint.Identify(ctx, addr)
				if err == nil || errors.Is(err, transfer.ErrRefused) || ctx.Err() != nil {
					answers <- answer{peer.Mesh, err}
					return
				}
				time.Sleep(100 * time.Millisecond)
			}
		}()
	}
	failure := fmt.Errorf("cannot join: %w at %s", ErrNoMesh, strings.Join(addrs, ", "))
	for range addrs {
		switch answer := <-answers; {
		case answer.err == nil:
			return answer.mesh, nil
		case errors.Is(answer.err, transfer.ErrRefused):
			failure = fmt.Errorf("cannot join: %w", answer.err)
		}
	}
	return "", failure
}

// advertised returns the address at which others reach a node that is bound to bound.
func advertised(settings Settings, bound string) (string, error) {
	listener, err := netip.ParseAddrPort(bound)
	switch {
	case settings.Advertise != "":
		return settings.Advertise, nil
	case err != nil || !listener.Addr().IsUnspecified():
		return bound, err
	}
	port := strconv.Itoa(int(listener.Port()))
	for _, seed := range settings.Join {
		// This sends nothing: it only asks the kernel which address it would use.
		if route, err := net.Dial("udp", seed); err == nil {
			host, _, _ := net.SplitHostPort(route.LocalAddr().String())
			return net.JoinHostPort(host, port), route.Close()
		}
	}
	var hosts []string
	interfaces, err := net.InterfaceAddrs()
	for _, addr := range interfaces {
		if prefix, ok := addr.(*net.IPNet); ok && prefix.IP.IsGlobalUnicast() && prefix.IP.To4() != nil {
			hosts = append(hosts, prefix.IP.String())
		}
	}
	if err != nil || len(hosts) != 1 {
		return "", wire.Errorf(wire.Invalid, "cannot tell which address others should use for %s (this machine has %v); pass --advertise HOST:%s", settings.Listen, hosts, port)
	}
	return net.JoinHostPort(hosts[0], port), nil
}

// defaultName tells apart the nodes of one machine by their ports.
func defaultName(addr string) string {
	host, err := os.Hostname()
	if err != nil {
		host = "node"
	}
	if _, port, _ := net.SplitHostPort(addr); !strings.HasSuffix(DefaultListen, ":"+port) {
		return host + "-" + port
	}
	return host
}
