package consensus

import (
	"cmp"
	"slices"
)

// role is a node's place in Raft's configuration.
type role int

const (
	outsider role = iota
	learner       // receives the log but has no vote
	voter
)

// health is how the leader sees a node.
type health int

const (
	gone  health = iota // silent for so long that it is to be replaced
	quiet               // perhaps only restarting: it keeps a vote but gets none
	live
)

// A seat is a node as the choice of voters sees it.
type seat struct {
	id, zone string
	role     role
	health   health
	leads    bool
	caughtUp bool
	draining bool // an operator wants it to give up its vote
}

// A change gives one node another role.
type change struct {
	id   string
	role role
}

// plan returns the next change to the configuration. With no change, settled
// tells whether there is nothing left to do, or a learner has yet to catch up.
func plan(seats []seat) (next *change, settled bool) {
	voters := filter(seats, func(s seat) bool { return s.role == voter })
	target := targetVoters(seats, len(voters))
	if len(voters) > target {
		return &change{leastUseful(voters).id, outsider}, false
	}
	recruits := recruit(seats, voters, target)
	for _, s := range seats {
		if s.role == learner && !slices.Contains(recruits, s) {
			return &change{s.id, outsider}, false
		}
	}
	for _, s := range recruits {
		if s.role == outsider {
			return &change{s.id, learner}, false
		}
	}
	// Two voters stop when either dies, so a sole voter waits until it can
	// promote two learners in a row, unless it is handing over.
	ready := filter(recruits, func(s seat) bool { return s.caughtUp })
	if len(ready) > 1 || len(ready) == 1 && (len(voters) > 1 || target == 1) {
		return &change{ready[0].id, voter}, false
	}
	return nil, len(recruits) == 0
}

func targetVoters(seats []seat, voters int) int {
	staying := filter(seats, func(s seat) bool { return !s.draining && (s.health == live || s.role == voter) })
	present := len(filter(staying, func(s seat) bool { return s.health != gone }))
	switch {
	case present >= 5:
		return 5
	case len(staying) < 3 && slices.ContainsFunc(seats, func(s seat) bool { return s.draining }):
		return 1
	case present >= 3 || voters > 1:
		return 3
	}
	return 1
}

// recruit returns the nodes that should become voters: enough to reach the
// target without those that are gone or draining, or else one that evens out
// the zones.
func recruit(seats, voters []seat, target int) []seat {
	standing := filter(voters, func(s seat) bool { return s.health != gone && !s.draining })
	spares := filter(seats, func(s seat) bool { return s.role != voter && s.health == live && !s.draining })
	crowd := crowds(standing)
	better := func(a, b seat) int {
		return cmp.Or(cmp.Compare(crowd[a.zone], crowd[b.zone]), cmp.Compare(b.role, a.role), cmp.Compare(a.id, b.id))
	}
	var recruits []seat
	for len(spares) > 0 && len(standing)+len(recruits) < target {
		slices.SortFunc(spares, better)
		recruits = append(recruits, spares[0])
		crowd[spares[0].zone]++
		spares = spares[1:]
	}
	if len(recruits) > 0 || len(spares) == 0 {
		return recruits
	}
	best, worst := slices.MinFunc(spares, better), leastUseful(voters)
	if worst.health == live && crowd[best.zone]+1 < crowd[worst.zone] {
		return []seat{best}
	}
	return nil
}

// leastUseful returns the voter to remove first. It is the leader only if that
// is draining, or there is no other.
func leastUseful(voters []seat) seat {
	others := filter(voters, func(s seat) bool { return !s.leads || s.draining })
	if len(others) == 0 {
		return voters[0]
	}
	crowd := crowds(voters)
	return slices.MinFunc(others, func(a, b seat) int {
		return cmp.Or(cmp.Compare(a.worth(), b.worth()), cmp.Compare(crowd[b.zone], crowd[a.zone]), cmp.Compare(b.id, a.id))
	})
}

// worth orders voters by how much they are needed. One that is down goes before
// one that is draining, which may be part of the majority.
func (s seat) worth() int {
	if s.draining {
		return 2 * int(s.health)
	}
	return 2*int(s.health) + 1
}

// crowds counts the seats in each zone.
func crowds(seats []seat) map[string]int {
	crowd := map[string]int{}
	for _, s := range seats {
		crowd[s.zone]++
	}
	return crowd
}

func filter(seats []seat, keep func(seat) bool) []seat {
	return slices.DeleteFunc(slices.Clone(seats), func(s seat) bool { return !keep(s) })
}
