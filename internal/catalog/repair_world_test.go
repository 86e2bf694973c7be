package catalog_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
)

const (
	repairAfter = 10 * time.Minute
	mib         = 1 << 20
)

// yard is a catalog, its leader, and nodes with make-believe disks that audit as real ones do.
type yard struct {
	t            testing.TB
	rng          *rand.Rand
	catalog      *catalog.Catalog
	steward      *catalog.Steward
	now, elected int64
	depots       []*depot
	// The bytes that nodes have copied, and the copies that they have trimmed.
	repaired, moved, trimmed int64
}

type depot struct {
	catalog.Node
	// copies says of each copy on disk whether it is sound.
	copies      map[catalog.BlockID]bool
	sizes       map[catalog.BlockID]int64
	quarantined []catalog.BlockID
	// broken fails every write, and refusing says that the node has noticed.
	broken, refusing bool
	// orders have been given but not yet followed.
	orders *catalog.Findings
}

// newYard makes a node, named a, b and so on, in the zone of each letter.
func newYard(t testing.TB, seed uint64, zones string) *yard {
	y := &yard{t: t, rng: rand.New(rand.NewPCG(seed, 1)), catalog: catalog.New(), steward: new(catalog.Steward), now: int64(48 * time.Hour)}
	y.elected = y.now
	for _, zone := range zones {
		y.join(string(zone), 1<<40)
	}
	return y
}

func (y *yard) join(zone string, capacity int64) *depot {
	d := &depot{copies: map[catalog.BlockID]bool{}, sizes: map[catalog.BlockID]int64{}}
	d.Node = catalog.Node{ID: string(rune('a' + len(y.depots))), Zone: zone, Alive: true, Capacity: capacity}
	y.depots = append(y.depots, d)
	return d
}

func (y *yard) depot(id string) *depot { return y.depots[id[0]-'a'] }

func (y *yard) lose(d *depot) { d.Alive, d.LostAt, d.orders = false, y.now, nil }

// elect gives the catalog, by way of a snapshot, to a leader that remembers nothing.
func (y *yard) elect() {
	restored := catalog.New()
	if err := wire.Unmarshal(wire.Marshal(y.catalog), restored); err != nil {
		y.t.Fatal(err)
	}
	restored.Reindex()
	y.catalog, y.steward, y.elected = restored, new(catalog.Steward), y.now
}

func (d *depot) used() (bytes int64) {
	for id := range d.copies {
		bytes += d.sizes[id]
	}
	return bytes
}

func (d *depot) write(block catalog.Block) bool {
	if d.broken || d.used()+block.Size > d.Capacity {
		return false
	}
	d.discard(block.ID)
	d.copies[block.ID], d.sizes[block.ID] = true, block.Size
	return true
}

func (d *depot) discard(id catalog.BlockID) {
	delete(d.copies, id)
	d.quarantined = slices.DeleteFunc(d.quarantined, func(other catalog.BlockID) bool { return other == id })
}

// verify reads a copy, and sets it aside if it has rotted.
func (d *depot) verify(id catalog.BlockID) bool {
	sound, held := d.copies[id]
	if d.Alive && held && !sound {
		delete(d.copies, id)
		d.quarantined = append(d.quarantined, id)
	}
	return d.Alive && sound
}

func (d *depot) ids() []catalog.BlockID {
	return slices.SortedFunc(maps.Keys(d.copies), catalog.BlockID.Compare)
}

func (y *yard) nodes() []catalog.Node {
	nodes := make([]catalog.Node, len(y.depots))
	for i, d := range y.depots {
		nodes[i] = d.Node
		nodes[i].Free = d.Capacity - d.used()
	}
	return nodes
}

// upload writes a block under a new lease to holders, or else to where Place says.
func (y *yard) upload(size int64, replicas int, holders ...string) catalog.Block {
	opened := apply(y.t, y.catalog, catalog.Command{OpenLease: &struct{}{}})
	block := catalog.Block{ID: catalog.BlockID{Lease: opened.Lease, Nonce: y.rng.Uint64()}, Size: size, Replicas: replicas}
	if holders == nil {
		holders = catalog.NodeIDs(catalog.Place(y.nodes(), opened.Turn, ""))
	}
	for _, id := range holders {
		if len(block.Nodes) < replicas && y.depot(id).write(block) {
			block.Nodes = append(block.Nodes, id)
		}
	}
	return block
}

// keep uses an uploaded block, until Release is called with its ID.
func (y *yard) keep(block catalog.Block) catalog.BlockID {
	file := catalog.File{Size: block.Size, Extents: []catalog.Extent{{Block: block.ID, Length: block.Size}}}
	if err := y.catalog.Hold(block.ID.String(), []catalog.Block{block}, []catalog.File{file}); err != nil && len(block.Nodes) > 0 {
		y.t.Fatal(err)
	}
	y.catalog.CloseLease(block.ID.Lease)
	return block.ID
}

func (y *yard) ask(d *depot) catalog.Findings {
	inventory := catalog.Inventory{Node: d.ID, Quarantined: slices.Clone(d.quarantined), Refusing: d.refusing, RepairAfter: repairAfter}
	for id := range d.copies {
		inventory.Digest.Toggle(id)
	}
	for {
		findings, note := y.steward.Audit(y.catalog, inventory, y.nodes(), y.now, time.Duration(y.now-y.elected))
		if note != nil {
			apply(y.t, y.catalog, catalog.Command{Chore: &catalog.Chore{Note: note}})
		}
		if len(findings.Show) == 0 {
			return findings
		}
		inventory.Shown = findings.Show
		inventory.Blocks = slices.DeleteFunc(d.ids(), func(id catalog.BlockID) bool { return !slices.Contains(findings.Show, id.Bucket()) })
	}
}

func (y *yard) follow(d *depot, findings catalog.Findings) {
	change := catalog.Copies{Node: d.ID, Gained: findings.Unlisted}
	for _, id := range findings.Delete {
		d.discard(id)
	}
	for _, id := range findings.Lacking {
		if _, held := d.copies[id]; !held {
			change.Lost = append(change.Lost, id)
		}
	}
	apply(y.t, y.catalog, catalog.Command{Copies: &change})
	change = catalog.Copies{Node: d.ID, Gained: append(y.fetch(d, findings.Fetch, &y.repaired), y.fetch(d, findings.Move, &y.moved)...)}
	for _, block := range findings.Trim {
		if len(slices.DeleteFunc(slices.Clone(block.Nodes), func(id string) bool { return !y.depot(id).verify(block.ID) })) >= block.Replicas {
			d.discard(block.ID)
			change.Lost = append(change.Lost, block.ID)
			y.trimmed++
		}
	}
	apply(y.t, y.catalog, catalog.Command{Copies: &change})
}

func (y *yard) fetch(d *depot, blocks []catalog.Block, count *int64) (got []catalog.BlockID) {
	for _, block := range blocks {
		if !slices.ContainsFunc(y.depots, func(source *depot) bool { return source.verify(block.ID) }) {
			continue
		}
		if d.refusing = d.broken; d.write(block) {
			got, *count = append(got, block.ID), *count+block.Size
		}
	}
	return got
}

// run has every live node audit once in each step, for so long.
func (y *yard) run(total, step time.Duration) {
	for end := y.now + int64(total); y.now < end; {
		y.now += int64(step)
		for _, d := range y.depots {
			if d.Alive {
				y.follow(d, y.ask(d))
			}
		}
	}
}

func (y *yard) blocks() []catalog.Block {
	return slices.SortedFunc(maps.Values(y.catalog.Blocks), func(a, b catalog.Block) int { return a.ID.Compare(b.ID) })
}

// holders returns the nodes that are listed for a block and pass a test.
func (y *yard) holders(block catalog.Block, is func(*depot) bool) (holders []*depot) {
	for _, id := range block.Nodes {
		if d := y.depot(id); is(d) {
			holders = append(holders, d)
		}
	}
	return holders
}

func alive(d *depot) bool { return d.Alive }

func stays(d *depot) bool { return d.Alive && !d.Draining }

func zonesOf(depots []*depot) int {
	zones := map[string]bool{}
	for _, d := range depots {
		zones[d.Zone] = true
	}
	return len(zones)
}
