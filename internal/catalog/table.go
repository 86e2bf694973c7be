package catalog

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"sort"
)

// pageSize is the size at which a page is split, unless it has only one row.
const pageSize = 8 << 10

// table is rows in the order of their keys, packed into pages that are never
// empty. It has the same form in memory and in a snapshot, so a million rows
// are saved and loaded by copying, and give the garbage collector no work.
//
// A row is its key and its value, each after its length as a varint. What a
// table returns is valid until it next changes.
type table [][]byte

// cutField splits bytes that follow their length from the rest.
func cutField(data []byte) (field, rest []byte) {
	size, n := binary.Uvarint(data)
	return data[n : n+int(size)], data[n+int(size):]
}

func appendField(data, field []byte) []byte {
	return append(binary.AppendUvarint(data, uint64(len(field))), field...)
}

func cutRow(data []byte) (key, value, rest []byte) {
	key, rest = cutField(data)
	value, rest = cutField(rest)
	return key, value, rest
}

// position is where a row starts.
type position struct{ page, start int }

// seek finds the row with key as t[page][start:end]. If there is none, that
// range is empty and lies where the row belongs. The table must have a page.
func (t table) seek(key []byte) (page, start, end int) {
	page = sort.Search(len(t)-1, func(i int) bool { return t.follows(position{page: i + 1}, key) })
	return t.scan(position{page: page}, key)
}

// seekNear is seek, and quicker if key comes soon after the row at hint.
func (t table) seekNear(hint position, key []byte) (page, start, end int) {
	if next := (position{page: hint.page + 1}); t.follows(hint, key) || next.page < len(t) && !t.follows(next, key) {
		return t.seek(key)
	}
	return t.scan(hint, key)
}

// follows reports whether the row at a position comes after key.
func (t table) follows(at position, key []byte) bool {
	found, _ := cutField(t[at.page][at.start:])
	return bytes.Compare(found, key) > 0
}

func (t table) scan(from position, key []byte) (page, start, end int) {
	data := t[from.page]
	for start = from.start; start < len(data); start = end {
		found, _, rest := cutRow(data[start:])
		end = len(data) - len(rest)
		if order := bytes.Compare(found, key); order == 0 {
			return from.page, start, end
		} else if order > 0 {
			break
		}
	}
	return from.page, start, start
}

func (t table) get(key []byte) (value []byte, ok bool) {
	if len(t) == 0 {
		return nil, false
	}
	page, start, end := t.seek(key)
	if start < end {
		_, value, _ = cutRow(t[page][start:])
	}
	return value, start < end
}

// from yields the rows whose keys are key or greater.
func (t table) from(key []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		if len(t) == 0 {
			return
		}
		for page, start, _ := t.seek(key); page < len(t); page, start = page+1, 0 {
			for rest := t[page][start:]; len(rest) > 0; {
				var key, value []byte
				if key, value, rest = cutRow(rest); !yield(key, value) {
					return
				}
			}
		}
	}
}

func (t *table) set(key, value []byte) { t.setNear(position{}, key, value) }

// setNear is set for many keys, mostly in order. It takes the zero position at
// first, and then the hint that it gave, as long as nothing else changes the table.
func (t *table) setNear(hint position, key, value []byte) position {
	row := appendField(appendField(make([]byte, 0, 256), key), value)
	if len(*t) == 0 {
		*t = table{slices.Clone(row)}
		return position{}
	}
	page, start, end := t.seekNear(hint, key)
	if (*t)[page] = slices.Replace((*t)[page], start, end, row...); len((*t)[page]) > pageSize {
		t.split(page)
		return position{}
	}
	return position{page, start}
}

// split halves a page that is too large. The halves are copied, so that a
// table that is filled in order has no spare room.
func (t *table) split(page int) {
	data := (*t)[page]
	if len(data) <= pageSize {
		return
	}
	_, _, second := cutRow(data)
	if len(second) == 0 {
		return
	}
	for {
		_, _, rest := cutRow(second)
		if len(rest) < len(data)/2 {
			break
		}
		second = rest
	}
	*t = slices.Replace(*t, page, page+1, slices.Clone(data[:len(data)-len(second)]), slices.Clone(second))
	t.split(page + 1)
	t.split(page)
}

func (t *table) delete(key []byte) {
	if len(*t) == 0 {
		return
	}
	page, start, end := t.seek(key)
	switch data := slices.Delete((*t)[page], start, end); {
	case len(data) == 0:
		*t = slices.Delete(*t, page, page+1)
	case len(data) < cap(data)/4:
		(*t)[page] = slices.Clone(data)
	default:
		(*t)[page] = data
	}
}
