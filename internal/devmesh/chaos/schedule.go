// Package chaos owns disturbing a mesh on purpose: a schedule of faults drawn
// from a seed, striking and healing each of them, and comparing two outputs.
package chaos

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/mrmesh/mrnode/internal/devmesh"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// Some faults end before the mesh has given up on the node, and some after.
const (
	shortest = 200 * time.Millisecond
	longest  = tracker.LossTimeout + 1500*time.Millisecond
)

// Kind is a way to harm a node, and to make up for it.
type Kind struct {
	Name   string
	Strike func(*devmesh.Node)
	Heal   func(context.Context, *devmesh.Node) error
	// Instant says that healing follows at once.
	Instant bool
}

// Signals returns the kinds that need no hooks in the node.
func Signals() []Kind {
	thaw := func(_ context.Context, node *devmesh.Node) error {
		node.Thaw()
		return nil
	}
	return []Kind{
		{Name: "kill", Strike: (*devmesh.Node).Kill, Heal: Revive},
		{Name: "restart", Strike: (*devmesh.Node).Kill, Heal: Revive, Instant: true},
		{Name: "freeze", Strike: (*devmesh.Node).Freeze, Heal: thaw},
	}
}

// Revive starts a node again: at its old port, unless another process has taken that.
func Revive(ctx context.Context, node *devmesh.Node) error {
	if node.Restart(ctx) == nil {
		return nil
	}
	return node.Move(ctx)
}

// Fault is one step of a schedule.
type Fault struct {
	Kind
	// Leader says whether the leader is the victim.
	Leader bool
	// Moment, from 0 to 1, says how late the fault comes in the time allowed for it.
	Moment float64
	Lasts  time.Duration

	pick int
}

// Schedule returns each kind twice, for the leader and for another node, in an
// order and with times that follow from the seed.
func Schedule(seed uint64, kinds []Kind) []Fault {
	random := rand.New(rand.NewPCG(seed, 0))
	faults := make([]Fault, 2*len(kinds))
	for i, card := range random.Perm(len(faults)) {
		faults[i] = Fault{Kind: kinds[card/2], Leader: card%2 == 0, Moment: random.Float64(), pick: random.Int()}
		if !faults[i].Instant {
			faults[i].Lasts = shortest + time.Duration(random.Int64N(int64(longest-shortest)))
		}
	}
	return faults
}
