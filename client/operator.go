package client

import (
	"context"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/pause"
	"github.com/mrmesh/mrnode/internal/base/wire"
)

const (
	drainPoll = 250 * time.Millisecond
	// drainPatience is how long an obstacle must last, since a repair that is
	// under way or a node that is restarting may remove it.
	drainPatience = 10 * time.Second
)

// Drain moves a node's blocks and vote away, and returns once it is safe to switch
// off or never will be. It calls watch with each reading. The mesh goes on
// draining the node whatever becomes of the call.
func (c *Client) Drain(ctx context.Context, node string, watch func(DrainProgress)) (DrainProgress, error) {
	drain, err := api.DrainNode.Call(ctx, c, api.DrainOrder{RequestID: newRequestID(), Node: node})
	var obstacle string
	for since := time.Now(); err == nil; err = pause.For(ctx, drainPoll) {
		progress, err := api.WatchDrain.Call(ctx, c, drain)
		switch {
		case err == nil && progress.Safe && progress.Caveat != "":
			// A copy that cannot move has not been verified against those that stay.
			return progress, c.checkSpared(ctx, drain)
		case err != nil || progress.Safe:
			return progress, err
		case progress.Obstacle != obstacle:
			obstacle, since = progress.Obstacle, time.Now()
		case obstacle != "" && time.Since(since) > drainPatience:
			return progress, wire.Errorf(wire.Failed, "it is not safe to switch node %s off: %s. It is still draining", drain.Name, progress.Obstacle)
		}
		watch(progress)
	}
	return DrainProgress{}, err
}

func (c *Client) checkSpared(ctx context.Context, drain api.Drain) error {
	result, err := c.checkWithout(ctx, drain.ID)
	for _, file := range result.Damaged {
		if file.Lost {
			return wire.Errorf(wire.Failed, "it is not safe to switch node %s off: no other node has a sound copy of %s. "+
				"The mesh replaces the damaged ones if it can, so drain it again in a moment", drain.Name, file.Path)
		}
	}
	return err
}

// CancelDrain lets a node take blocks, tasks and a vote again.
func (c *Client) CancelDrain(ctx context.Context, node string) error {
	_, err := api.DrainNode.Call(ctx, c, api.DrainOrder{RequestID: newRequestID(), Node: node, Cancel: true})
	return err
}

// Backup returns the mesh's state as it is at one moment of the call.
func (c *Client) Backup(ctx context.Context) (Backup, error) {
	return api.TakeBackup.Call(ctx, c, struct{}{})
}

// Reclaim lets a mesh that was recovered or restored delete the blocks that no file uses.
func (c *Client) Reclaim(ctx context.Context) error {
	_, err := api.Reclaim.Call(ctx, c, newRequestID())
	return err
}
