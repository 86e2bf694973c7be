package transfer

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
)

const anyPort = "127.0.0.1:0"

var testToken = NewToken()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func listenAs(t testing.TB, addr string, token Token, id Identity) *Endpoint {
	t.Helper()
	e := must(Listen(Config{Addr: addr, Token: token, Identity: id, ResetKey: [32]byte{1}}))
	t.Cleanup(func() { _ = e.Close() })
	e.Serve(testHandler)
	return e
}

func listen(t testing.TB, node string) *Endpoint {
	t.Helper()
	return listenAs(t, anyPort, testToken, Identity{"mesh", node})
}

func client(t testing.TB, token Token) *Endpoint {
	e := must(NewClient(token))
	t.Cleanup(func() { _ = e.Close() })
	return e
}

var testHandler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/hang":
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		panic(http.ErrAbortHandler)
	case "/flood":
		for block := make([]byte, 256<<10); ; {
			if _, err := w.Write(block); err != nil {
				return
			}
		}
	case "/drain":
		if _, err := io.Copy(io.Discard, r.Body); err != nil {
			panic(http.ErrAbortHandler)
		}
	default:
		_, _ = io.Copy(w, r.Body)
	}
})

// kill stops an endpoint without a word to its peers.
func kill(e *Endpoint) { must(0, e.socket.Conn.Close()) }

func peerOf(e *Endpoint) Peer { return Peer{e.trust.self.Node, e.Addr()} }

func post(ctx context.Context, via http.RoundTripper, path string, body io.Reader) (io.ReadCloser, error) {
	resp, err := via.RoundTrip(must(http.NewRequestWithContext(ctx, http.MethodPost, "https://peer"+path, body)))
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}

func open(t testing.TB, via http.RoundTripper, path string) io.Reader {
	body := must(post(t.Context(), via, path, nil))
	t.Cleanup(func() { _ = body.Close() })
	return body
}

// echo makes one small request.
func echo(from *Endpoint, to Peer, lane Lane) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	body, err := post(ctx, from.Transport(to, lane), "/", strings.NewReader("hello"))
	if err != nil {
		return err
	}
	defer body.Close()
	reply, err := io.ReadAll(body)
	if err == nil && string(reply) != "hello" {
		err = io.ErrUnexpectedEOF
	}
	return err
}

func connections(e *Endpoint) int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.conns)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(15 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// silentAddr returns an address that takes packets and never answers.
func silentAddr(t *testing.T) string {
	conn := must(net.ListenPacket("udp", anyPort))
	t.Cleanup(func() { _ = conn.Close() })
	return conn.LocalAddr().String()
}
