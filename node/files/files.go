// Package files owns the leader's side of the file store: its routes, and the
// expiry of abandoned uploads and of the trash.
package files

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/catalog"
)

// Log is the replicated log, as its leader sees it.
type Log interface {
	// Commit applies cmd, once for each request ID.
	Commit(ctx context.Context, requestID string, cmd catalog.Command) (catalog.Result, error)
	// Read calls read with state that reflects every commit before the call.
	// The nodes include those that are lost.
	Read(ctx context.Context, read func(c *catalog.Catalog, nodes []catalog.Node) error) error
	// Leading returns the time since this node's election.
	Leading() time.Duration
}

// Register serves the leader's routes for files on mux.
func Register(mux *http.ServeMux, log Log) {
	s := server{log}
	api.OpenUpload.Handle(mux, s.openUpload)
	api.ChangeFiles.Handle(mux, s.change)
	api.FindFiles.Handle(mux, s.find)
	api.PlanPut.Handle(mux, s.planPut)
	api.PlanMerge.Handle(mux, s.planMerge)
	api.MeasureFiles.Handle(mux, s.measure)
	api.ListTrash.Handle(mux, s.listTrash)
	registerAudit(mux, log)
}

type server struct{ log Log }

// openUpload lists the nodes last, so that a lease that a drain does not wait for sees that drain.
func (s server) openUpload(ctx context.Context, request api.UploadRequest) (upload api.Upload, err error) {
	if upload.Result, err = s.log.Commit(ctx, request.RequestID, catalog.Command{OpenLease: &struct{}{}}); err == nil {
		upload.Nodes, err = s.nodes(ctx)
	}
	return upload, err
}

func (s server) nodes(ctx context.Context) (nodes []catalog.Node, err error) {
	err = s.log.Read(ctx, func(_ *catalog.Catalog, current []catalog.Node) error {
		nodes = slices.Clone(current)
		return nil
	})
	return nodes, err
}

func (s server) change(ctx context.Context, change api.FileChange) (nodes []catalog.Node, err error) {
	if err := fault.Point("files.before-commit"); err != nil {
		return nil, err
	}
	if _, err := s.log.Commit(ctx, change.RequestID, change.Command); err != nil {
		return nil, err
	}
	if err := fault.Point("files.after-commit"); err != nil {
		return nil, err
	}
	if cmd := change.Command; cmd.EmptyTrash != nil || cmd.Remove != nil && cmd.Remove.SkipTrash {
		_ = purge(ctx, s.log) // the change stands, and Tend frees what is left
	}
	if change.Command.RenewLease == nil {
		return nil, nil
	}
	return s.nodes(ctx)
}

// Tend closes the leases of abandoned uploads, and frees what has expired in the
// trash, until ctx ends. Only the leader runs it.
func Tend(ctx context.Context, log Log) {
	ticker := time.NewTicker(catalog.LeaseTerm / 8)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			// Nobody could renew while there was no leader, and the last one had another clock.
			if log.Leading() > catalog.LeaseTerm {
				_ = expireLeases(ctx, log) // the next tick tries again
			}
			_ = purge(ctx, log) // likewise
		}
	}
}

func expireLeases(ctx context.Context, log Log) error {
	return commitWhile(ctx, log, catalog.Command{ExpireLeases: &struct{}{}}, func(c *catalog.Catalog, now int64) bool {
		return len(c.SilentUploads(now, catalog.LeaseTerm)) > 0
	})
}

// purge takes as many entries as it needs, so that others get their turn between them.
func purge(ctx context.Context, log Log) error {
	return commitWhile(ctx, log, catalog.Command{Purge: &struct{}{}}, (*catalog.Catalog).NeedsPurge)
}

func commitWhile(ctx context.Context, log Log, cmd catalog.Command, needed func(c *catalog.Catalog, now int64) bool) error {
	for {
		var due bool
		err := log.Read(ctx, func(c *catalog.Catalog, _ []catalog.Node) error {
			due = needed(c, time.Now().UnixNano())
			return nil
		})
		if err != nil || !due {
			return err
		}
		if _, err := log.Commit(ctx, rand.Text(), cmd); err != nil {
			return err
		}
	}
}
