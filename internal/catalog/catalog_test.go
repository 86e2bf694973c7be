package catalog_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/wire"
)

func apply(t testing.TB, c *catalog.Catalog, cmd catalog.Command) catalog.Result {
	t.Helper()
	result, err := c.Apply(cmd, 1)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// put stores files of one byte in one new block, which should have three copies.
func put(t testing.TB, c *catalog.Catalog, holders []string, paths ...string) catalog.BlockID {
	t.Helper()
	id := catalog.BlockID{Lease: apply(t, c, catalog.Command{OpenLease: &struct{}{}}).Lease, Nonce: 7}
	cmd := catalog.Put{Lease: id.Lease, Blocks: []catalog.Block{{ID: id, Size: 1, Replicas: 3, Nodes: holders}}}
	for _, p := range paths {
		cmd.Files = append(cmd.Files, catalog.File{Path: p, Size: 1, Extents: []catalog.Extent{{Block: id, Length: 1}}})
	}
	apply(t, c, catalog.Command{Put: &cmd})
	return id
}

// liveNodes names each node by a letter, and puts it in the zone at the same place in zones.
func liveNodes(zones string) []catalog.Node {
	nodes := make([]catalog.Node, len(zones))
	for i := range nodes {
		nodes[i] = catalog.Node{ID: string(rune('a' + i)), Zone: zones[i : i+1], Alive: true}
	}
	return nodes
}

func TestCleanPath(t *testing.T) {
	for in, want := range map[string]string{"mesh:": "/", "a//b/./": "/a/b", "mesh:/a..b": "/a..b", "/\xff é": "/\xff é"} {
		if got, err := catalog.CleanPath(in); got != want || err != nil {
			t.Errorf("CleanPath(%q) = %q, %v; want %q", in, got, err, want)
		}
	}
	for _, in := range []string{"", "..", "/a/../b", "/a\nb", "/\x00", "/\u009b", strings.Repeat("n", 256), strings.Repeat("/n", 2049)} {
		if _, err := catalog.CleanPath(in); wire.KindOf(err) != wire.Invalid {
			t.Errorf("CleanPath(%.20q) gave %v", in, err)
		}
	}
}

func TestDeepestPathSurvivesSnapshot(t *testing.T) {
	c, restored, deep := catalog.New(), catalog.New(), strings.Repeat("/n", 2048)
	put(t, c, []string{"a"}, deep)
	if err := wire.Unmarshal(wire.Marshal(c), restored); err != nil {
		t.Fatal(err)
	}
	restored.Reindex()
	if got := catalog.FilesOf(restored.Walk("/")); len(got) != 1 || got[0].Path != deep {
		t.Errorf("got %d files", len(got))
	}
}

func TestPatterns(t *testing.T) {
	c := catalog.New()
	put(t, c, []string{"a"}, "/d/_x", "/d/a", "/d/s/b", "/d/[a]")
	for _, test := range []struct{ pattern, glob, match string }{
		{"mesh:d", "/d", "/d/[a] /d/a /d/s/b"},
		{"/d/*", "/d/[a] /d/_x /d/a /d/s", "/d/[a] /d/a /d/s/b"},
		{"/d/*/", "/d/s", "/d/s/b"},
		{"/d/[a]", "/d/[a]", "/d/[a]"},
		{"/**/{a,b}", "/d/a /d/s/b", "/d/a /d/s/b"},
		{"/d/z*", "", ""},
	} {
		var globbed, matched []string
		entries, globErr := c.Glob(test.pattern)
		for _, entry := range entries {
			globbed = append(globbed, entry.Path)
		}
		files, matchErr := c.Match([]string{test.pattern}, nil)
		for _, file := range files {
			matched = append(matched, file.Path)
		}
		if strings.Join(globbed, " ") != test.glob || strings.Join(matched, " ") != test.match ||
			(globErr != nil) != (test.glob == "") || (matchErr != nil) != (test.match == "") {
			t.Errorf("%s: Glob gave %q, %v; Match gave %q, %v", test.pattern, globbed, globErr, matched, matchErr)
		}
	}
}

func TestPlacementIsEvenAndSpread(t *testing.T) {
	for _, zones := range []string{"xxx", "xxxxx", "xxxyyy", "xxyyzz"} {
		nodes := liveNodes(zones)
		zoneCount := len(slices.Compact([]byte(zones)))
		for copies := 1; copies <= 3; copies++ {
			load := map[string]int{}
			for turn := range uint64(len(nodes)) {
				inZone := map[string]bool{}
				for _, node := range catalog.Place(append(nodes, catalog.Node{ID: "dead"}), turn, "")[:copies] {
					load[node.ID]++
					inZone[node.Zone] = true
				}
				if len(inZone) != min(copies, zoneCount) {
					t.Errorf("%s: %d copies lie in %d zones", zones, copies, len(inZone))
				}
			}
			if slices.ContainsFunc(nodes, func(n catalog.Node) bool { return load[n.ID] != copies }) {
				t.Errorf("%s: %d copies are dealt as %v", zones, copies, load)
			}
		}
	}
	if got := catalog.NodeIDs(catalog.Place(liveNodes("xxy"), 0, "b")); !slices.Equal(got, []string{"b", "c", "a"}) {
		t.Errorf("with b first, got %q", got)
	}
}

func TestRepairWaitsAndChoosesJustEnoughNodes(t *testing.T) {
	const after = 10 * time.Minute
	for _, test := range []struct {
		name, holders, lost string
		lostFor, leading    time.Duration
		fetchers            int
		recheck             time.Duration
	}{
		{"healthy", "abc", "", 0, time.Hour, 0, 0},
		{"never had enough", "a", "", 0, time.Hour, 2, 0},
		{"just elected", "a", "", 0, time.Second, 0, 2 * time.Second},
		{"briefly lost", "abc", "c", time.Minute, time.Hour, 0, 9 * time.Minute},
		{"long lost", "abc", "c", time.Hour, time.Hour, 1, 0},
		{"lost while the mesh was off", "abc", "c", time.Hour, time.Minute, 0, 9 * time.Minute},
		{"last copy", "abc", "bc", 3 * time.Minute, time.Hour, 2, 0},
		{"no source", "abc", "abc", time.Hour, time.Hour, 0, 0},
	} {
		c, nodes, now := catalog.New(), liveNodes("xxxxxx"), int64(48*time.Hour)
		put(t, c, strings.Split(test.holders, ""), "/f")
		for i, node := range nodes {
			nodes[i].Alive, nodes[i].LostAt = !strings.Contains(test.lost, node.ID), now-int64(test.lostFor)
		}
		fetchers, recheck := 0, time.Duration(0)
		for _, node := range nodes {
			findings := c.Audit(catalog.Inventory{Node: node.ID, RepairAfter: after}, nodes, now, test.leading)
			fetchers, recheck = fetchers+len(findings.Fetch), max(recheck, findings.Recheck)
		}
		if fetchers != test.fetchers || recheck != test.recheck {
			t.Errorf("%s: %d nodes fetch, recheck after %v; want %d, %v", test.name, fetchers, recheck, test.fetchers, test.recheck)
		}
	}
}

func TestAuditAndHealth(t *testing.T) {
	c, nodes := catalog.New(), liveNodes("xxx")
	two, one := put(t, c, []string{"a", "b"}, "/two"), put(t, c, []string{"a"}, "/one")
	lacking, unlisted := put(t, c, []string{"a", "b", "c"}, "/lacking"), put(t, c, []string{"gone"}, "/unlisted")
	inventory := catalog.Inventory{Node: "c", Blocks: []catalog.BlockID{unlisted}, Quarantined: []catalog.BlockID{lacking}}
	got := c.Audit(inventory, nodes, 1, time.Hour)
	if len(got.Delete) > 0 || !slices.Equal(got.Lacking, inventory.Quarantined) || !slices.Equal(got.Unlisted, inventory.Blocks) ||
		len(got.Fetch) != 2 || got.Fetch[0].ID != one || got.Fetch[1].ID != two {
		t.Errorf("got %+v", got)
	}
	if total, under, missing := c.Health(nodes); total != 4 || under != 2 || missing != 1 {
		t.Errorf("health is %d, %d, %d", total, under, missing)
	}
}

func BenchmarkMillionFiles(b *testing.B) {
	c := catalog.New()
	for folder := range 1000 {
		paths := make([]string, 1000)
		for i := range paths {
			paths[i] = fmt.Sprintf("/data/%d/file-%d.txt", folder, i)
		}
		put(b, c, []string{"a"}, paths...)
	}
	b.Run("list", func(b *testing.B) {
		for b.Loop() {
			c.List("/data/500")
		}
	})
	b.Run("snapshot", func(b *testing.B) {
		for b.Loop() {
			b.SetBytes(int64(len(wire.Marshal(c))))
		}
	})
	b.Run("restore", func(b *testing.B) {
		snapshot := wire.Marshal(c)
		for b.Loop() {
			restored := catalog.New()
			if err := wire.Unmarshal(snapshot, restored); err != nil {
				b.Fatal(err)
			}
			restored.Reindex()
		}
	})
}
