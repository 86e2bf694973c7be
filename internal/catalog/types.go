// Package catalog owns file names, block locations and placement decisions. It
// does no I/O, reads no clock and starts no goroutine.
package catalog

// Lease is the right to write blocks that the catalog does not name yet.
// Numbers count up from 1 and are never reused.
type Lease uint64

// BlockID names a block: the lease that it was written under, and a number
// that its writer drew at random.
type BlockID struct {
	_     struct{} `cbor:",toarray"`
	Lease Lease
	Nonce uint64
}

// Block says where a block's copies are.
type Block struct {
	ID   BlockID
	Size int64
	// Replicas is how many copies there should be.
	Replicas int
	// Nodes holds the IDs of the nodes that have one, alive or not.
	Nodes []string
}

// Extent is a piece of a file inside a block. Small files share a block.
type Extent struct {
	Block          BlockID
	Offset, Length int64
	// EndsLine says that the piece's last byte is a line feed.
	EndsLine bool
}

// File is a named sequence of extents.
type File struct {
	Path    string
	Size    int64
	Extents []Extent
	// Whole marks a file that cannot be split, such as a compressed one.
	Whole bool
	// Modified is in Unix nanoseconds.
	Modified int64
	// Sum is zero if unknown, as for a job's output.
	Sum Sum `cbor:",omitzero"`
	// ETag pins an input that is an object in S3, whose Path is its URL. It has no Extents.
	ETag string `cbor:",omitempty"`
}

// Sum is the XXH3-128 checksum of some content.
type Sum [16]byte

// Removal numbers the commands that have put something into the trash, from 1.
type Removal uint64

// Usage is what a file, or a folder with all below it, takes up.
type Usage struct {
	Path   string `json:"path"`
	Folder bool   `json:"folder"`
	Files  int    `json:"files"`
	// Folders includes the folder itself.
	Folders int   `json:"folders"`
	Size    int64 `json:"size"`
	// Stored is Size times the copies that there should be.
	Stored int64 `json:"stored"`
}

// Trashed is a file or a folder in the trash, under the path that it had.
type Trashed struct {
	Usage
	ID Removal
	// Removed is in Unix nanoseconds.
	Removed int64
}

// Node is what placement needs to know of a node.
type Node struct {
	ID, Name, Addr, Zone string
	Alive                bool
	// LostAt is when a node that is not alive was declared lost, in Unix nanoseconds.
	LostAt int64
	// Draining says that the node is to be emptied, and takes no new blocks or tasks.
	Draining bool `cbor:",omitempty"`
	// Free is how many more bytes the node can store and Capacity the size of its
	// disk, as last reported. Both are zero if unknown, and always in the log.
	Free     int64 `cbor:",omitempty"`
	Capacity int64 `cbor:",omitempty"`
}
