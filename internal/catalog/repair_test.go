package catalog_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/catalog"
)

func (y *yard) fill(blocks int, size int64, replicas int) {
	for range blocks {
		y.keep(y.upload(size, replicas))
	}
}

func TestRepairWaitsAndMakesJustEnoughCopies(t *testing.T) {
	for _, test := range []struct {
		name, holders, lost string
		lostFor, leading    time.Duration
		copies              int64
		recheck             time.Duration
	}{
		{"healthy", "abc", "", 0, time.Hour, 0, 0},
		{"never had enough", "a", "", 0, time.Hour, 2, 0},
		{"just elected", "a", "", 0, time.Second, 0, 2 * time.Second},
		{"briefly lost", "abc", "c", time.Minute, time.Hour, 0, 9 * time.Minute},
		{"long lost", "abc", "c", time.Hour, time.Hour, 1, 0},
		{"lost while the mesh was off", "abc", "c", time.Hour, time.Minute, 0, 9 * time.Minute},
		{"last copy", "abc", "bc", 3 * time.Minute, time.Hour, 1, 7 * time.Minute},
		{"no source", "abc", "abc", time.Hour, time.Hour, 0, 0},
	} {
		y := newYard(t, 0, "xxxxxx")
		y.keep(y.upload(1, 3, strings.Split(test.holders, "")...))
		for _, id := range test.lost {
			y.lose(y.depot(string(id)))
		}
		y.now += int64(test.lostFor)
		y.elected = y.now - int64(test.leading)
		y.run(3, 1)
		if recheck := y.ask(y.depot("f")).Recheck.Round(time.Second); y.repaired != test.copies || recheck != test.recheck {
			t.Errorf("%s: %d copies, recheck after %v; want %d, %v", test.name, y.repaired, recheck, test.copies, test.recheck)
		}
	}
}

func TestOneNodeAtATimeHasTheOrderForABlock(t *testing.T) {
	y := newYard(t, 0, "xxx")
	y.keep(y.upload(1, 2, "a"))
	y.now += int64(time.Minute)
	if first, second := y.ask(y.depot("b")), y.ask(y.depot("c")); len(first.Fetch) != 1 || len(second.Fetch) != 0 {
		t.Fatalf("b is to fetch %v, and c %v", first.Fetch, second.Fetch)
	}
	y.now += int64(3 * time.Minute)
	if len(y.ask(y.depot("c")).Fetch) != 1 {
		t.Error("a node that has hung keeps the order")
	}
}

func TestRepairPassesOverNodesThatCannotStore(t *testing.T) {
	for name, harm := range map[string]func(*depot){
		"sound":    func(*depot) {},
		"full":     func(d *depot) { d.Capacity = mib },
		"broken":   func(d *depot) { d.broken = true },
		"draining": func(d *depot) { d.Draining = true },
	} {
		y := newYard(t, 0, "xxy")
		id := y.keep(y.upload(2*mib, 2, "a"))
		harm(y.depot("c"))
		y.run(10*time.Second, time.Second)
		want := []string{"a", "b"}
		if name == "sound" {
			want[1] = "c" // for its zone
		}
		if block, _ := y.catalog.Block(id); !slices.Equal(block.Nodes, want) {
			t.Errorf("with c %s, the copies are on %q", name, block.Nodes)
		}
	}
}

func TestRestartsCopyNothing(t *testing.T) {
	y := newYard(t, 0, "xxxxx")
	y.fill(50, 64*mib, 3)
	y.run(time.Hour, 10*time.Minute)
	for _, d := range y.depots {
		y.lose(d)
		y.run(5*time.Minute, 10*time.Second)
		d.Alive = true
	}
	for _, d := range y.depots {
		y.lose(d)
	}
	y.now += int64(24 * time.Hour)
	y.elect()
	for _, d := range y.depots {
		d.Alive = true
		y.run(30*time.Second, 10*time.Second)
	}
	if y.run(time.Hour, time.Minute); y.repaired+y.moved+y.trimmed > 0 {
		t.Errorf("%d bytes were repaired, %d moved and %d copies trimmed", y.repaired, y.moved, y.trimmed)
	}
}

func TestNewNodesFillGraduallyByTheirRoom(t *testing.T) {
	y := newYard(t, 0, "xxx")
	y.fill(200, 16*mib, 3)
	y.run(time.Hour, 10*time.Minute)
	same, small := y.join("x", 1<<40), y.join("x", 1<<38)
	if y.run(50*time.Second, time.Second); y.moved > 0 {
		t.Errorf("%d bytes moved at once", y.moved)
	}
	for range 150 {
		before := y.moved
		if y.run(time.Second, time.Second); y.moved-before > 2*64*mib {
			t.Fatalf("%d bytes moved in one round", y.moved-before)
		}
	}
	for _, d := range y.depots {
		if share := 600 * 16 * mib * float64(d.Capacity) / (4.25 * (1 << 40)); float64(d.used()) < 0.95*share || float64(d.used()) > 1.05*share {
			t.Errorf("node %s holds %d MiB, and its share is %.0f", d.ID, d.used()/mib, share/mib)
		}
	}
	if gained := same.used() + small.used(); y.moved > gained+gained/20 {
		t.Errorf("%d bytes moved, for %d to stay", y.moved, gained)
	}
}

func TestDrainSaysWhatDependsOnTheNode(t *testing.T) {
	y := newYard(t, 0, "xxx")
	y.keep(y.upload(10, 3))
	y.keep(y.upload(5, 1, "a"))
	unfinished := y.upload(7, 1, "a")
	y.depot("a").Draining = true
	expect := func(want catalog.DrainState, why string) {
		t.Helper()
		got := y.catalog.Drain("a", y.nodes())
		if want.Why = got.Why; got != want || !strings.Contains(got.Why, why) {
			t.Fatalf("got %+v, want %+v because %q", got, want, why)
		}
		y.run(10*time.Second, time.Second)
	}
	expect(catalog.DrainState{Blocks: 2, Bytes: 15, Stuck: 1, Sole: 1}, "would have 2 for 3")
	expect(catalog.DrainState{Blocks: 2, Bytes: 10, Stuck: 1, Pending: 1, Audited: true}, "would have 2 for 3")
	added := y.join("x", 1)
	expect(catalog.DrainState{Blocks: 2, Bytes: 10, Stuck: 1, Pending: 1, Audited: true}, "no room")
	added.Capacity = mib
	y.run(10*time.Second, time.Second)
	expect(catalog.DrainState{Blocks: 1, Pending: 1, Audited: true}, "has not ended")
	y.keep(unfinished)
	y.run(10*time.Second, time.Second)
	expect(catalog.DrainState{Audited: true}, "")
}

func TestRestoredCatalogDeletesNothingUntilReleased(t *testing.T) {
	y := newYard(t, 0, "xx")
	spanning := y.upload(1, 2)
	y.elect()
	backup := y.catalog
	y.elect()
	y.keep(spanning)
	later := y.keep(y.upload(1, 2))

	y.catalog = backup
	y.catalog.HoldDeletions(y.now)
	y.catalog.CloseLease(spanning.ID.Lease)
	y.elect()
	if fresh := y.keep(y.upload(1, 2)); fresh.Lease <= later.Lease {
		t.Errorf("lease %d is given out again", fresh.Lease)
	}
	y.run(time.Hour, time.Minute)
	if copies, held := y.catalog.HeldBack(); copies != 4 || !held || len(y.depot("a").copies) != 3 {
		t.Fatalf("%d copies are held back (%t), and a has %d", copies, held, len(y.depot("a").copies))
	}
	apply(t, y.catalog, catalog.Command{Chore: &catalog.Chore{Release: true}})
	y.run(time.Second, time.Second)
	if copies, held := y.catalog.HeldBack(); copies != 0 || held || len(y.depot("a").copies) != 1 {
		t.Errorf("%d copies are held back (%t), and a has %d", copies, held, len(y.depot("a").copies))
	}
}

func TestTwoRestoresOfOneBackupShareNoLease(t *testing.T) {
	first, second, now := catalog.New(), catalog.New(), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	first.HoldDeletions(now.UnixNano())
	second.HoldDeletions(now.Add(time.Minute).UnixNano())
	if a, b := first.OpenJobLease(), second.OpenJobLease(); b < a+1_000_000 {
		t.Errorf("the leases start at %d and %d", a, b)
	}
}

// BenchmarkAudit times one node's audit in a catalog of a million blocks on ten nodes.
func BenchmarkAudit(b *testing.B) {
	y := newYard(b, 0, "xxxxxxxxxx")
	nodes, inventory := y.nodes(), catalog.Inventory{Node: "a", RepairAfter: repairAfter}
	for turn := range uint64(1_000_000) {
		block := catalog.Block{ID: catalog.BlockID{Lease: catalog.Lease(turn / 100), Nonce: turn}, Size: mib, Replicas: 3}
		block.Nodes = slices.Sorted(slices.Values(catalog.NodeIDs(catalog.Place(nodes, turn, "")[:3])))
		if y.catalog.Blocks[block.ID] = block; block.Nodes[0] == "a" {
			inventory.Digest.Toggle(block.ID)
		}
	}
	y.catalog.Reindex()
	for _, state := range []string{"healthy", "node-lost"} {
		nodes[5].Alive = state == "healthy"
		b.Run(state, func(b *testing.B) {
			for b.Loop() {
				if findings, _ := y.steward.Audit(y.catalog, inventory, nodes, y.now, time.Hour); (len(findings.Fetch) == 0) != nodes[5].Alive {
					b.Fatalf("got %+v", findings)
				}
			}
		})
	}
}
