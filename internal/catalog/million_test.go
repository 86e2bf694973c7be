package catalog_test

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"testing"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// manyFiles returns a put of files in folders of a thousand, under a new lease.
func manyFiles(t testing.TB, c *catalog.Catalog, files, perBlock int) catalog.Command {
	all := catalog.Put{Lease: apply(t, c, catalog.Command{OpenLease: &struct{}{}}).Lease}
	nodes := []string{"0123456789abcdef0123456789abcde0", "0123456789abcdef0123456789abcde1", "0123456789abcdef0123456789abcde2"}
	for i := range files {
		id := catalog.BlockID{Lease: all.Lease, Nonce: uint64(i/perBlock) * 0x9e3779b97f4a7c15}
		if i%perBlock == 0 {
			all.Blocks = append(all.Blocks, catalog.Block{ID: id, Size: int64(perBlock) * 1000, Replicas: 3, Nodes: nodes})
		}
		all.Files = append(all.Files, catalog.File{
			Path: fmt.Sprintf("/data/%03d/file-%03d.txt", i/1000, i%1000), Size: 1000, Sum: catalog.Sum{1},
			Extents: []catalog.Extent{{Block: id, Offset: int64(i%perBlock) * 1000, Length: 1000}},
		})
	}
	return catalog.Command{Put: &all}
}

func TestLargeFolderIsFreedInSteps(t *testing.T) {
	c := catalog.New()
	apply(t, c, manyFiles(t, c, 50_000, 1000))
	apply(t, c, catalog.Command{Remove: &catalog.Remove{Paths: []string{"/data"}, Recursive: true, SkipTrash: true}})
	if len(c.Walk("/")) > 0 || len(c.Blocks) < 25 {
		t.Fatalf("one command leaves %d names and %d of 50 blocks", len(c.Walk("/")), len(c.Blocks))
	}
	for c.NeedsPurge(1) {
		c = restore(t, wire.Marshal(c))
		apply(t, c, catalog.Command{Purge: &struct{}{}})
	}
	if len(c.Blocks)+len(c.Names) > 0 {
		t.Errorf("%d blocks and %d pages are left", len(c.Blocks), len(c.Names))
	}
}

func heapInUse() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func BenchmarkMillionFiles(b *testing.B) {
	b.Run("shared blocks", func(b *testing.B) { benchmarkMillion(b, 1000) })
	b.Run("own blocks", func(b *testing.B) { benchmarkMillion(b, 1) })
}

func benchmarkMillion(b *testing.B, perBlock int) {
	c := catalog.New()
	apply(b, c, manyFiles(b, c, 1_000_000, perBlock))
	snapshot := wire.Marshal(c)
	timed := func(name string, run func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
		})
	}
	timed("list", func() { c.List("/data/500", catalog.Page{}) })
	timed("du", func() { c.Measure("/") })
	timed("glob", func() { _, _, _ = c.Glob("/**/file-007.txt", catalog.Page{}) })
	timed("snapshot", func() { wire.Marshal(c) })
	timed("digest", func() { sha256.Sum256(wire.Marshal(c)) })
	b.Run("restore", func(b *testing.B) {
		var restored *catalog.Catalog
		before := heapInUse()
		for b.Loop() {
			restored = restore(b, snapshot)
		}
		b.ReportMetric(float64(heapInUse()-before)/1e6, "heap-MB")
		b.ReportMetric(float64(len(snapshot))/1e6, "snapshot-MB")
		runtime.KeepAlive(restored)
	})
	b.Run("put", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			empty := catalog.New()
			cmd := manyFiles(b, empty, 1_000_000, perBlock)
			b.StartTimer()
			apply(b, empty, cmd)
		}
	})
	b.Run("purge step", func(b *testing.B) {
		for b.Loop() {
			if !c.NeedsPurge(1) {
				b.StopTimer()
				c = restore(b, snapshot)
				apply(b, c, catalog.Command{Remove: &catalog.Remove{Paths: []string{"/data"}, Recursive: true, SkipTrash: true}})
				b.StartTimer()
			}
			apply(b, c, catalog.Command{Purge: &struct{}{}})
		}
	})
}
