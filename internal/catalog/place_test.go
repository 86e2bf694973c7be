package catalog_test

import (
	"slices"
	"testing"

	"github.com/mrmesh/mrnode/internal/catalog"
)

func TestPlacementIsEvenAndSpread(t *testing.T) {
	for _, zones := range []string{"xxx", "xxxxx", "xxxyyy", "xxyyzz"} {
		nodes := newYard(t, 0, zones).nodes()
		all := append(slices.Clone(nodes), catalog.Node{ID: "dead"}, catalog.Node{ID: "draining", Alive: true, Draining: true})
		zoneCount := len(slices.Compact([]byte(zones)))
		for copies := 1; copies <= 3; copies++ {
			load := map[string]int{}
			for turn := range uint64(len(nodes)) {
				inZone := map[string]bool{}
				for _, node := range catalog.Place(all, turn, "")[:copies] {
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
	if got := catalog.NodeIDs(catalog.Place(newYard(t, 0, "xxy").nodes(), 0, "b")); !slices.Equal(got, []string{"b", "c", "a"}) {
		t.Errorf("with b first, got %q", got)
	}
}

func TestPlacementFollowsFreeSpace(t *testing.T) {
	const turns = 4000
	nodes := newYard(t, 0, "xxxyz").nodes()
	for i, free := range []int64{1, 2, 3, 4, 0} {
		nodes[i].Free = free << 30
	}
	firsts := map[string]int64{}
	for turn := range uint64(turns) {
		order := catalog.Place(nodes, turn, "")
		if firsts[order[0].ID]++; order[0].Zone == order[1].Zone || order[4].ID != "e" {
			t.Fatalf("turn %d gives %q", turn, catalog.NodeIDs(order))
		}
	}
	for _, node := range nodes {
		if got, want := firsts[node.ID], turns*(node.Free>>30)/10; got < want-want/8 || got > want+want/8 {
			t.Errorf("node %s is first %d times, want about %d", node.ID, got, want)
		}
	}
}
