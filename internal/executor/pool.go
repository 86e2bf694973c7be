package executor

import (
	"context"
	"slices"
	"sync"

	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/internal/worker"
)

// pool keeps at most one worker for each slot, and reuses a worker within its job.
type pool struct {
	// busy holds a token for each worker in use.
	busy  chan struct{}
	slots int

	mu   sync.Mutex
	idle []idleWorker // longest idle first
}

type idleWorker struct {
	worker.Worker
	job string
}

func newPool(slots int) *pool {
	return &pool{busy: make(chan struct{}, slots+tracker.ReservedSlots), slots: slots}
}

// take waits for a slot, which a killed attempt may hold a moment longer than the log says.
func (p *pool) take(ctx context.Context, job string, launch func() (worker.Worker, error)) (worker.Worker, error) {
	select {
	case p.busy <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if own := p.remove(1, func(w idleWorker) bool { return w.job == job }); len(own) > 0 {
		return own[0].Worker, nil
	}
	closeAll(p.remove(1, func(idleWorker) bool { return len(p.idle)+len(p.busy) > p.slots }))
	w, err := launch()
	if err != nil {
		<-p.busy
	}
	return w, err
}

func (p *pool) give(job string, w worker.Worker, reusable bool) {
	if !reusable {
		w.Close()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if reusable {
		p.idle = append(p.idle, idleWorker{w, job})
	}
	<-p.busy
}

// remove takes out up to limit idle workers that match.
func (p *pool) remove(limit int, match func(idleWorker) bool) (removed []idleWorker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.DeleteFunc(p.idle, func(w idleWorker) bool {
		if len(removed) == limit || !match(w) {
			return false
		}
		removed = append(removed, w)
		return true
	})
	return removed
}

func (p *pool) dismiss(job string) {
	closeAll(p.remove(cap(p.busy), func(w idleWorker) bool { return w.job == job }))
}

func (p *pool) close() { closeAll(p.remove(cap(p.busy), func(idleWorker) bool { return true })) }

func closeAll(workers []idleWorker) {
	var closing sync.WaitGroup
	for _, w := range workers {
		closing.Go(w.Close)
	}
	closing.Wait()
}
