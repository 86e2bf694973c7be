package catalog

import "encoding/binary"

// folderID names a folder wherever it is moved. Numbers are never reused, and
// the root has zero.
type folderID uint64

// numberSize is the length of the number that starts a key.
const numberSize = 8

// keyOf is a name's key in a folder, or a path's key in the trash.
func keyOf[N folderID | Removal](number N, name string) []byte {
	return append(binary.BigEndian.AppendUint64(make([]byte, 0, numberSize+len(name)), uint64(number)), name...)
}

func numberOf(key []byte) uint64 { return binary.BigEndian.Uint64(key) }

// item is a file or a folder without its name, as the tables store it: a byte
// of flags and the time, then a folder's ID, or else a file's checksum, if it
// has one, and its extents.
type item []byte

const (
	folderFlag = 1 << iota
	wholeFlag
	sumFlag

	itemHeader = 1 + 8
)

func newItem(flags byte, modified int64) item {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, 64), flags), uint64(modified))
}

func folderItem(id folderID, modified int64) item {
	return binary.AppendUvarint(newItem(folderFlag, modified), uint64(id))
}

func fileItem(file File, modified int64) item {
	it := newItem(0, modified)
	if file.Whole {
		it[0] |= wholeFlag
	}
	if file.Sum != (Sum{}) {
		it[0] |= sumFlag
		it = append(it, file.Sum[:]...)
	}
	for _, extent := range file.Extents {
		length := uint64(extent.Length) << 1
		if extent.EndsLine {
			length |= 1
		}
		it = binary.BigEndian.AppendUint64(it, extent.Block.Nonce)
		for _, number := range [...]uint64{uint64(extent.Block.Lease), uint64(extent.Offset), length} {
			it = binary.AppendUvarint(it, number)
		}
	}
	return it
}

func (it item) folder() (folderID, bool) {
	if it[0]&folderFlag == 0 {
		return 0, false
	}
	id, _ := binary.Uvarint(it[itemHeader:])
	return folderID(id), true
}

// entry decodes the item. It appends the extents to room, which may be nil.
func (it item) entry(p string, room []Extent) Entry {
	flags, rest := it[0], it[itemHeader:]
	file := File{Path: p, Extents: room, Whole: flags&wholeFlag != 0, Modified: int64(binary.BigEndian.Uint64(it[1:]))}
	if flags&folderFlag != 0 {
		return Entry{File: file, Folder: true}
	}
	if flags&sumFlag != 0 {
		rest = rest[copy(file.Sum[:], rest):]
	}
	next := func() uint64 {
		number, n := binary.Uvarint(rest)
		rest = rest[n:]
		return number
	}
	for len(rest) > 0 {
		nonce := binary.BigEndian.Uint64(rest)
		rest = rest[8:]
		lease, offset, length := next(), next(), next()
		extent := Extent{Block: BlockID{Lease: Lease(lease), Nonce: nonce}, Offset: int64(offset), Length: int64(length >> 1), EndsLine: length&1 != 0}
		file.Extents, file.Size = append(file.Extents, extent), file.Size+extent.Length
	}
	return Entry{File: file}
}

// trashValue is what the trash stores: the time of removal, and the item.
func trashValue(removed int64, it item) []byte {
	return append(binary.BigEndian.AppendUint64(nil, uint64(removed)), it...)
}

func cutTrashValue(value []byte) (removed int64, it item) {
	return int64(binary.BigEndian.Uint64(value)), value[8:]
}
