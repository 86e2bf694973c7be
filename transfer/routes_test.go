package transfer_test

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/node"
	"github.com/mrmesh/mrnode/transfer"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// routes reads every path from the source of package api, so that none is left out.
func routes(t *testing.T) (paths []string) {
	files, err := filepath.Glob("../internal/api/*.go")
	check(t, err)
	declaration := regexp.MustCompile(`= (LeaderPrefix \+ "|"/v1/)([^"]+)"`)
	for _, file := range files {
		source, err := os.ReadFile(file)
		check(t, err)
		for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
			path := api.LeaderPrefix + match[2]
			if match[1] == `"/v1/` {
				path = "/v1/" + match[2]
			}
			if path != api.LeaderPrefix {
				paths = append(paths, path)
			}
		}
	}
	for _, known := range []string{string(api.Peers), string(api.SubmitJob), api.ShufflePath} {
		if !slices.Contains(paths, known) {
			t.Fatalf("%s is not among %v", known, paths)
		}
	}
	return paths
}

// post trusts any node, unlike an Endpoint, so that a refusal can only be the node's.
func post(t *testing.T, addr, path string, certificates []tls.Certificate) (status int, _ error) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	check(t, err)
	defer socket.Close()
	via := &http3.Transport{
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true, Certificates: certificates},
		Dial: func(ctx context.Context, _ string, trust *tls.Config, config *quic.Config) (*quic.Conn, error) {
			return quic.Dial(ctx, socket, net.UDPAddrFromAddrPort(netip.MustParseAddrPort(addr)), trust, config)
		},
	}
	defer via.Close()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://"+addr+path, nil)
	check(t, err)
	resp, err := via.RoundTrip(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	return resp.StatusCode, nil
}

func TestEveryRouteNeedsTheToken(t *testing.T) {
	token := transfer.NewToken()
	n, err := node.Start(t.Context(), node.Config{
		DataDir: t.TempDir(), Settings: node.Settings{Listen: "127.0.0.1:0"}, Token: &token, Logger: slog.New(slog.DiscardHandler),
	})
	check(t, err)
	defer n.Close()
	<-n.Registered()
	for _, path := range routes(t) {
		if status, err := post(t, n.Addr(), path, transfer.ClientCertificates(token)); err != nil || status == http.StatusNotFound {
			t.Errorf("%s with the token: status %d, %v", path, status, err)
		}
		for name, certificates := range map[string][]tls.Certificate{"no": nil, "a wrong": transfer.ClientCertificates(transfer.NewToken())} {
			status, err := post(t, n.Addr(), path, certificates)
			if refusal, is := errors.AsType[*quic.TransportError](err); !is || !refusal.Remote || !refusal.ErrorCode.IsCryptoError() {
				t.Errorf("%s with %s token: status %d, %v", path, name, status, err)
			}
		}
	}
}
