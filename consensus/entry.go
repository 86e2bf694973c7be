package consensus

import (
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	// maxCommand is the size of the longest command that can be committed.
	maxCommand = 1 << 30

	// formatVersion is the first byte of every entry and snapshot.
	formatVersion = 1
	maxEntry      = 256 << 10
	maxChunk      = maxEntry - headerSize
	headerSize    = 1 + 4*8
)

// An entry holds one chunk of a command; most commands have only one. The chunk
// that reaches Size seals the command.
type entry struct {
	header
	chunk []byte
}

type header struct {
	Term    uint64 // of the leadership that proposed it
	Command uint64 // unique within the term
	Offset  uint64
	Size    uint64 // of the whole command
}

// abandoned is an Offset that follows no chunk, and so discards the command.
const abandoned = ^uint64(0)

func (e entry) encode() []byte {
	data := append(make([]byte, 0, headerSize+len(e.chunk)), formatVersion)
	for _, field := range [...]uint64{e.Term, e.Command, e.Offset, e.Size} {
		data = binary.BigEndian.AppendUint64(data, field)
	}
	return append(data, e.chunk...)
}

func decodeEntry(data []byte) (entry, error) {
	if err := checkVersion(data); err != nil {
		return entry{}, err
	}
	if len(data) < headerSize {
		return entry{}, errors.New("it is cut short")
	}
	field := func(i int) uint64 { return binary.BigEndian.Uint64(data[1+8*i:]) }
	e := entry{header{field(0), field(1), field(2), field(3)}, data[headerSize:]}
	if e.Size > maxCommand {
		return entry{}, errors.New("it is damaged")
	}
	return e, nil
}

func checkVersion(data []byte) error {
	if len(data) == 0 {
		return errors.New("it is empty")
	}
	if data[0] != formatVersion {
		return fmt.Errorf("it has format %d, and this version of mrnode reads format %d", data[0], formatVersion)
	}
	return nil
}
