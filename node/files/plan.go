package files

import (
	"context"
	"slices"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
)

func (s server) planPut(ctx context.Context, query api.PutQuery) (plan api.PutPlan, err error) {
	err = s.log.Read(ctx, func(c *catalog.Catalog, nodes []catalog.Node) error {
		taken, err := c.CheckPut(query.Files, query.Folders)
		if err != nil {
			return err
		}
		alive := liveNodes{}
		for _, node := range nodes {
			alive[node.ID] = node.Alive
		}
		plan.Existing = make(map[string]api.Existing, len(taken))
		for _, file := range taken {
			plan.Existing[file.Path] = describeExisting(c, file, alive)
		}
		plan.Kept = slices.DeleteFunc(c.Kept(query.Key), func(kept catalog.KeptBlock) bool { return !alive.hold(kept.Block) })
		return nil
	})
	return plan, err
}

func (s server) planMerge(ctx context.Context, steps []catalog.Step) (merged []catalog.Step, err error) {
	err = s.log.Read(ctx, func(c *catalog.Catalog, _ []catalog.Node) error {
		merged = c.MergeSteps(steps)
		return nil
	})
	return merged, err
}

type liveNodes map[string]bool

func (l liveNodes) hold(block catalog.Block) bool {
	return slices.ContainsFunc(block.Nodes, func(id string) bool { return l[id] })
}

func describeExisting(c *catalog.Catalog, file catalog.File, alive liveNodes) api.Existing {
	existing := api.Existing{Size: file.Size, Sum: file.Sum}
	for _, extent := range file.Extents {
		block, _ := c.Block(extent.Block)
		if existing.Replicas = block.Replicas; !alive.hold(block) {
			existing.Sum = catalog.Sum{}
		}
	}
	return existing
}
