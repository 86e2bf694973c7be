package blocks

import (
	"context"
	"sync"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// trim gives up this node's copies of blocks that have enough sound ones elsewhere.
//
// It stops vouching for its copies before it asks others to vouch for theirs. So
// of any nodes that trim one block at once, on whatever leaders' orders, the last
// to begin counts none of the rest, and the copies that it does count remain.
func (a *auditor) trim(ctx context.Context, blocks []catalog.Block) error {
	var bytes int64
	for _, block := range blocks {
		bytes += block.Size
	}
	if err := pay(ctx, a.repairs.pace, bytes); err != nil || len(blocks) == 0 {
		return err
	}
	for _, block := range blocks {
		a.leaving.Store(block.ID, nil)
	}
	defer a.leaving.Clear()

	sound := a.countSound(ctx, blocks)
	var spare []catalog.BlockID
	for _, block := range blocks {
		enough := sound[block.ID] >= max(block.Replicas, 1)
		if a.setbacks.note(block.ID, enough); enough {
			spare = append(spare, block.ID)
		}
	}
	if err := fault.Point("block.trim"); err != nil {
		return err
	}
	if err := a.report(ctx, nil, spare); err != nil {
		return err
	}
	for _, id := range spare {
		a.discard(id)
	}
	return nil
}

// countSound has the other holders of blocks read their copies now.
func (s *Store) countSound(ctx context.Context, blocks []catalog.Block) map[catalog.BlockID]int {
	byNode := map[string][]catalog.Block{}
	for _, block := range blocks {
		for _, node := range block.Nodes {
			byNode[node] = append(byNode[node], block)
		}
	}
	sound := map[catalog.BlockID]int{}
	var mu sync.Mutex
	var asking sync.WaitGroup
	for node, theirs := range byNode {
		asking.Go(func() {
			verdicts, err := s.copier.VerifyKept(ctx, node, theirs)
			if err != nil {
				s.config.Logger.Debug("a node cannot vouch for its copies", "node", node, "error", err)
			}
			mu.Lock()
			defer mu.Unlock()
			for i, verdict := range verdicts {
				if verdict == api.Sound {
					sound[theirs[i].ID]++
				}
			}
		})
	}
	asking.Wait()
	return sound
}
