package node

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// lookUp returns the addresses of a HOST:PORT's host, or none if it has none now.
func lookUp(ctx context.Context, addr string) []netip.Addr {
	host, _, _ := net.SplitHostPort(addr) // the command has checked the form
	ips, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for i, ip := range ips {
		ips[i] = ip.Unmap()
	}
	return ips
}

func beyondLoopback(ip netip.Addr) bool { return !ip.IsLoopback() && !ip.IsUnspecified() }

// checkLoopback refuses a listener on loopback that is to join another machine,
// which could never answer it.
func checkLoopback(ctx context.Context, settings Settings) error {
	listen := cmp.Or(settings.Listen, DefaultListen)
	own := lookUp(ctx, listen)
	if len(own) == 0 || !own[0].IsLoopback() {
		return nil
	}
	_, port, _ := net.SplitHostPort(listen)
	for _, seed := range settings.Join {
		if ips := lookUp(ctx, seed); slices.ContainsFunc(ips, beyondLoopback) && !slices.ContainsFunc(ips, netip.Addr.IsLoopback) {
			return wire.Errorf(wire.Invalid, "cannot join %s while listening on %s, which only this machine can reach; "+
				"pass --listen :%s for all of this machine's addresses, or --listen ADDRESS:%[3]s for one",
				seed, net.JoinHostPort(own[0].String(), port), port)
		}
	}
	return nil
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
	own, all := routeTo(settings.Join), machineAddrs()
	if !own.IsValid() && len(all) != 1 {
		return "", wire.Errorf(wire.Invalid, "cannot tell which address others should use for %s (this machine has %v); pass --advertise HOST:%s", settings.Listen, all, port)
	}
	if !own.IsValid() {
		own = all[0]
	}
	return net.JoinHostPort(own.String(), port), nil
}

// routeTo returns the address of this machine that leads to the seeds. Loopback
// is the last resort, since that is where a machine's own name often leads.
func routeTo(seeds []string) (own netip.Addr) {
	for _, seed := range seeds {
		// This sends nothing: it only asks the kernel which address it would use.
		route, err := net.Dial("udp", seed)
		if err != nil {
			continue
		}
		own = route.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap()
		if _ = route.Close(); !own.IsLoopback() {
			break
		}
	}
	return own
}

// machineAddrs returns the IPv4 addresses that others might reach, or else the IPv6 ones.
func machineAddrs() []netip.Addr {
	var v4, v6 []netip.Addr
	interfaces, _ := net.InterfaceAddrs() // with none, the operator is asked
	for _, addr := range interfaces {
		switch prefix, err := netip.ParsePrefix(addr.String()); {
		case err != nil || !prefix.Addr().IsGlobalUnicast():
		case prefix.Addr().Is4():
			v4 = append(v4, prefix.Addr())
		default:
			v6 = append(v6, prefix.Addr())
		}
	}
	if len(v4) > 0 {
		return v4
	}
	return v6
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
