package catalog

import "github.com/mrmesh/mrnode/internal/base/wire"

// Command is one change to the catalog. Exactly one field is set.
type Command struct {
	// OpenLease starts an upload, which lasts while it is renewed.
	OpenLease  *struct{} `cbor:",omitempty"`
	RenewLease *Lease    `cbor:",omitempty"`
	CloseLease *Lease    `cbor:",omitempty"`
	// ExpireLeases closes the uploads that have not been renewed for LeaseTerm.
	ExpireLeases *struct{} `cbor:",omitempty"`
	Stage        *Put      `cbor:",omitempty"`
	Put          *Put      `cbor:",omitempty"`
	Remove       *Remove   `cbor:",omitempty"`
	Keep         *Keep     `cbor:",omitempty"`
	// Mkdir makes folders and their parents, unless they exist.
	Mkdir []string `cbor:",omitempty"`
	Move  *Move    `cbor:",omitempty"`
	// EmptyTrash gives up what is in the trash, and what interrupted puts have kept.
	EmptyTrash *struct{} `cbor:",omitempty"`
	// Purge frees a bounded share of what has been given up or has expired.
	Purge  *struct{} `cbor:",omitempty"`
	Copies *Copies   `cbor:",omitempty"`
	Chore  *Chore    `cbor:",omitempty"`
}

// Put names an upload's files, all or none, and closes its lease. Long lists
// go ahead in parts, as Stage commands, which nobody sees until the Put.
type Put struct {
	Lease Lease
	// Part is the number of parts that were staged before this one.
	Part   int
	Blocks []Block
	Files  []File
	// Folders are made even if no file lands in them.
	Folders []string
	// Force sends files that are in the way to the trash. Only the last part's counts.
	Force bool `cbor:",omitempty"`
	// Resumes is the key of the kept blocks that this put makes needless.
	Resumes string `cbor:",omitempty"`
}

// Keep saves blocks that a put has stored, so that it can go on after an interruption.
type Keep struct {
	Lease Lease
	// Key is the same whenever the same put is tried.
	Key    string
	Blocks []KeptBlock
}

// KeptBlock is a block with the checksum of its content.
type KeptBlock struct {
	Block Block
	Sum   Sum
}

// Move gives files and folders other names, all or none.
type Move struct {
	Steps []Step
	// Force sends what is in the way to the trash.
	Force bool `cbor:",omitempty"`
}

// Step is one file or folder of a Move.
type Step struct {
	From, To string
	// Trash, if set, is the removal that took From or a folder above it.
	Trash Removal `cbor:",omitempty"`
}

// Remove moves files and folders to the trash, all or none.
type Remove struct {
	Paths []string
	// Recursive allows folders that are not empty.
	Recursive bool
	SkipTrash bool `cbor:",omitempty"`
}

// Copies corrects the list of blocks that a node holds.
type Copies struct {
	Node         string
	Gained, Lost []BlockID
}

// Result is what OpenLease gives. The other commands give nothing.
type Result struct {
	Lease Lease `cbor:",omitempty"`
	// Turn is what to pass to Place for the upload's first block.
	Turn uint64 `cbor:",omitempty"`
}

// Apply carries out cmd at the time now, in Unix nanoseconds. A command that
// is refused changes nothing.
func (c *Catalog) Apply(cmd Command, now int64) (Result, error) {
	var err error
	switch {
	case cmd.OpenLease != nil:
		return c.openUpload(now), nil
	case cmd.RenewLease != nil:
		err = c.renewLease(*cmd.RenewLease, now)
	case cmd.CloseLease != nil:
		c.CloseLease(*cmd.CloseLease)
	case cmd.ExpireLeases != nil:
		for _, id := range c.SilentUploads(now, LeaseTerm) {
			c.CloseLease(id)
		}
	case cmd.Stage != nil:
		err = c.stage(*cmd.Stage)
	case cmd.Put != nil:
		err = c.put(*cmd.Put, now)
	case cmd.Remove != nil:
		err = c.remove(*cmd.Remove, now)
	case cmd.Keep != nil:
		err = c.keep(*cmd.Keep, now)
	case len(cmd.Mkdir) > 0:
		err = c.mkdir(cmd.Mkdir, now)
	case cmd.Move != nil:
		err = c.move(*cmd.Move, now)
	case cmd.EmptyTrash != nil:
		c.emptyTrash(now)
	case cmd.Purge != nil:
		c.purge(now)
	case cmd.Copies != nil:
		err = c.changeCopies(*cmd.Copies)
	case cmd.Chore != nil:
		err = c.doChore(*cmd.Chore)
	default:
		err = wire.Errorf(wire.Invalid, "unknown file command; it may come from another version of mrnode")
	}
	return Result{}, err
}
