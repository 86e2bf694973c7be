package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/node/files/filestest"
)

func textSource(name, text string) Source {
	return Source{Path: name, Size: int64(len(text)), Origin: name, Open: func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(text)), nil
	}}
}

func TestInterruptedPutSendsOnlyTheRest(t *testing.T) {
	mesh, c := startMesh(t, 1)
	rng := rand.New(rand.NewPCG(1, 0))
	tree, want := map[string]string{}, ""
	for i := range 40 {
		tree[fmt.Sprintf("%02d", i)] = randomText(rng, []int{3000, 30_000}[i%2])
		want += tree[fmt.Sprintf("%02d", i)]
	}
	local, options := []string{writeTree(t, tree)}, PutOptions{BlockSize: 10_000}
	ctx, interrupt := context.WithCancel(t.Context())
	var sent atomic.Int64
	mesh.Node("a").Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if req.URL.Path == api.PutBlockPath && sent.Add(1) == 4*parallelSends {
			interrupt()
		}
		next.ServeHTTP(w, req)
	})
	if _, err := c.Put(ctx, local, "/d", options); !errors.Is(err, context.Canceled) {
		t.Fatalf("the first try gave %v", err)
	}
	if _, err := c.List(t.Context(), "/d"); wire.KindOf(err) != wire.NotFound {
		t.Errorf("an unfinished put shows: %v", err)
	}
	before, err := c.ListTrash(t.Context(), "/")
	must(t, err)

	// Another put to the same folder leaves those blocks alone.
	_, err = c.Put(t.Context(), []string{writeTree(t, map[string]string{"empty": ""})}, "/d", options)
	must(t, err)

	sent.Store(1000)
	var done, total int64
	options.Progress = func(d, of int64) { done, total = d, of }
	result, err := c.Put(t.Context(), local, "/d", options)
	must(t, err)
	after, err := c.ListTrash(t.Context(), "/")
	must(t, err)
	if result.Resumed == 0 || result.Resumed > before.Unfinished || after.Unfinished != 0 || sent.Load()-1000 > 4*20-2*parallelSends {
		t.Errorf("%d bytes were kept and %d still are; the second try sent %d blocks: %+v", before.Unfinished, after.Unfinished, sent.Load()-1000, result)
	}
	if catString(t, c, "/d") != want || done != int64(len(want)) || total != done {
		t.Errorf("the files differ, or the progress does: %d of %d", done, total)
	}
}

func TestSourcesThatMisbehaveAreRefused(t *testing.T) {
	_, c := startMesh(t, 1)
	short, long := textSource("short", "abc"), textSource("long", strings.Repeat("x", 2*smallFile))
	short.Size, long.Size = 4, 5
	for _, source := range []Source{short, long, textSource("a/../../up", ""), textSource("bell\a", "")} {
		if _, err := c.PutSources(t.Context(), []Source{textSource("fine", "x"), source}, "/d/e", PutOptions{}); err == nil {
			t.Errorf("%q was stored", source.Path)
		}
	}
	if infos, err := c.List(t.Context(), "/"); err != nil || len(infos) > 0 {
		t.Errorf("the mesh holds %v, %v", infos, err)
	}
}

func TestRangesAndSourcesGiveTheStoredBytes(t *testing.T) {
	_, c := startMesh(t, 1)
	rng := rand.New(rand.NewPCG(2, 0))
	text := randomText(rng, 1000)
	_, err := c.PutSources(t.Context(), []Source{textSource("s/f", text)}, "/d", PutOptions{BlockSize: 100})
	must(t, err)
	for range 30 {
		var got strings.Builder
		offset, length := rng.IntN(1100), rng.IntN(300)
		must(t, c.ReadRange(t.Context(), &got, "/d/s/f", int64(offset), int64(length)))
		if got.String() != text[min(offset, 1000):min(offset+length, 1000)] {
			t.Errorf("%d bytes from %d differ", length, offset)
		}
	}
	found, err := c.locateTrees(t.Context(), "/d/*")
	must(t, err)
	_, err = c.PutSources(t.Context(), c.sources(found, nil), "/copy", PutOptions{})
	must(t, err)
	if catString(t, c, "/copy/s/f") != text {
		t.Error("the copy differs")
	}

	output := func(names ...string) (sources []Source) {
		for _, name := range names {
			sources = append(sources, readerSource(name, strings.NewReader(""), 0))
		}
		return sources
	}
	_, err = c.PutSources(t.Context(), output("_SUCCESS", "part-00000", "part-00001"), "/out[1]", PutOptions{})
	must(t, err)
	if _, err = c.PutSources(t.Context(), output("_SUCCESS", "part-00000"), "/out[1]", PutOptions{Force: true}); wire.KindOf(err) != wire.Exists {
		t.Errorf("mixing two outputs gave %v", err)
	}
}

func TestHugeGlobGoesInBoundedEntries(t *testing.T) {
	mesh, c := startMesh(t, 1)
	sources := make([]Source, pageSize+10)
	for i := range sources {
		sources[i] = textSource(fmt.Sprintf("%d/a-rather-long-name-%d", i%7, i), "")
	}
	var oversized atomic.Bool
	mesh.Node("a").Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		body, _ := io.ReadAll(req.Body) // a short one fails below
		if req.URL.Path == string(api.ChangeFiles) && len(body) > partBytes+4096 {
			oversized.Store(true)
		}
		req.Body = io.NopCloser(strings.NewReader(string(body)))
		next.ServeHTTP(w, req)
	})
	files := func() int {
		usages, err := c.Du(t.Context(), "/")
		must(t, err)
		return usages[0].Files
	}
	_, err := c.PutSources(t.Context(), sources, "/d", PutOptions{})
	must(t, err)
	must(t, c.Remove(t.Context(), []string{"/d/*/*"}, RemoveOptions{}))
	left := files()
	_, err = c.Restore(t.Context(), []string{"/d"}, RestoreOptions{})
	must(t, err)
	if left != 0 || files() != len(sources) || oversized.Load() {
		t.Errorf("%d files were left and %d came back; an entry was too large: %v", left, files(), oversized.Load())
	}
}

func TestCheckReadsEveryCopy(t *testing.T) {
	mesh, c := startMesh(t, 3)
	for _, name := range []string{"damaged", "gone", "sound"} {
		_, err := c.PutSources(t.Context(), []Source{textSource(name, strings.Repeat(name, 10))}, "/", PutOptions{})
		must(t, err)
	}
	if result, err := c.Check(t.Context(), []string{"/"}, nil); err != nil || result.Copies != 9 || len(result.Damaged) > 0 {
		t.Fatalf("got %+v, %v", result, err)
	}
	for _, node := range mesh.Nodes { // so that nothing is unlisted or repaired under the check
		node.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			if path := req.URL.Path; path == api.GetBlockPath || strings.HasPrefix(path, api.LeaderPrefix) && path != string(api.FindFiles) {
				api.WriteError(w, wire.Errorf(wire.Unavailable, "busy"))
			} else {
				next.ServeHTTP(w, req)
			}
		})
	}
	filestest.Damage(t, mesh.Node("c").Files("held")[0], 20)
	must(t, os.Remove(mesh.Node("b").Files("held")[1]))
	result, err := c.Check(t.Context(), []string{"/"}, nil)
	must(t, err)
	got := fmt.Sprint(result.Damaged)
	if len(result.Damaged) != 2 || !strings.Contains(got, "{/damaged false") || !strings.Contains(got, "node c is damaged") || !strings.Contains(got, "node b is gone") {
		t.Errorf("got %s", got)
	}
}

func readerSource(name string, r io.Reader, size int64) Source {
	return Source{Path: name, Size: size, Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(r), nil }}
}
