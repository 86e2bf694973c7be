package catalog

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// blockMap is encoded by hand, since a million blocks take seconds by reflection.
type blockMap map[BlockID]Block

// packedBlocks is a blockMap's encoding. Many blocks lie on the same nodes, so
// each such list is stored once, and is shared in memory after decoding.
type packedBlocks struct {
	Count   int
	Holders [][]string
	// Rows has, in the order of the IDs, each block's nonce in eight bytes, and as
	// varints its lease, size, number of copies and position in Holders.
	Rows []byte
}

// shortestRow bounds the number of blocks in packedBlocks.Rows.
const shortestRow = 12

// MarshalCBOR implements cbor.Marshaler.
func (m blockMap) MarshalCBOR() ([]byte, error) {
	blocks := make([]Block, 0, len(m))
	for _, block := range m {
		blocks = append(blocks, block)
	}
	slices.SortFunc(blocks, func(a, b Block) int { return a.ID.Compare(b.ID) })
	packed, positions := packedBlocks{Count: len(m), Rows: make([]byte, 0, 20*len(m))}, map[string]int{}
	var holders []byte
	for _, block := range blocks {
		holders = holders[:0]
		for _, node := range block.Nodes {
			holders = append(binary.AppendUvarint(holders, uint64(len(node))), node...)
		}
		position, seen := positions[string(holders)]
		if !seen {
			position = len(packed.Holders)
			positions[string(holders)], packed.Holders = position, append(packed.Holders, block.Nodes)
		}
		packed.Rows = binary.BigEndian.AppendUint64(packed.Rows, block.ID.Nonce)
		for _, number := range [...]uint64{uint64(block.ID.Lease), uint64(block.Size), uint64(block.Replicas), uint64(position)} {
			packed.Rows = binary.AppendUvarint(packed.Rows, number)
		}
	}
	return wire.Marshal(packed), nil
}

var errBlockList = errors.New("the list of blocks is malformed")

// UnmarshalCBOR implements cbor.Unmarshaler.
func (m *blockMap) UnmarshalCBOR(data []byte) error {
	var packed packedBlocks
	if err := wire.Unmarshal(data, &packed); err != nil {
		return err
	}
	*m = make(blockMap, max(min(packed.Count, len(packed.Rows)/shortestRow), 0))
	for rest := packed.Rows; len(rest) > 0; {
		if len(rest) < shortestRow {
			return errBlockList
		}
		nonce := binary.BigEndian.Uint64(rest)
		rest = rest[8:]
		var numbers [4]uint64
		for i := range numbers {
			var n int
			if numbers[i], n = binary.Uvarint(rest); n <= 0 {
				return errBlockList
			}
			rest = rest[n:]
		}
		if numbers[3] >= uint64(len(packed.Holders)) {
			return errBlockList
		}
		id := BlockID{Lease: Lease(numbers[0]), Nonce: nonce}
		// Without field names, so that a new field cannot be forgotten here.
		(*m)[id] = Block{id, int64(numbers[1]), int(numbers[2]), slices.Clip(packed.Holders[numbers[3]])}
	}
	return nil
}
