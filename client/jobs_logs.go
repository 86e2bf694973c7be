package client

import (
	"context"
	"slices"
	"sync"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// Logs calls show with what each attempt of a job printed, in order of
// starting. It returns the names of the nodes that could not be asked.
func (c *Client) Logs(ctx context.Context, id string, show func(AttemptInfo, []byte) error) (silent []string, err error) {
	job, err := c.Job(ctx, id)
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, attempt := range job.Attempts {
		names[attempt.NodeID] = attempt.Node
	}
	var mu sync.Mutex
	var asking sync.WaitGroup
	printed := map[tracker.AttemptID]bool{}
	for node, name := range names {
		asking.Go(func() {
			attempts, err := api.ListLogs.Call(ctx, c.peers.bulk(node), job.ID)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				silent = append(silent, name)
			}
			for _, attempt := range attempts {
				printed[attempt] = true
			}
		})
	}
	asking.Wait()
	for _, attempt := range job.Attempts {
		if !printed[attempt.ID] || slices.Contains(silent, attempt.Node) {
			continue
		}
		text, err := api.ReadLog.Call(ctx, c.peers.bulk(attempt.NodeID), api.LogName{Job: job.ID, Attempt: attempt.ID})
		if err != nil {
			silent = append(silent, attempt.Node)
		} else if err := show(attempt, text); err != nil {
			return nil, err
		}
	}
	slices.Sort(silent)
	return silent, ctx.Err()
}
