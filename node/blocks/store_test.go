package blocks_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/blockfile"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/node/blocks"
	"github.com/mrmesh/mrnode/node/files/filestest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func commit(t *testing.T, mesh *filestest.Mesh, cmd catalog.Command) catalog.Result {
	t.Helper()
	result, err := mesh.Commit(t.Context(), rand.Text(), cmd)
	must(t, err)
	return result
}

// adopt gives node a a block of random bytes under a new lease.
func adopt(t *testing.T, mesh *filestest.Mesh, size, replicas int) (catalog.Block, []byte) {
	t.Helper()
	store, data := mesh.Node("a").Store, make([]byte, size)
	rand.Read(data)
	path := filepath.Join(store.TempDir(), "output")
	file, err := blockfile.Create(path)
	must(t, err)
	_, err = file.Write(data)
	must(t, errors.Join(err, file.Close()))
	block, err := store.Adopt(t.Context(), path, commit(t, mesh, catalog.Command{OpenLease: &struct{}{}}).Lease, replicas)
	must(t, err)
	return block, data
}

func name(t *testing.T, mesh *filestest.Mesh, block catalog.Block) {
	t.Helper()
	file := catalog.File{Path: "/" + block.ID.String(), Size: block.Size, Extents: []catalog.Extent{{Block: block.ID, Length: block.Size}}}
	commit(t, mesh, catalog.Command{Put: &catalog.Put{Lease: block.ID.Lease, Blocks: []catalog.Block{block}, Files: []catalog.File{file}}})
}

func listed(mesh *filestest.Mesh, id catalog.BlockID) (block catalog.Block) {
	_ = mesh.Read(context.Background(), func(c *catalog.Catalog, _ []catalog.Node) error { // it cannot fail
		block, _ = c.Block(id)
		return nil
	})
	return block
}

func holds(node *filestest.Node, id catalog.BlockID, want []byte) bool {
	path, _ := node.Store.Path(id)
	file, err := blockfile.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var got bytes.Buffer
	_, err = got.ReadFrom(file.Range(0, file.Size()))
	return err == nil && bytes.Equal(got.Bytes(), want)
}

func damage(t *testing.T, node *filestest.Node, id catalog.BlockID, offset int) {
	t.Helper()
	path, _ := node.Store.Path(id)
	filestest.Damage(t, path, offset)
}

func TestAdoptPassesOverBadNodes(t *testing.T) {
	t.Parallel()
	mesh := filestest.Start(t, 5)
	// The chain is c, d, e, b: c relays, d is frozen and e cannot write.
	mesh.Node("d").Freeze()
	must(t, os.Remove(mesh.Node("e").Store.TempDir()))
	mesh.SetAlive("b", false)
	adopt(t, mesh, 0, 1)
	mesh.SetAlive("b", true)
	block, data := adopt(t, mesh, 12<<20, 3) // more than a relay keeps in memory
	if got := slices.Sorted(slices.Values(block.Nodes)); !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Fatalf("the copies are on %q", got)
	}
	for _, id := range block.Nodes {
		if !holds(mesh.Node(id), block.ID, data) {
			t.Errorf("node %s lacks a true copy", id)
		}
	}
}

func TestReadGoesOnAfterAStall(t *testing.T) {
	t.Parallel()
	mesh := filestest.Start(t, 3)
	block, data := adopt(t, mesh, 1<<20, 3)
	damage(t, mesh.Node("a"), block.ID, 300_000)
	block.Nodes = []string{"a", "b"} // so that b is asked before c
	mesh.Node("b").Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if req.URL.Path == api.GetBlockPath {
			req.URL.RawQuery = "length=300000&" + req.URL.RawQuery
			defer func() { <-req.Context().Done() }()
		}
		next.ServeHTTP(w, req)
	})
	var got bytes.Buffer
	must(t, mesh.Node("a").Store.Read(t.Context(), block, 10, block.Size-20, &got))
	if !bytes.Equal(got.Bytes(), data[10:len(data)-10]) {
		t.Error("the bytes differ")
	}
}

func TestDamagedAndDeletedCopiesAreReplaced(t *testing.T) {
	t.Parallel()
	mesh := filestest.Start(t, 3)
	block, data := adopt(t, mesh, 200_000, 3)
	name(t, mesh, block)
	damage(t, mesh.Node("a"), block.ID, 100)
	must(t, os.Remove(mesh.Node("b").Files("held")[0]))
	for _, node := range mesh.Nodes {
		node.Store.ReportCorrupt(block.ID)
	}
	if len(mesh.Node("c").Files("quarantine")) > 0 {
		t.Error("a sound copy was set aside")
	}
	filestest.Eventually(t, "all three copies are back", func() bool {
		return holds(mesh.Node("a"), block.ID, data) && holds(mesh.Node("b"), block.ID, data) &&
			len(listed(mesh, block.ID).Nodes) == 3 && len(mesh.Node("a").Files("quarantine")) == 0
	})
}

func TestDamagedLastCopyIsKept(t *testing.T) {
	t.Parallel()
	mesh := filestest.Start(t, 2)
	block, data := adopt(t, mesh, 200_000, 1)
	name(t, mesh, block)
	damage(t, mesh.Node("a"), block.ID, 150_000)
	var got bytes.Buffer
	if err := mesh.Node("b").Store.Read(t.Context(), block, 0, block.Size, &got); wire.KindOf(err) != wire.Corrupt || !bytes.HasPrefix(data, got.Bytes()) {
		t.Fatalf("reading gave %d bytes and %v", got.Len(), err)
	}
	filestest.Eventually(t, "the block counts as missing", func() bool { return len(listed(mesh, block.ID).Nodes) == 0 })
	got.Reset()
	must(t, mesh.Node("b").Store.Read(t.Context(), listed(mesh, block.ID), 0, 1000, &got))
	if !bytes.Equal(got.Bytes(), data[:1000]) {
		t.Error("the sound part differs")
	}
}

func TestRepairFollowsLossAndJoining(t *testing.T) {
	t.Parallel()
	mesh := filestest.Start(t, 3)
	mesh.SetAlive("c", false)
	block, data := adopt(t, mesh, 1000, 2)
	name(t, mesh, block)
	mesh.SetAlive("b", false)
	mesh.SetAlive("c", true)
	filestest.Eventually(t, "c is listed", func() bool { return slices.Contains(listed(mesh, block.ID).Nodes, "c") })
	if !holds(mesh.Node("c"), block.ID, data) {
		t.Error("c lacks a true copy")
	}
}

func TestOnlyAbandonedBlocksAreDeleted(t *testing.T) {
	t.Parallel()
	mesh := filestest.Start(t, 1)
	uploading, uploadingData := adopt(t, mesh, 10, 1)
	named, namedData := adopt(t, mesh, 10, 1)
	abandoned, _ := adopt(t, mesh, 10, 1)
	name(t, mesh, named)
	commit(t, mesh, catalog.Command{CloseLease: &abandoned.ID.Lease})
	node := mesh.Node("a")
	filestest.Eventually(t, "the abandoned block is gone", func() bool {
		_, there := node.Store.Path(abandoned.ID)
		return !there
	})
	if !holds(node, uploading.ID, uploadingData) || !holds(node, named.ID, namedData) {
		t.Error("a block that is needed was deleted")
	}
}

func TestOpenRemovesUnfinishedFiles(t *testing.T) {
	config := blocks.Config{Dir: t.TempDir()}
	store, err := blocks.Open(config)
	must(t, err)
	must(t, os.MkdirAll(filepath.Join(store.TempDir(), "attempt", "output"), 0o700))
	_, err = blocks.Open(config)
	must(t, err)
	if left, err := os.ReadDir(store.TempDir()); err != nil || len(left) > 0 {
		t.Errorf("left: %v, %v", left, err)
	}
}
