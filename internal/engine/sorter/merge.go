package sorter

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/mrmesh/mrnode/internal/engine"
	"github.com/mrmesh/mrnode/internal/engine/record"
	"github.com/mrmesh/mrnode/internal/engine/shuffle"
	"github.com/mrmesh/mrnode/internal/plan"
)

// merge yields the records of several runs by key, and equal keys by run.
type merge struct {
	readers []*shuffle.Reader
	heap    []*run
	started bool
	lastKey []byte
	err     error
}

// run is a position in one spill.
type run struct {
	key, value, rest []byte
	age              int
	reader           *shuffle.Reader
	segments         []shuffle.Segment
	buf              []byte
}

// start returns a cursor over the sources, whose buffers it cuts from area.
func (m *merge) start(sources []plan.Source, area []byte) *Cursor {
	*m = merge{}
	share := len(area) / len(sources)
	for i := range sources {
		r := &run{age: i, buf: area[i*share : i*share : (i+1)*share]}
		if !m.open(r, sources[i:i+1]) {
			break
		}
		if m.advance(r) {
			m.heap = append(m.heap, r)
		}
	}
	for i := len(m.heap)/2 - 1; i >= 0; i-- {
		m.sink(i)
	}
	return &Cursor{merge: m}
}

func (m *merge) open(r *run, source []plan.Source) bool {
	var err error
	if r.reader, err = shuffle.NewReader(source, plan.Range{To: 1}); err != nil {
		return m.fail(err)
	}
	m.readers = append(m.readers, r.reader)
	if r.segments, err = r.reader.Segments(0); err != nil {
		return m.fail(err)
	}
	return true
}

// fail blames this machine's disk: no other task produced the file.
func (m *merge) fail(err error) bool {
	if source, ok := errors.AsType[*engine.SourceError](err); ok {
		err = errors.Unwrap(source.Err)
	}
	m.err = &engine.DiskError{Err: fmt.Errorf("read a spill: %w", err)}
	return false
}

func (m *merge) advance(r *run) bool {
	if len(r.rest) == 0 {
		if len(r.segments) == 0 {
			return false
		}
		segment := &r.segments[0]
		r.buf = slices.Grow(r.buf[:0], segment.Size())[:segment.Size()]
		if err := r.reader.Read(r.buf, segment); err != nil {
			return m.fail(err)
		}
		r.rest, r.segments = r.buf, r.segments[1:]
	}
	r.key, r.value, r.rest = record.Next(r.rest)
	return true
}

func (m *merge) step(c *Cursor) bool {
	if m.started && len(m.heap) > 0 {
		if !m.advance(m.heap[0]) {
			last := len(m.heap) - 1
			m.heap[0], m.heap = m.heap[last], m.heap[:last]
		}
		m.sink(0)
	}
	if len(m.heap) == 0 || m.err != nil {
		return false
	}
	c.Key, c.Value = m.heap[0].key, m.heap[0].value
	if c.NewKey = !m.started || !bytes.Equal(c.Key, m.lastKey); c.NewKey {
		m.lastKey = append(m.lastKey[:0], c.Key...)
	}
	m.started = true
	return true
}

func (m *merge) sink(i int) {
	heap := m.heap
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

func (r *run) before(other *run) bool {
	order := bytes.Compare(r.key, other.key)
	return order < 0 || order == 0 && r.age < other.age
}

func (m *merge) close() {
	for _, reader := range m.readers {
		reader.Close()
	}
	*m = merge{}
}
