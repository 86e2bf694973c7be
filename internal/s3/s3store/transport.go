package s3store

import (
	"context"
	"net"
	"net/http"
	"time"
)

// stallLimit is how long a request may move no byte before it is broken off.
const stallLimit = time.Minute

// breakOffStalls bounds every wait on a connection. The library's transport
// bounds only that for an answer's header, and not the bodies in either direction.
func breakOffStalls(transport *http.Transport, limit time.Duration) {
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dial(ctx, network, addr)
		if err != nil {
			return nil, err
		}
		return impatient{conn, limit}, nil
	}
}

// impatient moves both deadlines at once, because the transport is already
// waiting for the answer while it sends the request.
type impatient struct {
	net.Conn
	limit time.Duration
}

func (c impatient) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.limit)) // if it is closed, Read says so
	return c.Conn.Read(p)
}

func (c impatient) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.limit)) // likewise
	return c.Conn.Write(p)
}

// onlyETag is the key of a context's value that makes a delete conditional.
type onlyETag struct{}

// conditionalDeletes adds If-Match to deletes, for which the library has no option.
type conditionalDeletes struct{ http.RoundTripper }

func (t conditionalDeletes) RoundTrip(req *http.Request) (*http.Response, error) {
	if etag, set := req.Context().Value(onlyETag{}).(string); set && req.Method == http.MethodDelete {
		req = req.Clone(req.Context())
		req.Header.Set("If-Match", `"`+etag+`"`)
	}
	return t.RoundTripper.RoundTrip(req)
}
