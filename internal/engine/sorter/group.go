package sorter

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/engine/record"
)

const (
	// GrouperSize is how much memory a Grouper can put to use.
	GrouperSize = 24 << 20

	// maxJoined keeps the records of a hot key small enough to merge.
	maxJoined = 16 << 10
	// After a batch in which few keys repeat, this many times its size passes
	// ungrouped.
	restFactor = 16
)

// Grouper stands before a Sorter and joins records with equal keys into one,
// whose value is theirs end to end. Hashing a batch that fits in cache costs far
// less than sorting it. Values must delimit themselves, and not be empty.
type Grouper struct {
	sorter  *Sorter
	data    []byte
	used    int
	count   int
	resting int // bytes that go straight to the sorter

	members []member
	groups  []group
	index   []uint32     // a hash table of group numbers plus one
	seed    maphash.Seed // which cannot show in the result
	touched uint32
}

// member is one record of the batch.
type member struct{ group, value, size uint32 }

type group struct {
	hash         uint32
	key, keySize uint32
	// size is that of the values and then, while they are copied, where the next goes.
	size uint32
}

// NewGrouper returns a grouper that works in area.
func NewGrouper(area []byte, sorter *Sorter) *Grouper {
	const (
		memberSize = int(unsafe.Sizeof(member{}))
		groupSize  = int(unsafe.Sizeof(group{}))
		indexSize  = 4 * 4 // up to four slots for each record
	)
	data, area := memory.Cut(area, len(area)/2)
	records := len(area) / (memberSize + groupSize + indexSize) &^ 15
	members, area := memory.Cut(area, records*memberSize)
	groups, index := memory.Cut(area, records*groupSize)
	return &Grouper{
		sorter:  sorter,
		data:    data,
		seed:    maphash.MakeSeed(),
		members: memory.As[member](members),
		groups:  memory.As[group](groups),
		index:   memory.As[uint32](index),
	}
}

// Room returns size bytes, which the caller must fill with count records.
func (g *Grouper) Room(size, count int) ([]byte, error) {
	if !g.fits(size, count) {
		if err := g.Flush(); err != nil {
			return nil, err
		}
	}
	if g.resting > 0 || !g.fits(size, count) {
		g.resting -= size
		return g.sorter.Room(size, count)
	}
	g.used += size
	g.count += count
	return g.data[g.used-size : g.used], nil
}

func (g *Grouper) fits(size, count int) bool {
	return g.used+size <= len(g.data) && g.count+count <= len(g.members)
}

// Flush passes the batch to the sorter. It pays to call it between buckets,
// which share no keys.
func (g *Grouper) Flush() error {
	if g.count == 0 {
		return nil
	}
	members := g.members[:g.count]
	groups := g.assign(members)
	if 4*len(groups) > 3*len(members) {
		g.resting = restFactor * g.used
	}
	g.used, g.count = 0, 0
	return g.join(members, groups)
}

// assign finds each record's group. A key's groups are in order of arrival.
func (g *Grouper) assign(members []member) []group {
	index := g.index[:2<<bits.Len(uint(len(members)-1))]
	clear(index)
	data, groups, mask, at := g.data, g.groups[:0], uint32(len(index)-1), 0
	var wanted [lookAhead]group
	for batch := range slices.Chunk(members, lookAhead) {
		for i := range batch {
			keyStart, keyEnd := record.Field(data, at)
			start, end := record.Field(data, keyEnd)
			wanted[i] = group{hash: uint32(maphash.Bytes(g.seed, data[keyStart:keyEnd])), key: uint32(keyStart), keySize: uint32(keyEnd - keyStart)}
			batch[i], at = member{value: uint32(start), size: uint32(end - start)}, end
		}
		g.touch(wanted[:len(batch)], index)
		for i := range batch {
			w, m := &wanted[i], &batch[i]
			slot := w.hash & mask
			for ; index[slot] != 0; slot = (slot + 1) & mask {
				if o := &groups[index[slot]-1]; o.hash == w.hash && bytes.Equal(data[o.key:o.key+o.keySize], data[w.key:w.key+w.keySize]) {
					break
				}
			}
			if index[slot] == 0 || groups[index[slot]-1].size+m.size > maxJoined {
				groups = append(groups, *w)
				index[slot] = uint32(len(groups))
			}
			m.group = index[slot] - 1
			groups[m.group].size += m.size
		}
	}
	return groups
}

// touch loads the likely groups of some keys, so that their cache misses overlap.
// For an empty slot it loads whatever the first group holds.
func (g *Grouper) touch(wanted []group, index []uint32) {
	mask, last, sum := uint32(len(index)-1), uint32(len(g.data)-1), g.touched
	for i := range wanted {
		sum += uint32(g.data[min(g.groups[max(index[wanted[i].hash&mask], 1)-1].key, last)])
	}
	g.touched = sum
}

func (g *Grouper) join(members []member, groups []group) error {
	total := 0
	for _, o := range groups {
		total += record.Size(int(o.keySize), int(o.size))
	}
	room, err := g.sorter.Room(total, len(groups))
	if err != nil {
		return err
	}
	clear(room) // brings it into the cache at once
	data, at := g.data, 0
	for i, o := range groups {
		at += record.PutHead(room[at:], data[o.key:o.key+o.keySize], int(o.size))
		groups[i].size = uint32(at)
		at += int(o.size)
	}
	for _, m := range members {
		o := &groups[m.group]
		copy(room[o.size:], data[m.value:m.value+m.size])
		o.size += m.size
	}
	return nil
}
