// Package table owns the hash table that folds the values of equal keys before
// they are shuffled or sorted. It only saves work: a key may leave it any
// number of times, and what leaves depends on nothing but what came in.
package table

import (
	"bytes"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/mrmesh/mrnode/internal/base/memory"
)

const (
	// Records wait in a batch, so that the cache misses of their slots overlap.
	batchSize  = 256
	drainBatch = 32
	// maxStaged bounds the bytes of a batch's long keys.
	maxStaged = 32 << 10

	minSlots = 4 * batchSize
	// Up to cachedSlots, the table is taken to be in cache.
	cachedSlots = 8 << 10

	// From trialKeys on, a table that folds less than one record in minFoldRate
	// is emptied and passed by for restFactor times as many records as it held.
	trialKeys   = 100_000
	minFoldRate = 7
	restFactor  = 64
)

// Config is what a Table needs.
type Config[V any] struct {
	// Area is the table's memory.
	Area []byte
	// OnHeap, if positive, is how many bytes of slots go on the Go heap
	// instead, as they must if V holds pointers.
	OnHeap int
	// Seed must differ from that of a table that feeds this one, or the keys
	// would arrive in the order of their slots and pile up.
	Seed uint64
	Fold func(a, b V) V
	// Drain takes what leaves the table. The key is valid only during the call.
	Drain func(key []byte, value V)
}

type slot[V any] struct {
	key
	value V
}

func (s *slot[V]) set(k key, value V) { s.lo, s.hi, s.value = k.lo, k.hi, value }

// Table is an open-addressing table with short keys and values in its slots.
type Table[V any] struct {
	waiting int
	resting int // records that go straight to Drain
	batch   [batchSize]slot[V]
	homes   [batchSize]uint32
	staged  []byte // the batch's long keys
	folding int    // the index in batch that Fold works on, or -1

	slots    []slot[V]
	used     int
	maxSlots int
	store    []byte // the slots' long keys
	// The table grows from one of these into the other.
	ends [2][]slot[V]

	// Since the last growth or flush.
	records, folded int

	config  Config[V]
	short   [16]byte
	touched uint64
}

// New returns an empty table.
func New[V any](config Config[V]) *Table[V] {
	t := &Table[V]{config: config, folding: -1}
	area, store := memory.Cut(config.Area, len(config.Area)/3*2)
	t.store = store[:0:len(store)]
	room := len(area)
	if config.OnHeap > 0 {
		room = config.OnHeap
	}
	fitting := room / int(unsafe.Sizeof(slot[V]{})) / 3 * 2
	t.maxSlots = 1 << (bits.Len(uint(max(fitting, minSlots))) - 1)
	if config.OnHeap == 0 && fitting >= minSlots {
		all := memory.As[slot[V]](area)
		t.ends = [2][]slot[V]{all[:t.maxSlots], all[t.maxSlots:]}
	}
	t.slots = t.emptySlots(minSlots)
	return t
}

func (t *Table[V]) emptySlots(n int) []slot[V] {
	end := t.ends[bits.TrailingZeros(uint(t.maxSlots/n))%2]
	if end == nil {
		return make([]slot[V], n)
	}
	clear(end[:n])
	return end[:n]
}

// Add folds value into its key's, now or later.
func (t *Table[V]) Add(b []byte, value V) {
	if t.resting > 0 {
		t.resting--
		t.config.Drain(b, value)
		return
	}
	var k key
	switch {
	case loadsWhole(b) && overreads:
		k = loadShort(b)
	case len(b) <= maxShort:
		k = copyShort(b)
	default:
		t.addLong(b, value)
		return
	}
	t.batch[uint(t.waiting)%batchSize].set(k, value)
	if t.waiting++; t.waiting == batchSize {
		t.foldBatch()
	}
}

// StringAdder returns Add for string keys, which also counts its calls. It spares
// a short key one call, which is a good part of all that it costs.
//
//go:noinline
func (t *Table[V]) StringAdder(calls *int64) func(string, V) {
	return func(s string, value V) {
		*calls++
		b := memory.Bytes(s)
		switch {
		case t.resting > 0:
			t.resting--
			t.config.Drain(b, value)
		case t.waiting < batchSize-1 && loadsWhole(b) && overreads:
			t.batch[uint(t.waiting)%batchSize].set(loadShort(b), value)
			t.waiting++
		default:
			t.Add(b, value)
		}
	}
}

func (t *Table[V]) addLong(b []byte, value V) {
	limit := min(maxStaged, cap(t.store)/2)
	if len(b) > cap(t.store)/4 {
		t.config.Drain(b, value)
		return
	}
	var k key
	t.staged, k = appendLong(t.staged, b, xxh3.Hash(b))
	t.batch[t.waiting].set(k, value)
	if t.waiting++; t.waiting == batchSize || len(t.staged) >= limit {
		t.foldBatch()
	}
}

func (t *Table[V]) foldBatch() {
	if t.folding >= 0 {
		// Half of the batch is folded, so going on would count it twice.
		panic("the fold panicked earlier, and a step recovered from that")
	}
	batch := t.batch[:t.waiting]
	if t.used+len(batch) > len(t.slots)/2 || len(t.staged) > cap(t.store)-len(t.store) {
		t.makeRoom()
	}
	t.findHomes(batch)
	slots, mask, fold, used := t.slots, uint32(len(t.slots)-1), t.config.Fold, t.used
	for i := range batch {
		in := &batch[i]
		for at := t.homes[i]; ; at = (at + 1) & mask {
			s := &slots[at]
			if s.lo == in.lo && (s.hi == in.hi && !in.isLong() || t.sameLong(s.key, in.key)) {
				t.folding = i
				s.value = fold(s.value, in.value)
				break
			}
			if s.hi == 0 {
				if *s = *in; in.isLong() {
					t.store, s.key = appendLong(t.store, in.longBytes(t.staged), in.lo)
				}
				t.used++
				break
			}
		}
	}
	t.records += len(batch)
	t.folded += len(batch) - (t.used - used)
	t.waiting, t.staged, t.folding = 0, t.staged[:0], -1
}

func (t *Table[V]) sameLong(held, in key) bool {
	return held.isLong() && in.isLong() && bytes.Equal(held.longBytes(t.store), in.longBytes(t.staged))
}

// findHomes hashes the batch, and starts to load its slots.
func (t *Table[V]) findHomes(batch []slot[V]) {
	slots, homes, seed, shift := t.slots, t.homes[:len(batch)], t.config.Seed, t.shift()
	for i := range batch {
		homes[i] = uint32(batch[i].hash(seed) >> (shift & 63))
	}
	if len(slots) > cachedSlots {
		sum := t.touched + touchSlots(unsafe.Pointer(&slots[0]), unsafe.Sizeof(slots[0]), homes)
		if len(t.staged) > 0 && len(t.store) > 0 {
			for _, home := range homes {
				sum += slots[home].touch(t.store)
			}
		}
		t.touched = sum
	}
}

// touchSlots loads both ends of each slot. The fewer instructions that takes, the
// more cache misses the processor has under way at once.
//
//go:noinline
func touchSlots(slots unsafe.Pointer, size uintptr, homes []uint32) (sum uint64) {
	ends := unsafe.Add(slots, size-8)
	for _, home := range homes {
		at := uintptr(home) * size
		sum += *(*uint64)(unsafe.Add(slots, at)) + *(*uint64)(unsafe.Add(ends, at))
	}
	return sum
}

func (t *Table[V]) shift() int { return bits.LeadingZeros64(uint64(len(t.slots) - 1)) }

// makeRoom grows the table if that is possible and pays, or else empties it.
func (t *Table[V]) makeRoom() {
	full := len(t.slots) == t.maxSlots || len(t.staged) > cap(t.store)-len(t.store)
	switch futile := t.folded*minFoldRate < t.records; {
	case futile && (full || t.used >= trialKeys):
		t.resting = restFactor * t.used
		t.drain()
	case full:
		t.drain()
	default:
		t.grow()
	}
}

func (t *Table[V]) grow() {
	old := t.slots
	t.slots = t.emptySlots(2 * len(old))
	slots, mask, shift := t.slots, uint64(len(t.slots)-1), t.shift()
	for _, s := range compact(old) {
		at := s.hash(t.config.Seed) >> (shift & 63)
		for slots[at].hi != 0 {
			at = (at + 1) & mask
		}
		slots[at] = s
	}
	t.records, t.folded = 0, 0
}

func (t *Table[V]) drain() {
	for held := range slices.Chunk(compact(t.slots), drainBatch) {
		t.touchLongKeys(held)
		for i := range held {
			t.config.Drain(held[i].bytes(t.store, &t.short), held[i].value)
		}
	}
	// A table that one large bucket grew would slow every later flush.
	if len(t.slots) > minSlots && t.used < len(t.slots)/32 {
		t.slots = t.emptySlots(minSlots)
	} else {
		clear(t.slots)
	}
	t.used, t.store, t.records, t.folded = 0, t.store[:0], 0, 0
}

// compact moves the used slots to the front, without a branch to mispredict.
func compact[V any](slots []slot[V]) []slot[V] {
	used := 0
	for _, s := range slots {
		slots[used] = s
		used += int((s.hi | -s.hi) >> 63)
	}
	return slots[:used]
}

func (t *Table[V]) touchLongKeys(held []slot[V]) {
	if len(t.store) == 0 {
		return
	}
	for i := range held {
		t.touched += held[i].touch(t.store)
	}
}

// Flush drains everything.
func (t *Table[V]) Flush() {
	t.foldBatch()
	if t.used > 0 {
		t.drain()
	}
}

// Folding returns the key for which Fold was running when it panicked.
func (t *Table[V]) Folding() (key []byte, ok bool) {
	if t.folding < 0 {
		return nil, false
	}
	return t.batch[t.folding].bytes(t.staged, &t.short), true
}
