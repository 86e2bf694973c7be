package files

import (
	"context"
	"net/http"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
)

func registerAudit(mux *http.ServeMux, log Log) {
	api.AuditBlocks.Handle(mux, func(ctx context.Context, inventory catalog.Inventory) (findings catalog.Findings, err error) {
		err = log.Read(ctx, func(c *catalog.Catalog, nodes []catalog.Node) error {
			findings = c.Audit(inventory, nodes, time.Now().UnixNano(), log.Leading())
			return nil
		})
		return findings, err
	})
}
