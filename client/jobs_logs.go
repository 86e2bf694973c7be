package client

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/pause"
)

const (
	followInterval = 300 * time.Millisecond
	// nodePatience is how long a node may take over a small question.
	nodePatience = 5 * time.Second
	// silentRest spares a follower from waiting for a dead node in every round.
	silentRest = 30 * time.Second
)

// ReadLog returns up to length bytes of what an attempt has printed, from the
// node that ran it. The job's ID must be whole. A negative offset counts from
// the log's end. An attempt that printed nothing has an empty log.
func (c *Client) ReadLog(ctx context.Context, job string, attempt AttemptInfo, offset, length int64) (LogPiece, error) {
	want := api.LogRange{LogName: api.LogName{Job: job, Attempt: attempt.ID}, Offset: offset, Length: length}
	return api.ReadLogRange.Call(ctx, c.peers.bulk(attempt.NodeID), want)
}

// LogOptions choose what [Client.Logs] shows.
type LogOptions struct {
	// Follow goes on until the job ends, and shows each log in pieces as it grows.
	Follow bool
	// Only, if not nil, chooses the attempts.
	Only func(AttemptInfo) bool
}

// Logs calls show with what each attempt of a job printed, in order of
// starting. It returns the names of the nodes that could not be asked.
func (c *Client) Logs(ctx context.Context, id string, options LogOptions, show func(AttemptInfo, []byte) error) (silent []string, err error) {
	g := &logGatherer{client: c, show: show, shown: map[AttemptID]int64{}, silent: map[string]time.Time{}}
	caller := api.Caller(c)
	if options.Follow {
		caller = c.tireless()
	}
	for {
		job, err := api.ShowJob.Call(ctx, caller, id)
		if err != nil {
			return nil, err
		}
		if id = job.ID; options.Only != nil {
			job.Attempts = slices.DeleteFunc(job.Attempts, func(a AttemptInfo) bool { return !options.Only(a) })
		}
		last := !options.Follow || job.State.Ended()
		if err := g.round(ctx, job, last); err != nil {
			return nil, err
		}
		if last {
			return nodeNames(job, func(node string) bool { return !g.silent[node].IsZero() }), nil
		}
		if err := pause.For(ctx, followInterval); err != nil {
			return nil, err
		}
	}
}

type logGatherer struct {
	client *Client
	show   func(AttemptInfo, []byte) error
	shown  map[AttemptID]int64
	// silent says when a node last failed to answer, by its ID.
	silent map[string]time.Time
}

// round shows what is new. The last one asks every node, however silent.
func (g *logGatherer) round(ctx context.Context, job JobInfo, last bool) error {
	sizes := g.sizes(ctx, job, last)
	for _, attempt := range job.Attempts {
		from, to := g.shown[attempt.ID], sizes[attempt.NodeID][attempt.ID]
		if to <= from {
			continue
		}
		piece, err := g.client.ReadLog(ctx, job.ID, attempt, from, to-from)
		if err != nil {
			g.silent[attempt.NodeID], sizes[attempt.NodeID] = time.Now(), nil
			continue
		}
		g.shown[attempt.ID] += int64(len(piece.Text))
		if err := g.show(attempt, piece.Text); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// sizes returns those of the job's logs, by node.
func (g *logGatherer) sizes(ctx context.Context, job JobInfo, all bool) map[string]map[AttemptID]int64 {
	ctx, cancel := context.WithTimeout(ctx, nodePatience)
	defer cancel()
	var mu sync.Mutex
	sizes := map[string]map[AttemptID]int64{}
	onEachNode(job, func(node string, _ []AttemptInfo) {
		mu.Lock()
		resting := time.Since(g.silent[node]) < silentRest
		mu.Unlock()
		if resting && !all {
			return
		}
		ofNode, err := api.LogSizes.Call(ctx, g.client.peers.bulk(node), job.ID)
		mu.Lock()
		defer mu.Unlock()
		if sizes[node], g.silent[node] = ofNode, (time.Time{}); err != nil {
			g.silent[node] = time.Now()
		}
	})
	return sizes
}

// Profiles calls keep, from several goroutines, with the CPU profile of each
// attempt that a job with Profile set has run to its end. It returns the names
// of the nodes that could not be asked.
func (c *Client) Profiles(ctx context.Context, job JobInfo, keep func([]byte)) (silent []string) {
	var failures sync.Map
	onEachNode(job, func(node string, attempts []AttemptInfo) {
		for _, attempt := range attempts {
			profile, err := api.ReadProfile.Call(ctx, c.peers.bulk(node), api.LogName{Job: job.ID, Attempt: attempt.ID})
			if err != nil {
				failures.Store(node, err)
				return
			}
			if len(profile) > 0 {
				keep(profile)
			}
		}
	})
	return nodeNames(job, func(node string) bool {
		_, failed := failures.Load(node)
		return failed
	})
}

// onEachNode calls visit for all nodes that have run attempts of the job, at once.
func onEachNode(job JobInfo, visit func(node string, attempts []AttemptInfo)) {
	byNode := map[string][]AttemptInfo{}
	for _, attempt := range job.Attempts {
		byNode[attempt.NodeID] = append(byNode[attempt.NodeID], attempt)
	}
	var visiting sync.WaitGroup
	for node, attempts := range byNode {
		visiting.Go(func() { visit(node, attempts) })
	}
	visiting.Wait()
}

// nodeNames lists those of a job's nodes whose ID matches.
func nodeNames(job JobInfo, match func(node string) bool) (names []string) {
	for _, attempt := range job.Attempts {
		if match(attempt.NodeID) {
			names = append(names, attempt.Node)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
