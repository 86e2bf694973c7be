package chaos

import (
	"context"
	"time"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/devmesh"
)

// Blow is a Fault that has been dealt.
type Blow struct {
	Fault
	Node *devmesh.Node
	// Led says that the node was the leader, and Tasks how many it was running.
	Led   bool
	Tasks int
	At    time.Time
}

// Deal waits until the mesh has a leader, and strikes.
func (f Fault) Deal(ctx context.Context, mesh *devmesh.Mesh, via *client.Client) (Blow, error) {
	status, err := api.LeaderStatus.Call(ctx, via, struct{}{})
	if err != nil {
		return Blow{}, err
	}
	victim := f.victim(status)
	blow := Blow{Fault: f, Node: mesh.Node(victim.Name), Led: victim.Name == status.Leader, Tasks: victim.Running, At: time.Now()}
	f.Strike(blow.Node)
	return blow, nil
}

// victim prefers a node that is at work, since an idle one has less to lose.
func (f Fault) victim(status api.MeshStatus) api.NodeStatus {
	leader := api.NodeStatus{Name: status.Leader}
	var busy, idle []api.NodeStatus
	for _, node := range status.Nodes {
		switch {
		case node.Name == status.Leader:
			leader.Running += node.Running
		case node.Running > 0:
			busy = append(busy, node)
		default:
			idle = append(idle, node)
		}
	}
	for _, nodes := range [][]api.NodeStatus{busy, idle} {
		if !f.Leader && len(nodes) > 0 {
			return nodes[f.pick%len(nodes)]
		}
	}
	return leader
}

// Mend heals the node once the fault has lasted its time, or when sooner closes.
func (b Blow) Mend(ctx context.Context, sooner <-chan struct{}) error {
	select {
	case <-time.After(time.Until(b.At.Add(b.Lasts))):
	case <-sooner:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return b.Heal(ctx, b.Node)
}

// Hit reports whether the blow fell while the job, which has ended, was running.
func (b Blow) Hit(job client.JobInfo) bool {
	return b.At.After(job.Submitted.Time()) && b.At.Before(job.Ended.Time())
}
