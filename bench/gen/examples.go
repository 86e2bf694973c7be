package main

import (
	"fmt"
	"strconv"
	"time"
)

// customersPart is the size of the orders, as a multiple of that of their customers.
const customersPart = 10

// orders: id,customer,cents. A few name a customer that does not exist.
func orders(r *rng, size int) func([]byte) []byte {
	id := 0
	return func(b []byte) []byte {
		id++
		return fmt.Appendf(b, "%d,%d,%d", id, 1+r.intn(size/customersPart/22), 1+r.intn(99999))
	}
}

// customers: id,name,country, with the ids in order from 1.
func customers(r *rng, _ int) func([]byte) []byte {
	words, id := vocabulary(r, 4096), 0
	return func(b []byte) []byte {
		id++
		return fmt.Appendf(b, "%d,%s %s,%c%c", id, words[r.intn(4096)], words[r.intn(4096)], 'A'+r.intn(8), 'A'+r.intn(8))
	}
}

// hits: user,time. Each user has about 100, within a week.
func hits(r *rng, size int) func([]byte) []byte {
	return func(b []byte) []byte {
		b = append(strconv.AppendInt(append(b, "user"...), int64(r.intn(size/3000)), 10), ',')
		return time.Unix(1_700_000_000+int64(r.intn(7*86400)), 0).UTC().AppendFormat(b, time.RFC3339)
	}
}

// links: a page, TAB, and 5 to 15 pages that it links to.
func links(r *rng, size int) func([]byte) []byte {
	page := 0
	return func(b []byte) []byte {
		b, page = append(strconv.AppendInt(b, int64(page), 10), '\t'), page+1
		for n := 5 + r.intn(11); n > 0; n-- {
			b = append(strconv.AppendInt(b, int64(r.intn(size/90)), 10), ' ')
		}
		return b[:len(b)-1]
	}
}
