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
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/wire"
)

const (
	simSteps     = 150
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
	for _, name := range []string{"renew", "stage", "put", "remove", "hold", "reserve", "publish"} {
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
	return accepted, cmp.Or(s.compareNames(), s.compareBlocks())
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func (s *simulation) compareNames() error {
	var paths []string
	for _, entry := range s.restored.Walk("/") {
		paths = append(paths, entry.Path)
		if want := s.model.files[entry.Path]; entry.Folder != s.model.folders[entry.Path] || !slices.Equal(entry.Extents, want.Extents) {
			return fmt.Errorf("got %+v, want %+v", entry, want)
		}
	}
	if want := s.model.below("/"); !sameSet(paths, want) || len(s.steady.Walk("/")) != len(want) {
		return fmt.Errorf("got the paths %q, want %q", paths, want)
	}
	return nil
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
		p += "/" + pick(s, "a", "ab", "b", "c", "part-0", "_SUCCESS")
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
		extent := catalog.Extent{Block: often(s, []catalog.BlockID{id}, pick(s, s.written...)), Offset: s.rng.Int64N(55), Length: 50}
		files[i] = catalog.File{Path: name(), Size: extent.Length, Extents: []catalog.Extent{extent}}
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
	put := &catalog.Put{Lease: s.lease()}
	put.Part = often(s, []int{len(s.model.leases[put.Lease].staged)}, s.rng.IntN(3))
	put.Blocks, put.Files = s.content(put.Lease, s.path)
	if s.rng.IntN(4) == 0 {
		put.Folders = []string{s.path()}
	}
	return put
}

func (s *simulation) invent() operation {
	existing := func() string { return often(s, s.model.below("/"), s.path()) }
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
		return s.command("remove", catalog.Command{Remove: &catalog.Remove{Paths: []string{existing(), existing()}, Recursive: pick(s, true, false)}})
	case 11:
		some := func() []catalog.BlockID { return []catalog.BlockID{often(s, s.written, catalog.BlockID{})} }
		return s.command("copies", catalog.Command{Copies: &catalog.Copies{Node: pick(s, "a", "b", "c"), Gained: some(), Lost: some()}})
	case 12, 13:
		dir, overwrite := pick(s, existing(), s.path()), pick(s, true, false)
		return operation{"reserve", func(c *catalog.Catalog) error { return c.Reserve(dir, "job", overwrite) }, func(m *model) bool { return m.reserve(dir, overwrite) }}
	}
	return s.inventForJob()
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
	return operation{"publish", func(c *catalog.Catalog) error { return c.Publish(dir, blocks, files, s.now) }, func(m *model) bool { return m.publish(dir, blocks, files) }}
}
