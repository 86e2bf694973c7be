package consensus

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// world is a mesh in which changes commit at once.
type world struct {
	*testing.T
	seed  uint64
	rand  *rand.Rand
	seats []seat
}

func newWorld(t *testing.T, seed uint64, nodes int) *world {
	w := &world{T: t, seed: seed, rand: rand.New(rand.NewPCG(seed, 0))}
	zones := 1 + w.rand.IntN(4)
	for i := range nodes {
		w.seats = append(w.seats, seat{id: fmt.Sprint(i), zone: fmt.Sprint(w.rand.IntN(zones)), health: live})
	}
	w.seats[0].role, w.seats[0].leads = voter, true
	return w
}

func (w *world) require(holds bool, what string) {
	w.Helper()
	if !holds {
		w.Fatalf("seed %d: %s: %+v", w.seed, what, w.seats)
	}
}

func (w *world) voters() []seat { return filter(w.seats, func(s seat) bool { return s.role == voter }) }

func isDraining(s seat) bool { return s.draining }

func isLive(s seat) bool { return s.health == live }

func (w *world) hasMajority() bool { return len(filter(w.voters(), isLive)) > len(w.voters())/2 }

// step lets learners catch up by chance, then makes and checks one change.
func (w *world) step() (settled bool) {
	for i, s := range w.seats {
		w.seats[i].caughtUp = s.role != outsider && isLive(s) && (s.caughtUp || w.rand.IntN(3) == 0)
	}
	next, settled := plan(w.seats)
	if next == nil {
		return settled
	}
	s := &w.seats[slices.IndexFunc(w.seats, func(s seat) bool { return s.id == next.id })]
	w.require((!s.leads || s.draining) && s.role != next.role, "it changes the leader, or nothing")
	w.require(next.role != voter || s.role == learner && s.caughtUp, "it promotes a node that has not caught up")
	w.require(s.role != voter || next.role == outsider && (len(w.voters()) > 3 || slices.ContainsFunc(w.seats, isDraining)), "it shrinks below three")
	s.role = next.role
	w.require(w.hasMajority(), "the change loses the majority")
	if s.leads {
		w.elect(s)
	}
	w.require(len(w.voters()) <= 6, "there are too many voters")
	return false
}

func (w *world) settle() {
	for steps := 0; !w.step(); steps++ {
		w.require(steps < 200, "it never settles")
	}
}

// strike changes a node's health, unless that would cost the majority.
func (w *world) strike(i int, to health) bool {
	was := w.seats[i].health
	if w.seats[i].health = to; !w.hasMajority() {
		w.seats[i].health = was
		return false
	}
	if w.seats[i].leads && to != live {
		w.elect(&w.seats[i])
	}
	return true
}

func (w *world) elect(deposed *seat) {
	deposed.leads = false
	w.seats[slices.IndexFunc(w.seats, func(s seat) bool { return s.role == voter && isLive(s) })].leads = true
}

func (w *world) requireIdeal() {
	voters, alive := w.voters(), filter(w.seats, isLive)
	switch {
	case len(alive) >= 5:
		w.require(len(voters) == 5, "five nodes need five voters")
	case len(alive) >= 3:
		w.require(len(voters) == 3, "three nodes need three voters")
	default:
		return
	}
	crowd := crowds(voters)
	for _, v := range voters {
		w.require(isLive(v), "a dead voter was not replaced")
		for _, s := range alive {
			w.require(s.role == voter || s.role == outsider && crowd[s.zone]+1 >= crowd[v.zone], "zones are uneven, or a learner is left")
		}
	}
}

func TestPlanUnderChurn(t *testing.T) {
	for seed := range uint64(500) {
		w := newWorld(t, seed, 1+int(seed%9))
		for range 100 {
			if w.rand.IntN(3) == 0 {
				w.strike(w.rand.IntN(len(w.seats)), health(w.rand.IntN(3)))
			}
			w.step()
		}
		for i, s := range w.seats {
			if s.health == quiet {
				w.strike(i, gone)
			}
		}
		w.settle()
		w.requireIdeal()
	}
}

func TestPlanLetsSevenDieDownToTwo(t *testing.T) {
	for seed := range uint64(200) {
		w := newWorld(t, seed, 7)
		for _, victim := range w.rand.Perm(7)[:5] {
			w.settle()
			w.requireIdeal()
			w.require(w.strike(victim, gone), "one death loses the majority")
		}
		w.settle()
		w.require(len(w.voters()) == 3, "it shrank below three")
	}
}

func TestPlanWaitsOutARestart(t *testing.T) {
	for nodes := 3; nodes <= 7; nodes++ {
		for victim := range nodes {
			w := newWorld(t, uint64(victim), nodes)
			w.settle()
			w.strike(victim, quiet)
			_, settled := plan(w.seats)
			w.require(settled, "a restart changes the voters")
		}
	}
}

func TestPlanKeepsOneVoterForTwoNodes(t *testing.T) {
	w := newWorld(t, 0, 2)
	w.settle()
	w.require(w.seats[1].role == outsider, "the second node receives the log")
}

func TestPlanDrainsAllButOneNodeAndBack(t *testing.T) {
	for seed := range uint64(500) {
		w := newWorld(t, seed, 2+int(seed%7))
		w.settle()
		for i, victim := range w.rand.Perm(len(w.seats))[1:] {
			w.seats[victim].draining = true
			staying := len(w.seats) - 1 - i
			if staying > 1 && w.rand.IntN(2) == 0 { // the next begins before this one is over
				w.step()
				continue
			}
			w.settle()
			w.require(!slices.ContainsFunc(w.voters(), isDraining), "a draining node keeps its vote")
			w.require(len(w.voters()) == min(5, (staying-1)|1), "the nodes that stay have the wrong number of voters")
		}
		for i := range w.seats {
			w.seats[i].draining = false
		}
		w.settle()
		w.requireIdeal()
	}
}

func TestPlanKeepsTheMajorityWhileNodesDrainAndDie(t *testing.T) {
	for seed := range uint64(500) {
		w := newWorld(t, seed, 1+int(seed%9))
		for range 100 {
			switch i := w.rand.IntN(len(w.seats)); w.rand.IntN(5) {
			case 0:
				w.strike(i, health(w.rand.IntN(3)))
			case 1:
				w.seats[i].draining = !w.seats[i].draining
			}
			w.step()
		}
	}
}
