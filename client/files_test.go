package client

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/node/files/filestest"
)

// writeTree makes a folder of files. A name that ends with a slash is a folder.
func writeTree(t *testing.T, tree map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range tree {
		must(t, os.MkdirAll(filepath.Dir(root+"/"+name), 0o700))
		if !strings.HasSuffix(name, "/") {
			must(t, os.WriteFile(root+"/"+name, []byte(content), 0o600))
		}
	}
	return root
}

func readTree(t *testing.T, root string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			tree[name+"/"] = ""
			return err
		}
		data, err := os.ReadFile(filepath.Join(root, name))
		tree[name] = string(data)
		return err
	}))
	return tree
}

func randomText(rng *rand.Rand, size int) string {
	text := make([]byte, size)
	for i := range text {
		text[i] = "abcdefghijklmnopqrs\n"[rng.IntN(20)]
	}
	return string(text)
}

func catString(t *testing.T, c *Client, patterns ...string) string {
	t.Helper()
	var out strings.Builder
	must(t, c.Cat(t.Context(), &out, patterns...))
	return out.String()
}

func TestRandomTreesComeBackTheSame(t *testing.T) {
	_, c := startMesh(t, 3)
	for seed, blockSize := range []int64{30_000, smallFile, chunkSize, 0} {
		rng := rand.New(rand.NewPCG(uint64(seed), 0))
		tree, visible := map[string]string{"empty/": "", "_hidden": "h"}, ""
		for i, size := range []int{0, 1, 500, smallFile, smallFile + 1, chunkSize, 0, rng.IntN(1000), rng.IntN(1 << 20), 0} {
			name := fmt.Sprintf("d%d/f%d", i/4, i)
			tree[name] = randomText(rng, size)
			visible += tree[name]
		}
		local, dest, back := writeTree(t, tree), fmt.Sprint("/trees/", seed), filepath.Join(t.TempDir(), "back")
		result, err := c.Put(t.Context(), []string{local}, dest, PutOptions{BlockSize: blockSize})
		must(t, err)
		must(t, c.Get(t.Context(), dest, back, GetOptions{}))
		if want := (PutResult{Files: 11, Bytes: int64(len(visible)) + 1, Replicas: 3, FewestCopies: 3}); result != want {
			t.Errorf("seed %d: got %+v, want %+v", seed, result, want)
		}
		if !maps.Equal(readTree(t, back), readTree(t, local)) || catString(t, c, dest) != visible {
			t.Errorf("seed %d: the files differ", seed)
		}
	}
}

func TestManySmallFilesShareBlocksAndGoInParts(t *testing.T) {
	mesh, c := startMesh(t, 1)
	tree, want := map[string]string{}, ""
	for i := range 1500 {
		tree[fmt.Sprintf("%0250d", i)] = fmt.Sprintln(i)
		want += fmt.Sprintln(i)
	}
	result, err := c.Put(t.Context(), []string{writeTree(t, tree)}, "/many", PutOptions{})
	must(t, err)
	if blocks := len(mesh.Node("a").Files("held")); blocks != 1 || result.FewestCopies != 1 || catString(t, c, "/many") != want {
		t.Errorf("%d blocks, %+v", blocks, result)
	}
}

func TestSingleCopiesAreDealtEvenly(t *testing.T) {
	mesh, c := startMesh(t, 3)
	options := PutOptions{Replicas: 1, BlockSize: 10}
	for i, blocks := range []int{1, 1, 4, 2, 1} {
		_, err := c.PutReader(t.Context(), strings.NewReader(strings.Repeat("123456789\n", blocks)), fmt.Sprint("/", i), options)
		must(t, err)
	}
	for _, node := range mesh.Nodes {
		if n := len(node.Files("held")); n != 3 {
			t.Errorf("node %s has %d of 9 blocks", node.ID, n)
		}
	}
	_, err := c.PutReader(t.Context(), strings.NewReader("\x1f\x8b\x08"+strings.Repeat("z", 50)), "/packed", options)
	must(t, err)
	infos, err := c.Stat(t.Context(), "/packed")
	must(t, err)
	if blocks := infos[0].Blocks; len(blocks) != 6 || slices.ContainsFunc(blocks, func(b BlockInfo) bool { return b.Nodes[0] != blocks[0].Nodes[0] }) {
		t.Errorf("a compressed file's blocks are not together: %+v", blocks)
	}
}

func TestFrozenNodeIsPassedOver(t *testing.T) {
	mesh, c := startMesh(t, 3)
	text, options := randomText(rand.New(rand.NewPCG(1, 0)), 1<<20), PutOptions{BlockSize: 100_000}
	_, err := c.PutReader(t.Context(), strings.NewReader(text), "/before", options)
	must(t, err)
	mesh.Node("b").Freeze()
	result, err := c.PutReader(t.Context(), strings.NewReader(text), "/after", options)
	must(t, err)
	if result.FewestCopies != 2 || catString(t, c, "/before", "/after") != text+text {
		t.Errorf("got %+v, or other bytes", result)
	}
}

func TestFailedPutsLeaveNothing(t *testing.T) {
	mesh, c := startMesh(t, 1)
	broken := io.MultiReader(strings.NewReader("short"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := c.PutReader(t.Context(), broken, "/d/f", PutOptions{}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a reader that fails: %v", err)
	}

	// The file has more blocks than can be under way, so it is still being read.
	local := writeTree(t, map[string]string{"f": strings.Repeat("x", 100*parallelSends*1000)})
	var once sync.Once
	mesh.Node("a").Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if req.URL.Path == api.PutBlockPath {
			once.Do(func() { _ = os.Truncate(local+"/f", 1) }) // or else the put succeeds
		}
		next.ServeHTTP(w, req)
	})
	if _, err := c.Put(t.Context(), []string{local}, "/d", PutOptions{BlockSize: 20_000}); err == nil || !strings.Contains(err.Error(), "changed while") {
		t.Errorf("a file that changes: %v", err)
	}

	must(t, os.Symlink(".", local+"/loop"))
	if _, err := c.Put(t.Context(), []string{local}, "/d", PutOptions{}); err == nil || !strings.Contains(err.Error(), "loop is a link") {
		t.Errorf("a loop of links: %v", err)
	}
	if infos, err := c.List(t.Context(), "/"); err != nil || len(infos) > 0 {
		t.Errorf("the mesh holds %v, %v", infos, err)
	}
	filestest.Eventually(t, "the blocks are collected", func() bool { return len(mesh.Node("a").Files("held")) == 0 })
}

func TestNothingIsOverwrittenOrHalfWritten(t *testing.T) {
	mesh, c := startMesh(t, 1)
	local := writeTree(t, map[string]string{"a": "old", "b": "bee"})
	_, err := c.Put(t.Context(), []string{local + "/a", local + "/b"}, "/d", PutOptions{})
	must(t, err)
	if _, err := c.PutReader(t.Context(), strings.NewReader("new"), "/d/a", PutOptions{}); wire.KindOf(err) != wire.Exists {
		t.Errorf("a put over a file: %v", err)
	}
	for _, get := range [][2]string{{"/d/b", local + "/a"}, {"/d/*", local}} {
		if err := c.Get(t.Context(), get[0], get[1], GetOptions{}); wire.KindOf(err) != wire.Exists {
			t.Errorf("get %q: %v", get, err)
		}
	}
	filestest.Damage(t, mesh.Node("a").Files("held")[0], 9)
	if err := c.Get(t.Context(), "/d", local, GetOptions{}); wire.KindOf(err) != wire.Corrupt || !strings.Contains(err.Error(), "/d/a") {
		t.Errorf("a get of damaged data: %v", err)
	}
	escaping := located{files: []catalog.File{{Path: "../escaped"}}}
	if err := c.save(t.Context(), escaping, []string{"."}, local+"/out", "", nil); wire.KindOf(err) != wire.Invalid {
		t.Errorf("a name that leaves its folder: %v", err)
	}
	if got := readTree(t, local); !maps.Equal(got, map[string]string{"./": "", "a": "old", "b": "bee"}) {
		t.Errorf("the local folder holds %q", got)
	}
}

func TestForcedGetDoesNotMixTwoOutputs(t *testing.T) {
	_, c := startMesh(t, 1)
	_, err := c.Put(t.Context(), []string{writeTree(t, map[string]string{"_SUCCESS": "", "part-00000": "new"})}, "/out", PutOptions{})
	must(t, err)
	local := writeTree(t, map[string]string{"out/_SUCCESS": "", "out/part-00000": "old", "out/part-00001": "older", "out/notes": "mine"})
	before := readTree(t, local)
	err = c.Get(t.Context(), "/out", local, GetOptions{Force: true})
	if wire.KindOf(err) != wire.Exists || !strings.Contains(err.Error(), "out/part-00001") || !maps.Equal(readTree(t, local), before) {
		t.Fatalf("got %v and %q", err, readTree(t, local))
	}
	must(t, os.Remove(local+"/out/part-00001"))
	must(t, c.Get(t.Context(), "/out", local, GetOptions{Force: true}))
	if got := readTree(t, local); got["out/part-00000"] != "new" || got["out/notes"] != "mine" {
		t.Errorf("the local folder holds %q", got)
	}
}

func TestAnOutputThatIsHalfReplacedHasNoMarker(t *testing.T) {
	local := writeTree(t, map[string]string{
		"new/_SUCCESS": "", "new/part-00000": "new", // the next part is missing, so the move stops there
		"out/_SUCCESS": "", "out/part-00000": "old", "out/part-00001": "old",
	})
	tree := []catalog.Entry{{File: catalog.File{Path: "/out"}, Folder: true}}
	for _, name := range []string{"_SUCCESS", "part-00000", "part-00001"} {
		tree = append(tree, catalog.Entry{File: catalog.File{Path: "/out/" + name}})
	}
	err := placeOver(local+"/new", local+"/out", tree)
	got := readTree(t, local)
	if _, marked := got["out/_SUCCESS"]; err == nil || marked || got["out/part-00000"] != "new" {
		t.Errorf("got %v and %q", err, got)
	}
}

func TestReadAheadKeepsOrder(t *testing.T) {
	_, c := startMesh(t, 2)
	data := make([]byte, 2*segmentSize+5)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it cannot fail
	_, err := c.PutReader(t.Context(), bytes.NewReader(data), "/f", PutOptions{Replicas: 2})
	must(t, err)
	if catString(t, c, "/f", "/f", "/f", "/f") != strings.Repeat(string(data), 4) {
		t.Error("the bytes differ")
	}
}
