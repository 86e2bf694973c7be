package catalog_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/catalog"
)

// TestUpkeepSimulation lets nodes die, return, join, drain, break and rot while
// blocks come and go, leaders change and orders are followed late. Then the
// faults stop, and the mesh must come to rest with every block where it belongs.
func TestUpkeepSimulation(t *testing.T) {
	runs, err := strconv.Atoi(cmp.Or(os.Getenv("MRNODE_SIM_RUNS"), "30"))
	if err != nil {
		t.Fatalf("MRNODE_SIM_RUNS: %v", err)
	}
	var repaired, moved, trimmed int64
	for seed := range uint64(runs) {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			y := newYard(t, seed, []string{"xxx", "xxxx", "xxyy", "xyz", "xxxy"}[seed%5])
			for range 300 {
				y.stir()
				y.checkCounts()
			}
			y.checkRest()
			repaired, moved, trimmed = repaired+y.repaired, moved+y.moved, trimmed+y.trimmed
		})
	}
	if runs >= 30 && !t.Failed() && (repaired == 0 || moved == 0 || trimmed == 0) {
		t.Errorf("%d bytes were repaired, %d moved and %d copies trimmed", repaired, moved, trimmed)
	}
}

func (y *yard) stir() {
	y.now += y.rng.Int64N(int64(12 * time.Second))
	d, blocks := y.depots[y.rng.IntN(len(y.depots))], y.blocks()
	switch n := y.rng.IntN(100); {
	case n < 20:
		y.keep(y.upload(1+y.rng.Int64N(64*mib), 1+y.rng.IntN(3)))
	case n < 23 && len(blocks) > 0:
		y.catalog.Release(blocks[y.rng.IntN(len(blocks))].ID.String())
	case n < 26 && len(d.copies) > 0:
		d.copies[d.ids()[y.rng.IntN(len(d.copies))]] = false
	case n < 27 && len(d.copies) > 0:
		delete(d.copies, d.ids()[y.rng.IntN(len(d.copies))])
	case n < 29 && d.Alive:
		y.lose(d)
	case n < 31:
		d.Alive = true
	case n < 32 && len(y.depots) < 7:
		y.join(d.Zone, 1<<(39+y.rng.IntN(3)))
	case n < 34:
		d.Draining = !d.Draining
	case n < 35:
		d.broken, d.refusing = !d.broken, false
	case n < 36:
		y.steward, y.elected = new(catalog.Steward), y.now
	case n < 37 && !d.Alive:
		y.catalog.ForgetNode(d.ID)
	case d.Alive:
		y.step(d)
	}
}

// step has a node follow the orders that it got some time ago, or get new ones.
func (y *yard) step(d *depot) {
	if d.orders == nil {
		d.orders = new(y.ask(d))
		y.checkOrders(d, *d.orders)
		return
	}
	before := y.soundCopies()
	y.follow(d, *d.orders)
	d.orders = nil
	after := y.soundCopies()
	for _, block := range y.blocks() {
		if after[block.ID] < min(before[block.ID], block.Replicas) {
			y.t.Fatalf("node %s took block %v from %d sound copies to %d", d.ID, block, before[block.ID], after[block.ID])
		}
	}
}

func (y *yard) soundCopies() map[catalog.BlockID]int {
	copies := map[catalog.BlockID]int{}
	for _, d := range y.depots {
		for id, sound := range d.copies {
			if sound {
				copies[id]++
			}
		}
	}
	return copies
}

func (y *yard) checkOrders(d *depot, orders catalog.Findings) {
	if len(orders.Fetch)+len(orders.Move) > 0 && (d.Draining || d.refusing) {
		y.t.Fatalf("node %s cannot store, but is told to: %+v", d.ID, orders)
	}
	live := func(block catalog.Block) int { return len(y.holders(block, alive)) }
	if !slices.IsSortedFunc(orders.Fetch, func(a, b catalog.Block) int { return live(a) - live(b) }) {
		y.t.Fatalf("the most endangered do not go first: %+v", orders.Fetch)
	}
	for _, block := range orders.Fetch {
		if len(y.holders(block, stays)) >= block.Replicas {
			y.t.Fatalf("block %v is repaired needlessly", block)
		}
	}
	for _, order := range orders.Trim {
		block, _ := y.catalog.Block(order.ID)
		keepers := y.holders(order, func(k *depot) bool { return stays(k) && k != d && slices.Contains(block.Nodes, k.ID) })
		if len(keepers) < len(order.Nodes) || len(keepers) < block.Replicas || zonesOf(keepers) < min(block.Replicas, zonesOf(y.holders(block, stays))) {
			y.t.Fatalf("node %s is to trim %v, and leave it to %q", d.ID, block, order.Nodes)
		}
	}
}

// checkCounts compares what the index gives with a walk over all blocks.
func (y *yard) checkCounts() {
	var under, missing int
	tolerance, counts, bytes := -1, map[string]int{}, map[string]int64{}
	for _, block := range y.catalog.Blocks {
		live := len(y.holders(block, alive))
		if live == 0 {
			missing++
		} else if live < block.Replicas {
			under++
		}
		if live > 0 && (tolerance < 0 || live-1 < tolerance) {
			tolerance = live - 1
		}
		for _, id := range block.Nodes {
			counts[id], bytes[id] = counts[id]+1, bytes[id]+block.Size
		}
	}
	nodes := y.nodes()
	if _, gotUnder, gotMissing := y.catalog.Health(nodes); gotUnder != under || gotMissing != missing {
		y.t.Fatalf("%d blocks are short and %d missing, not %d and %d", under, missing, gotUnder, gotMissing)
	}
	if more, stored := y.catalog.Tolerance(nodes); stored != (tolerance >= 0) || stored && more != tolerance {
		y.t.Fatalf("%d more nodes may fail, not %d", tolerance, more)
	}
	for _, d := range y.depots {
		if count, size := y.catalog.Holding(d.ID); count != counts[d.ID] || size != bytes[d.ID] {
			y.t.Fatalf("node %s holds %d blocks of %d bytes, not %d of %d", d.ID, counts[d.ID], bytes[d.ID], count, size)
		}
	}
}

func (y *yard) checkRest() {
	for _, d := range y.depots {
		d.broken, d.refusing, d.orders = false, false, nil
		for _, id := range d.ids() {
			d.verify(id) // as the scrubber would
		}
	}
	y.run(3*repairAfter, 15*time.Second)
	work := y.repaired + y.moved + y.trimmed
	y.elect()
	y.checkCounts()
	if y.run(2*repairAfter, time.Minute); work != y.repaired+y.moved+y.trimmed {
		y.t.Fatal("the mesh does not come to rest")
	}
	staying := slices.DeleteFunc(slices.Clone(y.depots), func(d *depot) bool { return !stays(d) })
	for _, block := range y.blocks() {
		y.checkPlace(block, staying)
	}
	for _, d := range y.depots {
		if count, _ := y.catalog.Holding(d.ID); d.Alive && count != len(d.copies) {
			y.t.Fatalf("node %s has %d copies, and is listed for %d", d.ID, len(d.copies), count)
		}
		if state := y.catalog.Drain(d.ID, y.nodes()); d.Draining && (state.Blocks != state.Stuck || (state.Audited && state.Blocks == 0) != (state.Why == "")) {
			y.t.Fatalf("the drain of node %s rests at %+v", d.ID, state)
		}
	}
}

func (y *yard) checkPlace(block catalog.Block, staying []*depot) {
	if !slices.ContainsFunc(y.depots, func(d *depot) bool { return d.verify(block.ID) }) {
		return
	}
	holders, want := y.holders(block, stays), min(block.Replicas, len(staying))
	if len(holders) != want || slices.ContainsFunc(holders, func(d *depot) bool { return !d.verify(block.ID) }) {
		y.t.Fatalf("block %v should have %d sound copies on nodes that stay: %+v", block, want, y.nodes())
	}
	if want == block.Replicas && len(y.holders(block, alive)) != want {
		y.t.Fatalf("block %v is still on a draining node", block)
	}
	if zonesOf(holders) != min(want, zonesOf(staying)) {
		y.t.Fatalf("block %v lies in too few zones: %+v", block, y.nodes())
	}
}
