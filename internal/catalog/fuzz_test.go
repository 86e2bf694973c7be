package catalog_test

import (
	"bytes"
	"testing"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// FuzzCommands checks that no commands, however odd, bring a replica down, make
// it differ from a restored one, or leave a file without its blocks or a block
// without a user.
func FuzzCommands(f *testing.F) {
	block := catalog.Block{ID: catalog.BlockID{Lease: 2, Nonce: 1}, Size: 9, Replicas: 1, Nodes: []string{"a"}}
	file := catalog.File{Path: "/d/a", Size: 4, Extents: []catalog.Extent{{Block: block.ID, Offset: 5, Length: 4}}}
	for _, commands := range [][]catalog.Command{
		{{Stage: &catalog.Put{Lease: 2, Blocks: []catalog.Block{block}}}, {Put: &catalog.Put{Lease: 2, Part: 1, Files: []catalog.File{file}, Force: true}}},
		{{Keep: &catalog.Keep{Lease: 2, Key: "k", Blocks: []catalog.KeptBlock{{Block: block}}}}, {CloseLease: &block.ID.Lease}, {Purge: &struct{}{}}},
		{{Mkdir: []string{"/e/f", "/"}}, {Move: &catalog.Move{Steps: []catalog.Step{{From: "/d", To: "/e/f"}}, Force: true}}},
		{{Move: &catalog.Move{Steps: []catalog.Step{{Trash: 1, From: "/gone/c", To: "/d/c"}}}}, {EmptyTrash: &struct{}{}}},
		{{Remove: &catalog.Remove{Paths: []string{"/d/s", "/d"}, Recursive: true, SkipTrash: true}}},
		{{Copies: &catalog.Copies{Node: "b", Gained: []catalog.BlockID{{Lease: 1, Nonce: 7}}}}},
	} {
		f.Add(wire.Marshal(commands))
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var commands []catalog.Command
		if wire.Unmarshal(encoded, &commands) != nil {
			return
		}
		c := catalog.New()
		put(t, c, []string{"a"}, "/d/a", "/d/s/b", "/gone/c")
		apply(t, c, catalog.Command{Remove: &catalog.Remove{Paths: []string{"/gone"}, Recursive: true}})
		apply(t, c, catalog.Command{OpenLease: &struct{}{}})
		for i, cmd := range commands {
			before := wire.Marshal(c)
			restored, now := restore(t, before), int64(i)*int64(catalog.TrashTerm)
			_, refusal := c.Apply(cmd, now)
			_, other := restored.Apply(cmd, now)
			if after := wire.Marshal(c); (refusal == nil) != (other == nil) || !bytes.Equal(after, wire.Marshal(restored)) {
				t.Fatal("the replicas differ")
			} else if refusal != nil && !bytes.Equal(before, after) {
				t.Fatalf("a refusal changed the state: %v", refusal)
			}
		}
		checkBlocksAreThoseOfTheFiles(t, c)
	})
}

func checkBlocksAreThoseOfTheFiles(t *testing.T, c *catalog.Catalog) {
	for lease := range c.Leases {
		c.CloseLease(lease)
	}
	for apply(t, c, catalog.Command{EmptyTrash: &struct{}{}}); c.NeedsPurge(1); {
		apply(t, c, catalog.Command{Purge: &struct{}{}})
	}
	used := map[catalog.BlockID]bool{}
	for _, entry := range c.Walk("/") {
		if err := catalog.CheckPath(entry.Path); err != nil {
			t.Error(err)
		}
		for _, extent := range entry.Extents {
			used[extent.Block] = true
			if _, listed := c.Block(extent.Block); !listed {
				t.Errorf("%s lacks block %v", entry.Path, extent.Block)
			}
		}
	}
	if len(used) != len(c.Blocks) {
		t.Errorf("%d blocks are used, and %d listed", len(used), len(c.Blocks))
	}
}
