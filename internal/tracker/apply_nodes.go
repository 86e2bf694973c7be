package tracker

import (
	"slices"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/plan"
)

func (c change) nodeUp(cmd *NodeUp) error {
	node := cmd.Node
	node.Alive, node.LostAt, node.attempts = true, 0, nil
	if node.ID == "" || node.Slots < 1 {
		return errStale
	}
	at, known := c.findNode(node.ID)
	if known {
		old := c.Nodes[at]
		if old.Boot > node.Boot || old.Boot == node.Boot && old.Alive {
			return errStale
		}
		c.loseAttempts(old, "node "+old.Name+" restarted")
		c.Nodes[at] = &node
	} else {
		c.Nodes = slices.Insert(c.Nodes, at, &node)
	}
	c.reviewOutputs(node.ID, cmd.Outputs)
	return nil
}

func (c change) nodeLost(cmd *NodeLost) error {
	node := c.Node(cmd.Node)
	if node == nil || node.Boot != cmd.Boot || !node.Alive {
		return errStale
	}
	node.Alive, node.LostAt = false, c.now
	c.loseAttempts(node, "node "+node.Name+" was lost")
	c.reviewOutputs(node.ID, nil)
	return nil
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
