// Package s3test owns the tests' access to a real S3 server on loopback, which
// the command withs3 starts.
package s3test

import (
	"context"
	"crypto/rand"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// The test server.
const (
	// AddressVariable holds its HOST:PORT. Without it, tests skip.
	AddressVariable = "MRNODE_TEST_S3"
	Bucket          = "test"
	AccessKey       = "test-access-key"
	SecretKey       = "test-secret-key"
)

// NewClient returns a client of the server at address.
func NewClient(address string) (*minio.Core, error) {
	return minio.NewCore(address, &minio.Options{Creds: credentials.NewStaticV4(AccessKey, SecretKey, ""), Region: "us-east-1"})
}

// UploadOnce copies a file into Bucket, unless an object has the key already.
func UploadOnce(ctx context.Context, address, key, path string) error {
	client, err := NewClient(address)
	if err != nil {
		return err
	}
	if _, err = client.StatObject(ctx, Bucket, key, minio.StatObjectOptions{}); err != nil {
		_, err = client.FPutObject(ctx, Bucket, key, path, minio.PutObjectOptions{DisableContentSha256: true})
	}
	return err
}

// Hook sees each request of the code under test, and may pass it on to the server.
type Hook func(w http.ResponseWriter, r *http.Request, server http.Handler)

// Space is a prefix of its own for one test, with a proxy in front of the server.
type Space struct {
	// Endpoint is the proxy's URL.
	Endpoint string

	t      testing.TB
	client *minio.Core
	prefix string
	hook   atomic.Pointer[Hook]
}

// New returns an empty Space, or skips the test.
func New(t testing.TB) *Space {
	address := os.Getenv(AddressVariable)
	if address == "" {
		t.Skipf("%s names no S3 server; see internal/s3/s3test/withs3", AddressVariable)
	}
	if parsed, err := netip.ParseAddrPort(address); err != nil || !parsed.Addr().IsLoopback() {
		t.Fatalf("%s must be a loopback IP:PORT", AddressVariable)
	}
	// The name starts with a digit, so that no test's glob matches it by chance.
	s := &Space{t: t, prefix: "0" + strings.ToLower(rand.Text()[:8]) + "/"}
	var err error
	s.client, err = NewClient(address)
	s.check(err)
	server := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	server.Transport, server.ErrorLog = &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 32}, log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hook := s.hook.Load(); hook != nil && *hook != nil {
			(*hook)(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() { proxy.CloseClientConnections(); proxy.Close() })
	s.Endpoint = proxy.URL
	return s
}

// Intercept replaces the hook. Nil removes it.
func (s *Space) Intercept(hook Hook) { s.hook.Store(&hook) }

// Env returns variables that lead to the server and blank the tester's own AWS settings.
func (s *Space) Env() []string { return Env(s.Endpoint) }

// Env is [Space.Env] for any endpoint.
func Env(endpoint string) (env []string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			env = append(env, name+"=")
		}
	}
	return append(env, "MRNODE_S3_AUTH=", "AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull,
		"AWS_ENDPOINT_URL="+endpoint, "AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID="+AccessKey, "AWS_SECRET_ACCESS_KEY="+SecretKey)
}

// URL returns the s3:// path of a name in the Space.
func (s *Space) URL(name string) string { return "s3://" + Bucket + "/" + s.prefix + name }

// Put writes an object.
func (s *Space) Put(name, text string) {
	s.t.Helper()
	_, err := s.client.PutObject(context.Background(), Bucket, s.prefix+name, strings.NewReader(text), int64(len(text)), "", "",
		minio.PutObjectOptions{DisableContentSha256: true})
	if err != nil {
		s.t.Error(err) // not Fatal, as hooks call this too
	}
}

// Names lists the objects under a folder, without the folder's name.
func (s *Space) Names(folder string) (names []string) {
	s.t.Helper()
	prefix := s.prefix + folder + "/"
	for object := range s.client.ListObjectsIter(context.Background(), Bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		s.check(object.Err)
		if !strings.HasSuffix(object.Key, "/") {
			names = append(names, strings.TrimPrefix(object.Key, prefix))
		}
	}
	return names
}

// Read returns the objects under a folder, end to end, less _SUCCESS.
func (s *Space) Read(folder string) string {
	s.t.Helper()
	var all strings.Builder
	for _, name := range s.Names(folder) {
		if name == "_SUCCESS" {
			continue
		}
		body, _, _, err := s.client.GetObject(context.Background(), Bucket, s.prefix+folder+"/"+name, minio.GetObjectOptions{})
		s.check(err)
		_, err = io.Copy(&all, body)
		s.check(err)
		s.check(body.Close())
	}
	return all.String()
}

// OpenUploads counts the unfinished multipart uploads in the Space.
func (s *Space) OpenUploads() int {
	s.t.Helper()
	result, err := s.client.ListMultipartUploads(context.Background(), Bucket, s.prefix, "", "", "", 1000)
	s.check(err)
	return len(result.Uploads)
}

func (s *Space) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
