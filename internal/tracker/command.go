package tracker

import (
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/plan"
)

// Command is one change to the State. Exactly one field is set.
type Command struct {
	NodeUp   *NodeUp   `cbor:",omitempty"`
	NodeLost *NodeLost `cbor:",omitempty"`
	Drain    *Drain    `cbor:",omitempty"`
	// Forget is the ID of a dead node that the mesh should no longer list.
	Forget string `cbor:",omitempty"`
	// Lead is the name of a node that has just been elected.
	Lead      string     `cbor:",omitempty"`
	Submit    *Submit    `cbor:",omitempty"`
	OpenStage *OpenStage `cbor:",omitempty"`
	Start     *Start     `cbor:",omitempty"`
	Finish    *Outcome   `cbor:",omitempty"`
	Stop      *Stop      `cbor:",omitempty"`
	// Publish is the ID of a job whose last stage is complete.
	Publish string `cbor:",omitempty"`
	Close   *Close `cbor:",omitempty"`
	// Collect is the ID of a job whose unnamed output may be deleted.
	Collect string `cbor:",omitempty"`
	// Discard is the ID of a failed job whose task need no longer be replayed.
	Discard string `cbor:",omitempty"`
}

// NodeUp records that a node has joined, restarted or come back.
type NodeUp struct {
	Node Node
	// Outputs lists the attempts whose shuffle files it has.
	Outputs []AttemptID
}

// NodeLost records that a node has fallen silent.
type NodeLost struct {
	Node string
	Boot uint64
}

// Drain starts or stops emptying a node. It lasts through the node's restarts.
type Drain struct {
	Node string
	On   bool
}

// Submit adds a job, pins its input and program, and reserves its output.
type Submit struct {
	Spec       Spec
	TaskMemory int64
	Inputs     []catalog.File
	// Programs are those that the mesh did not have, each named by its hash.
	Programs []catalog.File
	// Blocks were uploaded for Inputs and Programs under Lease, which ends here.
	Blocks []catalog.Block
	Lease  catalog.Lease
}

// OpenStage fixes a stage's tasks and buckets.
type OpenStage struct {
	Job         string
	Stage       int
	Tasks       []Task
	Layout      plan.Layout
	Sampler     *Task
	SampleBytes int64
}

// Start adds an attempt.
type Start struct {
	Job         string
	Stage, Task int
	Node        string
	Boot        uint64
	Local       bool
}

// Stop ends a job without output.
type Stop struct {
	Job string
	// State is Failed or Cancelled.
	State  JobState
	Reason string
}

// errStale refuses a command that events have overtaken. It is harmless: the
// scheduler decides afresh from the state as it is.
var errStale = wire.Errorf(wire.Invalid, "the command no longer applies")

// Apply carries out a command. If it returns an error, nothing has changed.
func (s *State) Apply(cmd Command, files *catalog.Catalog, now int64) error {
	c := change{State: s, files: files, now: now}
	switch {
	case cmd.NodeUp != nil:
		return c.nodeUp(cmd.NodeUp)
	case cmd.NodeLost != nil:
		return c.nodeLost(cmd.NodeLost)
	case cmd.Drain != nil:
		return c.drain(cmd.Drain)
	case cmd.Forget != "":
		return c.forget(cmd.Forget)
	case cmd.Lead != "":
		c.note(Event{Kind: EventNewLeader, Node: cmd.Lead, Text: "node " + cmd.Lead + " is now the leader"})
		return nil
	case cmd.Submit != nil:
		return c.submit(cmd.Submit)
	case cmd.OpenStage != nil:
		return c.openStage(cmd.OpenStage)
	case cmd.Start != nil:
		return c.start(cmd.Start)
	case cmd.Finish != nil:
		return c.finish(cmd.Finish)
	case cmd.Stop != nil:
		return c.stop(cmd.Stop)
	case cmd.Publish != "":
		return c.publish(cmd.Publish)
	case cmd.Close != nil:
		return c.close(cmd.Close)
	case cmd.Collect != "":
		c.collect(s.jobs[cmd.Collect])
		return nil
	case cmd.Discard != "":
		c.discard(c.jobs[cmd.Discard])
		return nil
	}
	return wire.Errorf(wire.Invalid, "unknown tracker command")
}

// change is the context of one Apply.
type change struct {
	*State
	files *catalog.Catalog
	now   int64
}
