package s3store

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/job/inputs"
	"github.com/mrmesh/mrnode/internal/s3/s3test"
)

func init() { minio.DefaultRetryUnit = time.Millisecond }

func setEnv(t *testing.T, env ...string) {
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func newStore(t *testing.T) (*Store, *s3test.Space) {
	space := s3test.New(t)
	setEnv(t, space.Env()...)
	store, err := fromEnvironment(stallLimit)
	check(t, err)
	return store, space
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Fatalf("got %v, want an error with %q", err, says)
	}
}

func TestFindAgreesWithALocalDisk(t *testing.T) {
	store, space := newStore(t)
	dir := t.TempDir()
	for _, name := range []string{
		"a.txt", "a-b/x.txt", "a/x.txt", "a/_SUCCESS", "a/.x.crc", "a/_tmp/y.txt", "a/deep/er/z.gz", "ab/é +%41&?.txt", "b[1].txt", "b1.txt", "day=1/p",
	} {
		space.Put(name, name)
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600))
	}
	space.Put("a/", "")
	for _, patterns := range []string{
		"/", "a", "a/", "a*", "**/*.txt", "*/x.txt", "{ab,a}", "b[1].txt", "b[0-9].txt", "a/_tmp", "a/_*", "b1.txt a a/x.txt", "day=1", "none", "a/*.crc", "a/[",
	} {
		for _, excludes := range [][]string{nil, {"deep", "b*"}} {
			var local, urls, got, want []string
			for _, pattern := range strings.Fields(patterns) {
				pattern = strings.TrimPrefix(pattern, "/")
				local, urls = append(local, dir+"/"+pattern), append(urls, space.URL(pattern))
			}
			entries, _, wantErr := inputs.Find(inputs.Local, local, excludes)
			for _, entry := range entries {
				want = append(want, fmt.Sprint(space.URL(strings.TrimPrefix(entry.Path, dir+"/")), entry.Size))
			}
			objects, _, err := store.Find(t.Context(), urls, excludes)
			for _, object := range objects {
				got = append(got, fmt.Sprint(object.URL, object.Size))
			}
			if !slices.Equal(got, want) || fmt.Sprint(err) != strings.ReplaceAll(fmt.Sprint(wantErr), dir+"/", space.URL("")) {
				t.Errorf("%s less %q: got %q, %v; want %q, %v", patterns, excludes, got, err, want, wantErr)
			}
		}
	}
}

// SeaweedFS keeps real folders and so cannot hold these keys.
func TestTreeTakesKeysThatAreNoPaths(t *testing.T) {
	find := func(pattern string, keys ...string) (urls []string, err error) {
		listed := &tree{objects: map[string]Object{}, folders: map[string][]string{}}
		for _, key := range keys {
			listed.add(Object{URL: "s3://b/" + key, Size: 1})
		}
		entries, _, err := inputs.Find(listed, []string{fillGaps("s3://b/" + pattern)}, nil)
		for _, entry := range entries {
			urls = append(urls, strings.TrimPrefix(listed.objects[entry.Path].URL, "s3://b/"))
		}
		return urls, err
	}
	keys := []string{"d/", "d///y", "d//x", "d/x"}
	if got, err := find("d", keys[1:]...); err != nil || len(got) != 3 {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := find("d//x", keys[1:]...); !slices.Equal(got, []string{"d//x"}) {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := find("d", keys[0], keys[3]); len(got) != 2 {
		t.Errorf("got %q, %v", got, err)
	}
	_, err := find("*", "d", "d/x")
	refused(t, err, "s3://b/d is both an object and a folder")
}

func TestReadIsPinnedAndResumes(t *testing.T) {
	store, space := newStore(t)
	content := randomBytes(100_000)
	space.Put("object", string(content))
	found, err := store.Under(t.Context(), space.URL("object"))
	check(t, err)
	var requests atomic.Int64
	space.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		whole := httptest.NewRecorder()
		server.ServeHTTP(whole, r)
		requests.Add(1)
		for name, values := range whole.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(whole.Code)
		_, _ = w.Write(whole.Body.Next(10_000))
	})
	var got bytes.Buffer
	check(t, store.Copy(t.Context(), found[0], 7, 90_001, &got))
	if !bytes.Equal(got.Bytes(), content[7:90_008]) || requests.Load() != 10 {
		t.Fatalf("got %d bytes in %d requests", got.Len(), requests.Load())
	}

	space.Put("object", string(content[1:])+"x")
	refused(t, store.Copy(t.Context(), found[0], 0, 1, io.Discard), space.URL("object")+" changed")
	check(t, store.Remove(t.Context(), space.URL("object")))
	refused(t, store.Copy(t.Context(), found[0], 0, 1, io.Discard), space.URL("object")+" changed or was deleted")
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestPutAppearsWholeAndReplacesOnlyIfTold(t *testing.T) {
	store, space := newStore(t)
	for _, size := range []int{0, 10, minPieceSize + 1} {
		folder, content := fmt.Sprint(size), randomBytes(size)
		put := func(data []byte, replace bool) error {
			return store.Put(t.Context(), space.URL(folder+"/object"), bytes.NewReader(data), int64(size), replace)
		}
		if size > 0 && (put(content[1:], false) == nil || space.Names(folder) != nil) {
			t.Fatalf("a source that was cut short left %q", space.Names(folder))
		}
		check(t, put(content, false))
		refused(t, put(make([]byte, size), false), "already exists")
		if space.Read(folder) != string(content) || space.OpenUploads() > 0 {
			t.Fatalf("%d bytes came back wrong, or left an upload open", size)
		}
		check(t, put(make([]byte, size), true))
	}
}

func TestPiecesKeepToTheLimitsOfS3(t *testing.T) {
	for _, size := range []int64{1, 5<<30 + 1, maxPieces*minPieceSize + 1, maxObjectSize} {
		if piece := pieceSize(size); piece < 5<<20 || piece > 5<<30 || piece*maxPieces < size {
			t.Errorf("%d bytes go in pieces of %d", size, piece)
		}
	}
}

func TestCancelledListingIsAnError(t *testing.T) {
	store, space := newStore(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := store.list(ctx, space.URL("")); err == nil || wire.KindOf(err) == wire.NotFound {
		t.Fatalf("got %v", err)
	}
}

func TestAServerThatStallsIsGivenUpOn(t *testing.T) {
	thaw := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
			w.Header().Set("ETag", `"tag"`)
			w.Header().Set("Content-Length", "100")
			_ = http.NewResponseController(w).Flush()
		}
		<-thaw
	}))
	defer server.Close()
	defer close(thaw)
	setEnv(t, s3test.Env(server.URL)...)
	store, err := fromEnvironment(20 * time.Millisecond)
	check(t, err)
	_, listing := store.list(t.Context(), "s3://bucket/")
	_, claiming := (&Output{Store: store, URL: "s3://bucket/out"}).readClaim(t.Context())
	reading := store.Copy(t.Context(), Object{URL: "s3://bucket/key", ETag: "tag"}, 0, 100, io.Discard)
	writing := store.putSmall(t.Context(), "s3://bucket/key", make([]byte, minPieceSize), minio.PutObjectOptions{})
	for i, err := range []error{listing, claiming, reading, store.explain("write", "key", writing)} {
		if wire.KindOf(err) != wire.Unavailable {
			t.Errorf("request %d: got %v", i, err)
		}
	}
}
