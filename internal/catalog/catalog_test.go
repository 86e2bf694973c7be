package catalog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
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

func restore(t testing.TB, snapshot []byte) *catalog.Catalog {
	t.Helper()
	c := catalog.New()
	if err := wire.Unmarshal(snapshot, c); err != nil {
		t.Fatal(err)
	}
	c.Reindex()
	return c
}

func TestDeepestPathSurvivesSnapshotAndCannotGrow(t *testing.T) {
	c, deep := catalog.New(), strings.Repeat("/n", 2048)
	put(t, c, []string{"a"}, deep)
	if got := catalog.FilesOf(restore(t, wire.Marshal(c)).Walk("/")); len(got) != 1 || got[0].Path != deep {
		t.Errorf("got %d files", len(got))
	}
	if _, err := c.Apply(catalog.Command{Move: &catalog.Move{Steps: []catalog.Step{{From: "/n", To: "/nn"}}}}, 1); wire.KindOf(err) != wire.Invalid {
		t.Errorf("a move that makes the path longer gave %v", err)
	}
	apply(t, c, catalog.Command{Move: &catalog.Move{Steps: []catalog.Step{{From: "/n", To: "/m"}}}})
}

func TestTrashIsSearchedInsideRemovedFolders(t *testing.T) {
	c := catalog.New()
	put(t, c, []string{"a"}, "/d/a.txt", "/d/s/b.txt", "/d/s/c", "/d-e", "/[d]")
	for _, p := range []string{"/d/a.txt", "/d", "/d-e", "/[d]"} {
		apply(t, c, catalog.Command{Remove: &catalog.Remove{Paths: []string{p}, Recursive: true}})
	}
	for pattern, want := range map[string]string{
		"/d": "1/d/a.txt 2/d", "/d/s/c": "2/d/s/c", "/d/*": "1/d/a.txt 2/d/s", "/**/*.txt": "1/d/a.txt 2/d/s/b.txt",
		"/d*": "2/d 3/d-e", "/[d]": "4/[d]", "/d/s/c/x": "", "/e": "",
	} {
		items, err := c.InTrash(pattern)
		var got []string
		for _, item := range items {
			got = append(got, fmt.Sprintf("%d%s", item.ID, item.Path))
		}
		if strings.Join(got, " ") != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", pattern, got, err, want)
		}
	}
}

func TestARenamedFileIsReadAsItsNewNameSays(t *testing.T) {
	c := catalog.New()
	put(t, c, []string{"a"}, "/upload.tmp")
	apply(t, c, catalog.Command{Move: &catalog.Move{Steps: []catalog.Step{{From: "/upload.tmp", To: "/data.deflate"}}}})
	if files, _, err := c.Match([]string{"/data.deflate"}, nil); err != nil || !files[0].Whole {
		t.Errorf("got %+v, %v", files, err)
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
		entries, _, globErr := c.Glob(test.pattern, catalog.Page{})
		for _, entry := range entries {
			globbed = append(globbed, entry.Path)
		}
		files, _, matchErr := c.Match([]string{test.pattern}, nil)
		for _, file := range files {
			matched = append(matched, file.Path)
		}
		if strings.Join(globbed, " ") != test.glob || strings.Join(matched, " ") != test.match ||
			(globErr != nil) != (test.glob == "") || (matchErr != nil) != (test.match == "") {
			t.Errorf("%s: Glob gave %q, %v; Match gave %q, %v", test.pattern, globbed, globErr, matched, matchErr)
		}
	}
}
