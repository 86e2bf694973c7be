package catalog

import (
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// LeaseTerm is how long an upload's lease lasts without being renewed.
const LeaseTerm = 2 * time.Minute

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

// ExpiredLeases returns the open leases that are overdue at now, in order.
func (c *Catalog) ExpiredLeases(now int64) []Lease {
	var expired []Lease
	for id, l := range c.Leases {
		if !l.Job && now-l.Renewed > int64(LeaseTerm) {
			expired = append(expired, id)
		}
	}
	slices.Sort(expired)
	return expired
}

func (c *Catalog) lease(id Lease) (*lease, error) {
	l, open := c.Leases[id]
	if !open {
		return nil, wire.Errorf(wire.Failed, "the upload was given up, or went unheard for over %v; start it again", LeaseTerm)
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
