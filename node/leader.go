package node

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/mrmesh/mrnode/consensus"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/driver"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/node/files"
)

const (
	// compareEvery is how often the replicas compare their state, if it has changed.
	compareEvery = time.Minute
	commitRetry  = 100 * time.Millisecond
)

// leadership is this node's time as leader in one term. It serves the leader's routes.
type leadership struct {
	*http.ServeMux
	node   *Node
	term   *consensus.Term
	driver *driver.Driver
}

func (n *Node) leadWhenElected(ctx context.Context) {
	for {
		select {
		case term := <-n.log.Terms():
			n.lead(ctx, term)
		case <-ctx.Done():
			return
		}
	}
}

func (n *Node) lead(ctx context.Context, term *consensus.Term) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(term.Context(), cancel)()

	l := &leadership{ServeMux: http.NewServeMux(), node: n, term: term, driver: driver.New(n.replica, term)}
	api.Sync.Handle(l.ServeMux, l.driver.Sync)
	api.LeaderStatus.Handle(l.ServeMux, l.status)
	api.ListNodes.Handle(l.ServeMux, l.listNodes)
	api.DrainNode.Handle(l.ServeMux, l.drainNode)
	api.WatchDrain.Handle(l.ServeMux, l.watchDrain)
	api.TakeBackup.Handle(l.ServeMux, l.takeBackup)
	api.Reclaim.Handle(l.ServeMux, l.reclaim)
	files.Register(l.ServeMux, l)
	l.registerJobs()

	n.logger.Info("leading the mesh", "term", term.Number())
	n.leading.Store(l)
	n.members.SetLeads(term.Number())
	_ = l.driver.Command(ctx, tracker.Command{Lead: n.self.Name}) // it fails only with the term
	go term.Tend(l.candidates)                                    // it ends with the term, which may outlast ctx until the log closes
	var duties sync.WaitGroup
	duties.Go(func() { files.Tend(ctx, l) })
	duties.Go(func() { l.deliverToS3(ctx) })
	duties.Go(func() { l.compareReplicas(ctx) })
	duties.Go(func() { l.forgetLongDead(ctx) })
	duties.Go(func() { l.logNodes(ctx) })
	for ctx.Err() == nil {
		if err := l.driver.Run(ctx); ctx.Err() == nil {
			n.logger.Debug("a commit failed", "cause", err)
			time.Sleep(commitRetry)
		}
	}
	n.leading.Store(nil)
	n.members.SetLeads(0)
	duties.Wait()
	n.logger.Info("no longer leading", "term", term.Number())
}

func (l *leadership) nodes() (nodes []catalog.Node) {
	l.node.replica.View(func(state *ledger.Ledger) { nodes = state.Tracker.CatalogNodes() })
	return nodes
}

func (l *leadership) candidates() []consensus.Candidate {
	var candidates []consensus.Candidate
	for _, node := range l.nodes() {
		candidates = append(candidates, consensus.Candidate{
			ID: node.ID, Zone: node.Zone, Alive: node.Alive, Draining: node.Draining, Silent: l.driver.Silence(node.ID),
		})
	}
	return candidates
}

// logNodes tells the operator of the nodes that the log gains and loses.
func (l *leadership) logNodes(ctx context.Context) {
	alive := map[string]bool{}
	for first := true; ; first = false {
		var nodes []catalog.Node
		changed := l.node.replica.View(func(state *ledger.Ledger) { nodes = state.Tracker.CatalogNodes() })
		for _, node := range nodes {
			switch was := alive[node.ID]; {
			case first || was == node.Alive:
			case node.Alive:
				l.node.logger.Info("node is up", "node", node.Name, "addr", node.Addr, "id", node.ID)
			default:
				l.node.logger.Warn("node is lost", "node", node.Name, "addr", node.Addr)
			}
			alive[node.ID] = node.Alive
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// compareReplicas has every replica check its state against this one's. The
// check holds only if no other entry comes between, so it waits for a lull.
func (l *leadership) compareReplicas(ctx context.Context) {
	var checked uint64
	for range ticks(ctx, compareEvery) {
		var check *ledger.Check
		l.node.replica.View(func(state *ledger.Ledger) {
			if state.Index != checked && state.Tracker.Idle() {
				check = new(state.Check())
			}
		})
		if check != nil {
			_, _ = l.driver.Commit(ctx, ledger.Entry{Check: check}) // there will be another
			l.node.replica.View(func(state *ledger.Ledger) { checked = state.Index })
		}
	}
}

// read calls look with a state that has every commit from before the call.
func (l *leadership) read(ctx context.Context, look func(*ledger.Ledger) error) error {
	err := l.term.Confirm(ctx)
	if err == nil {
		l.node.replica.View(func(state *ledger.Ledger) { err = look(state) })
	}
	return err
}

// Read implements files.Log.
func (l *leadership) Read(ctx context.Context, look func(*catalog.Catalog, []catalog.Node) error) error {
	return l.read(ctx, func(state *ledger.Ledger) error { return look(state.Catalog, l.nodesOf(state)) })
}

// Commit implements files.Log.
func (l *leadership) Commit(ctx context.Context, requestID string, command catalog.Command) (catalog.Result, error) {
	answer, err := l.driver.Commit(ctx, ledger.Entry{Request: requestID, Files: &command})
	return answer.Files, err
}

// Leading implements files.Log.
func (l *leadership) Leading() time.Duration { return l.driver.Age() }
