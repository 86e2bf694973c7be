package catalog_test

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

const (
	simSteps     = 200
	simBlockSize = 100
)

// TestSimulation sends random operations, of which some are dropped, repeated or
// overtaken, to a naive model and to two catalogs. One of those is restored from
// a snapshot at every step.
func TestSimulation(t *testing.T) {
	runs, err := strconv.Atoi(cmp.Or(os.Getenv("MRNODE_SIM_RUNS"), "100"))
	if err != nil {
		t.Fatalf("MRNODE_SIM_RUNS: %v", err)
	}
	outcomes := map[string]int{}
	for seed := range uint64(runs) {
		s := simulation{rng: rand.New(rand.NewPCG(seed, 0)), model: newModel(), steady: catalog.New(), restored: catalog.New()}
		for step := range simSteps {
			op := s.next()
			accepted, err := s.step(op)
			if err != nil {
				t.Fatalf("seed %d, step %d, %s: %v", seed, step, op.name, err)
			}
			outcomes[fmt.Sprint(op.name, " ", accepted)]++
		}
	}
	for _, name := range []string{"renew", "stage", "put", "remove", "hold", "reserve", "publish", "mkdir", "move", "restore", "keep"} {
		if runs >= 100 && (outcomes[name+" true"] == 0 || outcomes[name+" false"] == 0) {
			t.Errorf("%s was not both accepted and refused: %v", name, outcomes)
		}
	}
}

type operation struct {
	name  string
	real  func(*catalog.Catalog) error
	model func(*model) bool
}

type simulation struct {
	rng              *rand.Rand
	now              int64
	model            *model
	steady, restored *catalog.Catalog
	inFlight         []operation
	written          []catalog.BlockID
	deleted          []catalog.BlockID
}

func (s *simulation) next() operation {
	s.now += s.rng.Int64N(int64(10 * time.Second))
	if s.rng.IntN(50) == 0 {
		s.now += int64(catalog.TrashTerm) * 2 / 3
	}
	for len(s.inFlight) < 3 {
		if op := s.invent(); s.rng.IntN(10) > 0 {
			s.inFlight = append(s.inFlight, op)
		}
	}
	at := s.rng.IntN(len(s.inFlight))
	op := s.inFlight[at]
	if s.rng.IntN(6) > 0 {
		s.inFlight = slices.Delete(s.inFlight, at, at+1)
	}
	return op
}

func (s *simulation) step(op operation) (accepted bool, err error) {
	before, version := wire.Marshal(s.steady), s.steady.Version()
	copies := s.model.copies
	refusal, other := op.real(s.steady), op.real(s.restored)
	accepted = s.model.try(op.model)
	after := wire.Marshal(s.steady)
	switch {
	case accepted != (refusal == nil):
		return false, fmt.Errorf("the model accepts: %v; the catalog says: %w", accepted, refusal)
	case fmt.Sprint(refusal) != fmt.Sprint(other) || !bytes.Equal(after, wire.Marshal(s.restored)):
		return false, fmt.Errorf("the replicas differ")
	case !accepted && !bytes.Equal(before, after):
		return false, fmt.Errorf("a refusal changed the state: %w", refusal)
	case version == s.steady.Version() && !maps.EqualFunc(copies, s.model.copies, sameSet):
		return false, fmt.Errorf("blocks changed, but the version did not")
	}
	s.restored = new(catalog.Catalog)
	if err := wire.Unmarshal(after, s.restored); err != nil {
		return false, err
	}
	s.restored.Reindex()
	return accepted, cmp.Or(s.compareNames(), s.comparePages(), s.compareTrash(), s.compareBlocks())
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func (s *simulation) compareNames() error {
	var paths []string
	for _, entry := range s.restored.Walk("/") {
		paths = append(paths, entry.Path)
		if want := s.model.files[entry.Path]; entry.Folder != s.model.folders[entry.Path] || !sameContent(entry.File, want) {
			return fmt.Errorf("got %+v, want %+v", entry, want)
		}
	}
	if want := s.model.below("/"); !sameSet(paths, want) || len(s.steady.Walk("/")) != len(want) {
		return fmt.Errorf("got the paths %q, want %q", paths, want)
	}
	return nil
}

func sameContent(a, b catalog.File) bool {
	return slices.Equal(a.Extents, b.Extents) && a.Size == b.Size && a.Sum == b.Sum && a.Whole == b.Whole
}

// comparePages reads a glob a few entries at a time.
func (s *simulation) comparePages() error {
	pattern := pick(s, "/**", "/*/*", "/a/**/b", "/*")
	want := slices.DeleteFunc(s.model.below("/"), func(p string) bool { return !doublestar.MatchUnvalidated(pattern, p) })
	slices.SortFunc(want, func(a, b string) int { return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/")) })
	var got []string
	for page, more := (catalog.Page{Limit: 1 + s.rng.IntN(4)}), true; more; {
		var entries []catalog.Entry
		entries, more, _ = s.restored.Glob(pattern, page) // an error leaves got short
		for _, entry := range entries {
			got, page.After = append(got, entry.Path), entry.Path
		}
	}
	if !slices.Equal(got, want) {
		return fmt.Errorf("%s gives %q, want %q", pattern, got, want)
	}
	return nil
}

func (s *simulation) compareTrash() error {
	var got, want []string
	items, err := s.restored.InTrash("/")
	for _, item := range items {
		got = append(got, fmt.Sprint(item.ID, item.Path, item.Removed, item.Files, item.Folders, item.Size))
	}
	for _, item := range s.model.trash {
		files := len(catalog.FilesOf(item.entries))
		var size int64
		for _, entry := range item.entries {
			size += entry.Size
		}
		want = append(want, fmt.Sprint(item.id, item.entries[0].Path, item.removed, files, len(item.entries)-files, size))
	}
	if !sameSet(got, want) {
		return fmt.Errorf("the trash holds %q, want %q", got, want)
	}
	for _, key := range []string{"k", "l"} {
		if got, want := s.restored.Kept(key), s.model.kept[key].files; len(got) != len(want) {
			return fmt.Errorf("%d blocks are kept as %s, want %d", len(got), key, len(want))
		}
	}
	return err
}

func (s *simulation) compareBlocks() error {
	var garbage []catalog.BlockID
	for _, id := range s.written {
		block, listed := s.steady.Block(id)
		want, used := s.model.copies[id]
		if listed != used || !sameSet(block.Nodes, want) {
			return fmt.Errorf("block %v is on %q, want %q", id, block.Nodes, want)
		}
		if used && slices.Contains(s.deleted, id) {
			return fmt.Errorf("block %v is in use after it was deleted", id)
		}
		if _, open := s.model.leases[id.Lease]; !used && !open && id.Lease <= s.model.last {
			garbage = append(garbage, id)
		}
	}
	s.deleted = s.steady.Garbage(s.written)
	if !slices.Equal(s.deleted, garbage) {
		return fmt.Errorf("the audit deletes %v, want %v", s.deleted, garbage)
	}
	return nil
}

func pick[T any](s *simulation, from ...T) T { return from[s.rng.IntN(len(from))] }

// often returns one of likely, if there is any, and now and then other.
func often[T any](s *simulation, likely []T, other T) T {
	if len(likely) == 0 || s.rng.IntN(5) == 0 {
		return other
	}
	return pick(s, likely...)
}

func (s *simulation) path() string {
	p := ""
	for range 1 + s.rng.IntN(3) {
		p += "/" + pick(s, "a", "a-b", "b", "c", "part-0", "_SUCCESS")
	}
	return p
}

func (s *simulation) lease() catalog.Lease {
	return often(s, slices.Sorted(maps.Keys(s.model.leases)), catalog.Lease(s.rng.IntN(int(s.model.last)+2)))
}

// content makes files in a new block, and now and then in an old one or past the end.
func (s *simulation) content(lease catalog.Lease, name func() string) ([]catalog.Block, []catalog.File) {
	id := catalog.BlockID{Lease: lease, Nonce: s.rng.Uint64()}
	s.written = append(s.written, id)
	files := make([]catalog.File, s.rng.IntN(3))
	for i := range files {
		extent := catalog.Extent{Block: often(s, []catalog.BlockID{id}, pick(s, s.written...)), Offset: s.rng.Int64N(55), Length: 50, EndsLine: pick(s, true, false)}
		files[i] = catalog.File{Path: name(), Size: extent.Length, Extents: []catalog.Extent{extent}, Whole: pick(s, true, false), Sum: catalog.Sum{15: pick[byte](s, 0, 7)}}
	}
	return []catalog.Block{{ID: id, Size: simBlockSize, Replicas: 2, Nodes: []string{"c", pick(s, "a", "b")}}}, files
}

func (s *simulation) command(name string, cmd catalog.Command) operation {
	return operation{name, func(c *catalog.Catalog) error {
		var logged catalog.Command
		if err := wire.Unmarshal(wire.Marshal(cmd), &logged); err != nil {
			return err
		}
		_, err := c.Apply(logged, s.now)
		return err
	}, func(m *model) bool { return m.apply(cmd, s.now) }}
}

func (s *simulation) part() *catalog.Put {
	put := &catalog.Put{Lease: s.lease(), Force: pick(s, true, false), Resumes: pick(s, "", "k", "m")}
	put.Part = often(s, []int{len(s.model.leases[put.Lease].staged)}, s.rng.IntN(3))
	put.Blocks, put.Files = s.content(put.Lease, func() string { return often(s, []string{s.path()}, s.existing()) })
	if s.rng.IntN(4) == 0 {
		put.Folders = []string{s.path()}
	}
	return put
}

func (s *simulation) invent() operation {
	if s.rng.IntN(4) == 0 {
		return s.inventForNames()
	}
	switch s.rng.IntN(20) {
	case 0, 1, 2:
		return s.command("open", catalog.Command{OpenLease: &struct{}{}})
	case 3:
		return s.command("renew", catalog.Command{RenewLease: new(s.lease())})
	case 4:
		return s.command("close", pick(s, catalog.Command{CloseLease: new(s.lease())}, catalog.Command{ExpireLeases: &struct{}{}}))
	case 5:
		return s.command("stage", catalog.Command{Stage: s.part()})
	case 6, 7, 8, 9:
		return s.command("put", catalog.Command{Put: s.part()})
	case 10:
		return s.command("remove", catalog.Command{Remove: &catalog.Remove{Paths: []string{s.existing(), s.existing()}, Recursive: pick(s, true, false), SkipTrash: pick(s, true, false, false)}})
	case 11:
		some := func() []catalog.BlockID { return []catalog.BlockID{often(s, s.written, catalog.BlockID{})} }
		return s.command("copies", catalog.Command{Copies: &catalog.Copies{Node: pick(s, "a", "b", "c"), Gained: some(), Lost: some()}})
	case 12, 13:
		dir, overwrite := pick(s, s.existing(), s.path()), pick(s, true, false)
		return operation{"reserve", func(c *catalog.Catalog) error { return c.Reserve(dir, "job", overwrite) }, func(m *model) bool { return m.reserve(dir, overwrite) }}
	}
	return s.inventForJob()
}

func (s *simulation) existing() string { return often(s, s.model.below("/"), s.path()) }

func (s *simulation) inventForNames() operation {
	move := catalog.Move{Force: pick(s, true, false)}
	switch s.rng.IntN(12) {
	case 0, 1:
		return s.command("mkdir", catalog.Command{Mkdir: []string{s.path(), s.existing()}})
	case 2:
		return s.command("purge", often(s, []catalog.Command{{Purge: &struct{}{}}}, catalog.Command{EmptyTrash: &struct{}{}}))
	case 3, 4:
		keep := catalog.Keep{Lease: s.lease(), Key: pick(s, "k", "l")}
		blocks, _ := s.content(s.lease(), s.path)
		keep.Blocks = []catalog.KeptBlock{{Block: blocks[0]}}
		return s.command("keep", catalog.Command{Keep: &keep})
	case 5, 6, 7:
		for range pick(s, 1, 1, 2) {
			item := often(s, s.model.trash, modelItem{id: s.model.removals + 1, entries: []catalog.Entry{{File: catalog.File{Path: s.path()}}}})
			from := pick(s, item.entries...).Path
			move.Steps = append(move.Steps, catalog.Step{Trash: item.id, From: from, To: pick(s, from, s.path())})
		}
		return s.command("restore", catalog.Command{Move: &move})
	}
	for range pick(s, 1, 1, 2) {
		move.Steps = append(move.Steps, catalog.Step{From: s.existing(), To: s.path()})
	}
	return s.command("move", catalog.Command{Move: &move})
}

func (s *simulation) inventForJob() operation {
	hold, dir := pick(s, "x", "y"), often(s, slices.Sorted(maps.Keys(s.model.reserved)), s.path())
	blocks, files := s.content(s.lease(), func() string { return pick(s, "part-0", "part-1", "part-2") })
	always := func(name string, actual func(*catalog.Catalog), naive func(*model)) operation {
		return operation{name, func(c *catalog.Catalog) error { actual(c); return nil }, func(m *model) bool { naive(m); return true }}
	}
	switch s.rng.IntN(7) {
	case 0:
		return always("job lease", func(c *catalog.Catalog) { c.OpenJobLease() }, func(m *model) { m.openLease(modelLease{job: true}) })
	case 1:
		return always("release", func(c *catalog.Catalog) { c.Release(hold) }, func(m *model) { delete(m.holds, hold) })
	case 2:
		return always("unreserve", func(c *catalog.Catalog) { c.Unreserve(dir) }, func(m *model) { delete(m.reserved, dir) })
	case 3:
		return operation{"hold", func(c *catalog.Catalog) error { return c.Hold(hold, blocks, files) }, func(m *model) bool {
			_, taken := m.holds[hold]
			m.holds[hold] = files
			return !taken && m.register(blocks, files)
		}}
	}
	return operation{"publish", func(c *catalog.Catalog) error { return c.Publish(dir, blocks, files, s.now) }, func(m *model) bool { return m.publish(dir, blocks, files, s.now) }}
}
