// Package sorter owns the stable sorting of encoded records by key: in memory
// while they fit, and by spilling and merging when they do not.
package sorter

import (
	"bytes"
	"unsafe"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/engine/record"
)

const (
	// RecordOverhead is the memory that sorting takes for each record: two entries.
	RecordOverhead = 2 * int(unsafe.Sizeof(entry{}))
	// padding lets prefixes be read past the last key, and entries be aligned.
	padding = 128
)

// Sorter collects records and returns them by key; those with equal keys keep
// their order. Its errors are *engine.DiskError.
type Sorter struct {
	area  []byte
	data  []byte // area, or a stand-in while records are too large for that
	used  int
	count int

	radix  radix
	spills spills
	cursor Cursor
}

// New returns a sorter that works in area and spills to files in dir. It calls
// tick now and then while it merges. It must be reset after use.
func New(area []byte, dir string, tick func()) *Sorter {
	return &Sorter{area: area, data: area, spills: spills{dir: dir, tick: tick}}
}

// Room returns size bytes, which the caller must fill with count records.
func (s *Sorter) Room(size, count int) ([]byte, error) {
	if need := size + count*RecordOverhead + padding; need > len(s.data)-s.used-s.count*RecordOverhead {
		if err := s.spill(); err != nil {
			return nil, err
		}
		if need > len(s.data) {
			s.data = make([]byte, need)
		}
	}
	s.used += size
	s.count += count
	return s.data[s.used-size : s.used], nil
}

// Add copies one record.
func (s *Sorter) Add(key, value []byte) error {
	room, err := s.Room(record.Size(len(key), len(value)), 1)
	if err == nil {
		record.Put(room, key, value)
	}
	return err
}

func (s *Sorter) spill() error {
	if s.count == 0 {
		return nil
	}
	err := s.spills.add(s.sortInMemory())
	s.data, s.used, s.count = s.area, 0, 0
	return err
}

func (s *Sorter) sortInMemory() *Cursor {
	_, free := memory.Cut(s.data, s.used+padding)
	entries := memory.As[entry](free)
	entries, spare := entries[:s.count], entries[s.count:2*s.count]
	data, at := s.data, 0
	for i := range entries {
		start, end := record.Field(data, at)
		e := entry{key: uint32(start), size: uint32(end - start)}
		e.loadPrefix(data, 0)
		entries[i] = e
		_, at = record.Field(data, end)
	}
	s.radix.sort(data, entries, spare)
	s.cursor = Cursor{data: data, entries: entries}
	return &s.cursor
}

// Sort returns all records since the last Reset. No more may be added.
func (s *Sorter) Sort() (*Cursor, error) {
	if len(s.spills.runs) == 0 {
		return s.sortInMemory(), nil
	}
	if err := s.spill(); err != nil {
		return nil, err
	}
	return s.spills.mergeAll(s.area)
}

// Reset forgets all records and removes the spills.
func (s *Sorter) Reset() {
	s.spills.removeAll()
	s.data, s.used, s.count = s.area, 0, 0
}

// Spilled returns how many bytes the sorter has ever written to disk.
func (s *Sorter) Spilled() int64 { return s.spills.written }

// Cursor walks sorted records. Key and Value are valid until the next step.
type Cursor struct {
	Key, Value []byte
	// NewKey says that Key differs from the one before.
	NewKey bool

	data    []byte
	entries []entry
	next    int
	touched byte

	merge *merge // takes the place of data and entries after a spill
}

// lookAhead is how many records are asked of memory at once, so that their
// cache misses overlap.
const lookAhead = 32

// Next steps to the next record. After it returns false, see Err.
func (c *Cursor) Next() bool {
	if c.merge != nil {
		return c.merge.step(c)
	}
	i := c.next
	if i == len(c.entries) {
		return false
	}
	if i%lookAhead == 0 {
		c.touch(c.entries[i:min(i+lookAhead, len(c.entries))])
	}
	e := c.entries[i]
	key := c.data[e.key : e.key+e.size]
	start, end := record.Field(c.data, int(e.key+e.size))
	// Equal keys were sorted to the same depth, so their prefixes are equal too.
	c.NewKey = i == 0 || e.prefix != c.entries[i-1].prefix || !bytes.Equal(key, c.Key)
	c.Key, c.Value, c.next = key, c.data[start:end], i+1
	return true
}

func (c *Cursor) touch(entries []entry) {
	data, sum := c.data, c.touched
	for _, e := range entries {
		sum += data[e.key] + data[e.key+e.size/2] + data[e.key+e.size]
	}
	c.touched = sum
}

// Err returns what stopped Next before the last record, if anything.
func (c *Cursor) Err() error {
	if c.merge == nil {
		return nil
	}
	return c.merge.err
}
