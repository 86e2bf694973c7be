package files

import (
	"context"
	"time"

	"github.com/mrmesh/mrnode/internal/catalog"
)

func (s server) audit(ctx context.Context, inventory catalog.Inventory) (findings catalog.Findings, err error) {
	err = s.log.Read(ctx, func(c *catalog.Catalog, nodes []catalog.Node) error {
		findings = c.Audit(inventory, nodes, time.Now().UnixNano(), s.log.Leading())
		return nil
	})
	return findings, err
}
