// Package blockfile owns the form of a block on disk, and the cutting of a
// stream into blocks. A block file is, with little-endian integers:
//
//	header   "mrblock" and a version byte
//	data     the block's bytes, as they were written
//	sums     a CRC-32C for every 64 KiB of data
//	footer   the data's size in 8 bytes, then a CRC-32C of the sums and the size
package blockfile

import "hash/crc32"

const (
	magic      = "mrblock"
	version    = 1
	headerSize = int64(len(magic) + 1)
	chunkSize  = 64 << 10
	sumSize    = 4
	footerSize = 8 + sumSize
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// trailerSize is the size of the sums and the footer after size bytes of data.
func trailerSize(size int64) int64 {
	return (size+chunkSize-1)/chunkSize*sumSize + footerSize
}
