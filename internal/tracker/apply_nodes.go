package tracker

import (
	"slices"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/plan"
)

func (c change) nodeUp(cmd *NodeUp) error {
	node := cmd.Node
	node.Alive, node.LostAt, node.Draining, node.Free, node.Capacity, node.attempts = true, 0, false, 0, 0, nil
	if node.ID == "" || node.Slots < 1 {
		return errStale
	}
	at, known := c.findNode(node.ID)
	if !known {
		c.Nodes = slices.Insert(c.Nodes, at, &node)
		c.note(Event{Kind: EventNodeUp, Node: node.Name, Text: "node " + node.Name + " joined"})
		c.reviewOutputs(node.ID, cmd.Outputs)
		return nil
	}
	old, news := c.Nodes[at], "node "+node.Name+" restarted"
	if old.Boot > node.Boot || old.Boot == node.Boot && old.Alive {
		return errStale
	}
	if old.Boot == node.Boot {
		news = "node " + node.Name + " is back"
	}
	c.note(Event{Kind: EventNodeUp, Node: node.Name, Text: news})
	c.noteMoves(node.Name, func() {
		c.loseAttempts(old, news)
		node.Draining, c.Nodes[at] = old.Draining, &node
		c.reviewOutputs(node.ID, cmd.Outputs)
	})
	return nil
}

func (c change) nodeLost(cmd *NodeLost) error {
	node := c.Node(cmd.Node)
	if node == nil || node.Boot != cmd.Boot || !node.Alive {
		return errStale
	}
	node.Alive, node.LostAt = false, c.now
	news := "node " + node.Name + " was lost"
	c.note(Event{Kind: EventNodeLost, Node: node.Name, Text: news})
	c.noteMoves(node.Name, func() {
		c.loseAttempts(node, news)
		c.reviewOutputs(node.ID, nil)
	})
	return nil
}

func (c change) drain(cmd *Drain) error {
	node := c.Node(cmd.Node)
	if node == nil {
		return errStale
	}
	node.Draining = cmd.On
	c.NodeChanges++
	return nil
}

func (c change) forget(id string) error {
	at, known := c.findNode(id)
	if !known || c.Nodes[at].Alive {
		return errStale
	}
	c.Nodes = slices.Delete(c.Nodes, at, at+1)
	c.files.ForgetNode(id)
	c.NodeChanges++
	return nil
}

// JobsNeeding counts the running jobs that would lose work if a node went: an
// attempt, a shuffle file, or a copy of output that is not yet published.
func (s *State) JobsNeeding(node string) (jobs int) {
	holds := func(task Task) bool {
		switch winner := task.Winner; {
		case slices.ContainsFunc(task.running, func(a *Attempt) bool { return a.Node == node }):
			return true
		case !task.held():
			return false
		case winner.Part != nil:
			return slices.ContainsFunc(winner.Part.Blocks, func(block catalog.Block) bool { return slices.Contains(block.Nodes, node) })
		default:
			return winner.Node == node
		}
	}
	for _, job := range s.active {
		if slices.ContainsFunc(job.Stages, func(stage *Stage) bool {
			return slices.ContainsFunc(stage.Tasks, holds) || stage.sampling() && holds(*stage.Sampler)
		}) {
			jobs++
		}
	}
	return jobs
}

func (c change) loseAttempts(node *Node, why string) {
	for _, attempt := range node.attempts {
		// Losing one attempt may fail its job and so end the next.
		if attempt.State == AttemptRunning {
			c.lose(attempt, why)
		}
	}
}

// reviewOutputs works out what is within reach now that a node has come or
// gone, holding the shuffle files of the given attempts.
func (c change) reviewOutputs(node string, outputs []AttemptID) {
	c.NodeChanges++
	c.stirred[node] = true
	has := make(map[AttemptID]bool, len(outputs))
	for _, id := range outputs {
		has[id] = true
	}
	for _, job := range c.active {
		for s, stage := range job.Stages {
			for i := range stage.Tasks {
				task := &stage.Tasks[i]
				task.Avoid = nil // what went wrong there may have been this node's doing
				switch winner := task.Winner; {
				case winner == nil || job.Plan.Stages[s].Sink == plan.ToSurvey: // its answer is in the log
				case winner.Part != nil:
					c.setLost(stage, task, !c.reachable(winner.Part))
				case winner.Node == node:
					c.setLost(stage, task, !has[winner.Attempt])
				}
			}
		}
	}
}

func (c change) setLost(stage *Stage, task *Task, lost bool) {
	if task.Winner.Lost == lost {
		return
	}
	stage.change(task, func() { task.Winner.Lost = lost })
	if !lost {
		c.killAttempts(task)
	}
}

func (s *State) reachable(part *Part) bool {
	return !slices.ContainsFunc(part.Blocks, func(block catalog.Block) bool {
		return !slices.ContainsFunc(block.Nodes, s.alive)
	})
}
