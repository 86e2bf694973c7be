package dashboard

import (
	"cmp"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

type countedProcess struct {
	Process
	kills atomic.Int32
}

func (*countedProcess) Running() bool { return false }
func (p *countedProcess) Kill()       { p.kills.Add(1) }

// ask sends a request to the test's own server, with headers as pairs of name and value.
func ask(t *testing.T, method, url string, headers ...string) (status int, header http.Header) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	return resp.StatusCode, resp.Header
}

func TestEveryRouteAndMethodNeedsTheTokenAndALocalHost(t *testing.T) {
	process := new(countedProcess)
	server := serve(t, Config{Mesh: new(fakeMesh), Processes: map[string]Process{"a": process}})
	root := strings.TrimSuffix(server.URL(), server.token+"/")
	paths := []string{"", "main.js", "api/live", "api/jobs/1", "api/jobs/1/logs/1", "api/jobs/1/cancel", "api/files/", "api/preview/f", "api/nodes/a/kill"}
	for _, method := range []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"} {
		for _, path := range paths {
			for _, token := range []string{"", strings.Repeat("A", len(server.token)) + "/", server.token[1:] + "/", server.token + "A/"} {
				if status, _ := ask(t, method, root+token+path); status != http.StatusForbidden {
					t.Errorf("%s /%s%s: %d", method, token, path, status)
				}
			}
			for _, host := range []string{"rebound.example", "127.0.0.1.rebound.example:80", "rebound.localhost"} {
				if status, _ := ask(t, method, server.URL()+path, "Host", host, "Origin", "http://"+host); status != http.StatusForbidden {
					t.Errorf("%s %s at %s: %d", method, path, host, status)
				}
			}
		}
	}
	if process.kills.Load() != 0 {
		t.Error("a refused request killed a node")
	}
	for _, host := range []string{"", "localhost:9000", "[::1]:9000"} {
		status, header := ask(t, "GET", server.URL(), "Host", host)
		if status != http.StatusOK || !strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'none'") || header.Get("Set-Cookie") != "" {
			t.Errorf("the page at %q: %d, %v", host, status, header)
		}
	}
	if _, header := ask(t, "GET", root+server.token); header.Get("Location") != "/"+server.token+"/" {
		t.Errorf("a link that has lost its last slash leads to %q", header.Get("Location"))
	}
}

func TestOnlyThePageItselfMayAct(t *testing.T) {
	process := new(countedProcess)
	server := serve(t, Config{Mesh: new(fakeMesh), Processes: map[string]Process{"a": process}})
	own := "http://" + server.listener.Addr().String()
	for _, c := range []struct {
		method, path, header, value string
		status                      int
	}{
		{"POST", "a/kill", "Origin", "http://other.example", http.StatusForbidden},
		{"POST", "a/kill", "Origin", "http://127.0.0.1:1", http.StatusForbidden},
		{"POST", "a/kill", "Origin", "null", http.StatusForbidden},
		{"POST", "a/kill", "Sec-Fetch-Site", "same-site", http.StatusForbidden},
		{"GET", "a/kill", "Origin", own, http.StatusNotFound},
		{"POST", "b/kill", "Origin", own, http.StatusNotFound},
		{"POST", "a/wipe", "Origin", own, http.StatusNotFound},
		{"POST", "a/kill", "Origin", own, http.StatusOK},
	} {
		status, _ := ask(t, c.method, server.URL()+"api/nodes/"+c.path, c.header, c.value)
		if killed := process.kills.Swap(0) > 0; status != c.status || killed != (c.status == http.StatusOK) {
			t.Errorf("%v: got %d, killed: %v", c, status, killed)
		}
	}
}
