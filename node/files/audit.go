package files

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// auditor answers the nodes' audits of their blocks for one term.
type auditor struct {
	log Log

	mu      sync.Mutex
	steward catalog.Steward
}

func registerAudit(mux *http.ServeMux, log Log) {
	api.AuditBlocks.Handle(mux, (&auditor{log: log}).audit)
}

func (a *auditor) audit(ctx context.Context, inventory catalog.Inventory) (findings catalog.Findings, err error) {
	var note *catalog.Note
	err = a.log.Read(ctx, func(c *catalog.Catalog, nodes []catalog.Node) error {
		a.mu.Lock()
		defer a.mu.Unlock()
		findings, note = a.steward.Audit(c, inventory, nodes, time.Now().UnixNano(), a.log.Leading())
		return nil
	})
	if err == nil && note != nil {
		_, err = a.log.Commit(ctx, rand.Text(), catalog.Command{Chore: &catalog.Chore{Note: note}})
	}
	return findings, err
}
