package blocks_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/blockfile"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/node/blocks"
	"github.com/mrmesh/mrnode/node/files/filestest"
	"github.com/mrmesh/mrnode/transfer"
)

func copier(t *testing.T, mesh *filestest.Mesh) *api.Copier {
	t.Helper()
	endpoint, err := transfer.Listen(transfer.Config{Addr: "127.0.0.1:0", Token: mesh.Token, Identity: transfer.Identity{Mesh: "test", Node: "z"}})
	must(t, err)
	t.Cleanup(func() { must(t, endpoint.Close()) })
	return &api.Copier{Dial: func(id string) api.Peer {
		return api.Peer{Transport: endpoint.Transport(transfer.Peer{Node: id, Addr: mesh.Node(id).Addr}, transfer.Bulk)}
	}}
}

func TestVerifyTellsSoundFromDamagedAndAbsent(t *testing.T) {
	t.Parallel()
	mesh := filestest.Start(t, 1)
	sound, _ := adopt(t, mesh, 200_000, 1)
	damaged, _ := adopt(t, mesh, 200_000, 1)
	damage(t, mesh.Node("a"), damaged.ID, 199_999)
	asked := append(make([]catalog.Block, 1500), sound, damaged, damaged)
	got, err := copier(t, mesh).Verify(t.Context(), "a", asked)
	must(t, err)
	if want := append(slices.Repeat([]api.Verdict{api.Absent}, 1500), api.Sound, api.Damaged, api.Damaged); !slices.Equal(got, want) {
		t.Errorf("got %d verdicts, which end in %q", len(got), got[len(got)-4:])
	}
	// The scrubber may have found it first, and still be setting it aside.
	filestest.Eventually(t, "the damage is counted once", func() bool { return mesh.Node("a").Store.Stats().Corrupt == 1 })
}

// orderTrim answers a node's next audit with an order to trim block in favour of
// keeper, and later ones with nothing. It returns whether the node is through with it.
func orderTrim(node *filestest.Node, block catalog.Block, keeper string, aroundVerify func(answer func())) (done func() bool) {
	var audits atomic.Int32
	block.Replicas, block.Nodes = 1, []string{keeper}
	node.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		switch req.URL.Path {
		case string(api.AuditBlocks):
			var findings catalog.Findings
			if audits.Add(1) == 1 {
				findings.Trim = []catalog.Block{block}
			}
			_, _ = w.Write(wire.Marshal(findings))
		case string(api.VerifyBlocks):
			aroundVerify(func() { next.ServeHTTP(w, req) })
		default:
			next.ServeHTTP(w, req)
		}
	})
	return func() bool { return audits.Load() > 1 }
}

func TestTwoLeadersCannotTrimEveryCopy(t *testing.T) {
	t.Parallel()
	mesh := filestest.Start(t, 2)
	block, data := adopt(t, mesh, 1000, 2)
	a, b := mesh.Node("a"), mesh.Node("b")
	// Each has asked the other before either answers, and both have answered before either acts.
	var asked, answered sync.WaitGroup
	asked.Add(2)
	answered.Add(2)
	around := func(answer func()) {
		asked.Done()
		asked.Wait()
		answer()
		answered.Done()
		answered.Wait()
	}
	doneA, doneB := orderTrim(a, block, "b", around), orderTrim(b, block, "a", around)
	name(t, mesh, block)
	filestest.Eventually(t, "both have followed their orders", func() bool { return doneA() && doneB() })
	if !holds(a, block.ID, data) && !holds(b, block.ID, data) {
		t.Error("no copy is left")
	}
}

func TestTrimCountsOnlyCopiesThatAreSoundNow(t *testing.T) {
	t.Parallel()
	mesh := filestest.Start(t, 2)
	block, data := adopt(t, mesh, 200_000, 2)
	damage(t, mesh.Node("b"), block.ID, 150_000)
	done := orderTrim(mesh.Node("a"), block, "b", nil)
	name(t, mesh, block)
	filestest.Eventually(t, "a has followed its order", done)
	if !holds(mesh.Node("a"), block.ID, data) {
		t.Error("the last sound copy is gone")
	}
}

func TestCopiesDamagedInDifferentPlacesAddUp(t *testing.T) {
	t.Parallel()
	mesh := filestest.Start(t, 2)
	block, data := adopt(t, mesh, 1<<20, 2)
	for i, node := range mesh.Nodes {
		damage(t, node, block.ID, 100+i*900_000)
		node.Store.ReportCorrupt(block.ID)
	}
	name(t, mesh, block)
	filestest.Eventually(t, "both copies are whole", func() bool {
		return holds(mesh.Node("a"), block.ID, data) && holds(mesh.Node("b"), block.ID, data)
	})
}

func TestDrainingNodeEmptiesAndTakesNothing(t *testing.T) {
	t.Parallel()
	mesh := filestest.Start(t, 3)
	block, data := adopt(t, mesh, 1000, 1)
	name(t, mesh, block)
	must(t, os.Remove(mesh.Node("b").Store.TempDir())) // so that only c can store
	mesh.Drain("a")
	a := mesh.Node("a")
	filestest.Eventually(t, "a is empty", func() bool { return len(a.Files("held")) == 0 })
	if got := listed(mesh, block.ID).Nodes; !slices.Equal(got, []string{"c"}) || !holds(mesh.Node("c"), block.ID, data) {
		t.Errorf("the block is on %q", got)
	}
	if stats := mesh.Node("c").Store.Stats(); stats.RepairedBytes != block.Size {
		t.Errorf("the counts of c are %+v", stats)
	}
	receipt, err := copier(t, mesh).Write(t.Context(), catalog.BlockID{Lease: 99}, 1, func() io.Reader { return strings.NewReader("x") }, []string{"a", "c"}, 1)
	if err != nil || !slices.Equal(receipt.Stored, []string{"c"}) || !strings.Contains(receipt.Failed["a"], "draining") {
		t.Errorf("a put gave %+v, %v", receipt, err)
	}
}

type noLeader struct{}

func (noLeader) Exchange(context.Context, string, []byte) ([]byte, error) {
	return nil, errors.New("no leader")
}

// runUntil opens the store in dir, runs it until its counts satisfy done, and returns them.
func runUntil(t *testing.T, dir, what string, done func(blocks.Stats) bool) blocks.Stats {
	t.Helper()
	store, err := blocks.Open(blocks.Config{Dir: dir, Leader: noLeader{}})
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { store.Run(ctx) })
	filestest.Eventually(t, what, func() bool { return done(store.Stats()) })
	stop()
	running.Wait()
	return store.Stats()
}

func TestScrubberFindsRotAndKeepsItsPlace(t *testing.T) {
	t.Parallel()
	const first, second = 1000, 8 << 20
	dir := t.TempDir()
	path := func(i int) string {
		return filepath.Join(dir, "held", catalog.BlockID{Lease: catalog.Lease(i)}.String())
	}
	must(t, os.Mkdir(filepath.Join(dir, "held"), 0o700))
	for i, size := range []int{first, second, 10} {
		file, err := blockfile.Create(path(i))
		must(t, err)
		_, err = file.Write(bytes.Repeat([]byte("x"), size))
		must(t, errors.Join(err, file.Close()))
	}
	filestest.Damage(t, path(2), 10)
	if runUntil(t, dir, "the second block is begun", func(s blocks.Stats) bool { return s.ScrubbedBytes > first }).Corrupt > 0 {
		t.Skip("this process was held up for the whole pass")
	}
	stats := runUntil(t, dir, "the rot is found", func(s blocks.Stats) bool { return s.Corrupt > 0 })
	if stats.ScrubbedBytes > second {
		t.Errorf("the second start read %d bytes", stats.ScrubbedBytes)
	}
	if set, _ := filepath.Glob(filepath.Join(dir, "quarantine", "*")); len(set) != 1 || filepath.Base(set[0]) != filepath.Base(path(2)) {
		t.Errorf("set aside: %q", set)
	}
}
