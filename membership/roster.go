package membership

import (
	"cmp"
	"net/netip"
	"slices"
)

// maxDead bounds how many dead nodes a roster remembers.
const maxDead = 256

// A boot is one run of a peer that memberlist holds to be alive.
type boot struct {
	record
	gossipAddr netip.AddrPort
}

// A roster folds memberlist's events, which are about boots, into what is known
// of each peer. It does no I/O.
type roster struct {
	live map[string][]boot // by node ID, newest first; never empty
	dead []Member          // longest dead first
}

func newRoster(dead []Member) *roster { return &roster{live: map[string][]boot{}, dead: dead} }

// arrive notes a live boot and returns the instances of its node's earlier ones.
// Those stay listed until they die, in case the node's clock went back.
func (r *roster) arrive(b boot) (superseded []string) {
	boots := slices.DeleteFunc(r.live[b.ID], func(known boot) bool { return known.Instance == b.Instance })
	for _, known := range boots {
		if known.Started < b.Started {
			superseded = append(superseded, known.Instance)
		}
	}
	r.live[b.ID] = slices.Insert(boots, len(boots)-len(superseded), b)
	r.dead = slices.DeleteFunc(r.dead, func(m Member) bool { return m.ID == b.ID })
	return superseded
}

// update keeps a live boot's latest record; they arrive in any order.
func (r *roster) update(news record) {
	for i, known := range r.live[news.ID] {
		if known.Instance == news.Instance && known.Edition < news.Edition {
			r.live[news.ID][i].record = news
		}
	}
}

// depart notes that a boot has died or left.
func (r *roster) depart(gone record) {
	boots, ok := r.live[gone.ID]
	if !ok {
		return
	}
	r.live[gone.ID] = slices.DeleteFunc(boots, func(b boot) bool { return b.Instance == gone.Instance })
	if len(r.live[gone.ID]) == 0 {
		delete(r.live, gone.ID)
		r.dead = append(r.dead, asDead(gone.Member))
		r.dead = r.dead[max(0, len(r.dead)-maxDead):]
	}
}

func asDead(m Member) Member {
	m.Alive, m.Leads = false, 0
	return m
}

// members returns self and every peer, ordered by ID.
func (r *roster) members(self Member) []Member {
	all := append([]Member{self}, r.dead...)
	for _, boots := range r.live {
		all = append(all, boots[0].Member)
	}
	slices.SortFunc(all, func(a, b Member) int { return cmp.Compare(a.ID, b.ID) })
	return all
}
