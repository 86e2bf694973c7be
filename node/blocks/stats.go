package blocks

import "sync/atomic"

// Stats counts what a Store has done since it was opened.
type Stats struct {
	// RepairedBytes were copied here because a block lacked a copy, and
	// MovedBytes to even the nodes out.
	RepairedBytes, MovedBytes int64
	ScrubbedBytes             int64
	// Corrupt counts the copies that were found damaged.
	Corrupt int64
}

type counts struct{ repaired, moved, scrubbed, corrupt atomic.Int64 }

// Stats returns the counts so far.
func (s *Store) Stats() Stats {
	c := &s.counts
	return Stats{RepairedBytes: c.repaired.Load(), MovedBytes: c.moved.Load(), ScrubbedBytes: c.scrubbed.Load(), Corrupt: c.corrupt.Load()}
}
