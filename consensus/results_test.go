package consensus

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/driver"
	jobplan "github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/transfer"
)

// BenchmarkTaskResults runs a job of empty tasks through the real driver and three
// voters. Its nodes report over QUIC, and share this process with the voters.
func BenchmarkTaskResults(b *testing.B) {
	const tasks, slots = 50_000, 8
	for _, nodes := range []int{10, 100} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			ctx, stop := context.WithCancel(b.Context())
			var running sync.WaitGroup
			defer running.Wait()
			defer stop()
			c, d, leader := startDriver(b)
			running.Go(func() { _ = d.Run(ctx) }) // the job fails to end if this does
			for i := range nodes {
				endpoint := must(transfer.NewClient(c.token))
				b.Cleanup(func() { must(0, endpoint.Close()) })
				node := tracker.Node{Node: catalog.Node{ID: fmt.Sprint("n", i)}, Boot: 1, Slots: slots, Memory: 1 << 40}
				running.Go(func() { finishAtOnce(ctx, node, api.Peer{Transport: endpoint.Transport(leader, transfer.Control)}) })
			}
			for job := 0; b.Loop(); job++ {
				stages := []jobplan.Stage{{Sink: jobplan.ToHash}, {Inputs: []int{0}, Sink: jobplan.ToOutput}}
				spec := tracker.Spec{ID: fmt.Sprint(job), Plan: jobplan.Plan{Stages: stages}, SplitSize: 1 << 20, Reducers: 1}
				must(0, d.Submit(ctx, spec.ID, tracker.Submit{Spec: spec, Inputs: []catalog.File{{Path: "in", Size: tasks * spec.SplitSize}}}))
				if info := must(d.Watch(ctx, spec.ID, 5*time.Minute)); info.State != tracker.Succeeded || info.Counters[jobplan.MapInputRecords] != tasks+1 {
					b.Fatalf("the job is %s with %v: %s", info.State, info.Counters, info.Error)
				}
			}
			b.ReportMetric(float64(b.N*tasks)/b.Elapsed().Seconds(), "results/s")
		})
	}
}

func startDriver(b *testing.B) (*cluster, *driver.Driver, transfer.Peer) {
	replicas := map[string]*driver.Replica{}
	c, term := settled(b, func(config *Config) {
		replicas[config.ID] = driver.NewReplica(func(err error) { panic(err) })
		config.Machine = replicas[config.ID]
	}, "a", "b", "c")
	d, mux, endpoint := driver.New(replicas[leaderOf(term)], term), http.NewServeMux(), c.member(leaderOf(term)).endpoint
	api.Sync.Handle(mux, d.Sync)
	endpoint.Serve(mux)
	return c, d, transfer.Peer{Addr: endpoint.Addr()}
}

// finishAtOnce is a node whose attempts take no time.
func finishAtOnce(ctx context.Context, node tracker.Node, leader api.Peer) {
	report := &tracker.Report{Node: node, Registers: true}
	result := jobplan.Result{Counters: map[string]int64{jobplan.MapInputRecords: 1, jobplan.MapInputBytes: 1 << 20, jobplan.MapOutputRecords: 1}}
	for ; ctx.Err() == nil; report.Sequence++ {
		reply, err := api.Sync.Call(ctx, leader, report)
		if err != nil {
			continue
		}
		report.Registers = !reply.Registered
		report.Ended = slices.DeleteFunc(report.Ended, func(o tracker.Outcome) bool { return slices.Contains(reply.Forget, o.Attempt) })
		for _, a := range reply.Start {
			outcome := tracker.Outcome{Attempt: a.Attempt, Result: result}
			if a.WritesPart {
				outcome.Part = &tracker.Part{}
			}
			report.Ended = append(report.Ended, outcome)
		}
	}
}
