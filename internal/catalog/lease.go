package catalog

import (
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

const (
	// LeaseTerm is how long an upload's lease lasts without being renewed.
	LeaseTerm = 2 * time.Minute
	// DrainLeaseTerm takes its place while a drain waits for the upload.
	DrainLeaseTerm = 15 * time.Second
)

type lease struct {
	// Job marks a lease that never expires.
	Job     bool
	Renewed int64
	Staged  []Put
}

func (c *Catalog) open(l *lease) Lease {
	c.LastLease++
	c.Leases[c.LastLease] = l
	return c.LastLease
}

func (c *Catalog) openUpload(now int64) Result {
	c.Turn++
	return Result{Lease: c.open(&lease{Renewed: now}), Turn: c.Turn - 1}
}

// OpenJobLease opens a lease that lasts until it is closed.
func (c *Catalog) OpenJobLease() Lease { return c.open(&lease{Job: true}) }

// CloseLease ends a lease, if it is open. Its blocks that the catalog does not
// list can never be listed after this, so nodes may delete them.
func (c *Catalog) CloseLease(id Lease) {
	if _, open := c.Leases[id]; open {
		delete(c.Leases, id)
		c.Changes++
	}
}

// SilentUploads returns the leases that at now have not been renewed for over term, in order.
func (c *Catalog) SilentUploads(now int64, term time.Duration) []Lease {
	var silent []Lease
	for id, l := range c.Leases {
		if !l.Job && now-l.Renewed > int64(term) {
			silent = append(silent, id)
		}
	}
	slices.Sort(silent)
	return silent
}

func (c *Catalog) lease(id Lease) (*lease, error) {
	l, open := c.Leases[id]
	if !open {
		return nil, wire.Errorf(wire.Failed, "the upload was given up, or went unheard for over %v (%v during a drain); start it again", LeaseTerm, DrainLeaseTerm)
	}
	return l, nil
}

// closed is false for a lease that was never opened, since it still may be.
func (c *Catalog) closed(id Lease) bool {
	_, open := c.Leases[id]
	return !open && id <= c.LastLease
}

func (c *Catalog) renewLease(id Lease, now int64) error {
	l, err := c.lease(id)
	if err == nil {
		l.Renewed = now
	}
	return err
}
