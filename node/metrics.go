package node

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/machine"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/transfer"
)

const (
	// MetricsOff is the Settings.MetricsAddr that undoes a remembered one.
	MetricsOff = "off"
	// meshReadingLife keeps callers, who need no token, from making the leader
	// count its blocks at will.
	meshReadingLife = 2 * time.Second
	metricsTimeout  = 10 * time.Second
)

// monitor is the one port that asks for no token. So it serves only numbers and
// fixed words: no name, address or path.
type monitor struct {
	*Node

	mu     sync.Mutex
	mesh   []prometheus.Metric
	meshAt time.Time
}

// serveMetrics opens the monitor's port before the node has started, so that a
// node that waits for its peers is seen to be healthy.
func (n *Node) serveMetrics(addr string) error {
	if addr == "" || addr == MetricsOff {
		return nil
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return fmt.Errorf("cannot serve metrics: %w", err)
	}
	m := &monitor{Node: n}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if why := n.whyNotReady(); why != "" {
			http.Error(w, why, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	server := &http.Server{Handler: mux, ReadTimeout: metricsTimeout, WriteTimeout: metricsTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10}
	n.closers = append(n.closers, server.Close)
	go func() { _ = server.Serve(listener) }() // it ends with Close
	n.logger.Info("serving metrics", "addr", listener.Addr().String())
	return nil
}

// whyNotReady is empty while the node takes work.
func (n *Node) whyNotReady() string {
	switch {
	case n.synced.Load() == nil:
		return "not in the mesh yet"
	case !n.hasLeader():
		return "no leader answers"
	case n.listed(n.self.ID).Draining:
		return "draining"
	}
	return ""
}

// Describe implements prometheus.Collector. The metrics vary with the node's role.
func (*monitor) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (m *monitor) Collect(out chan<- prometheus.Metric) {
	out <- gauge("build_info", "The build and its protocol version.", 1, "version", machine.Build(), "protocol", transfer.ProtocolVersion())
	out <- gauge("ready", "1 while the node takes work.", oneIf(m.whyNotReady() == ""))
	if !m.started.Load() {
		return
	}
	for _, metric := range slices.Concat(m.nodeMetrics(), m.meshMetrics()) {
		out <- metric
	}
}

func (m *monitor) nodeMetrics() []prometheus.Metric {
	var running int
	if synced := m.synced.Load(); synced != nil {
		running = synced.running
	}
	gauges := m.gauges()
	end, _ := m.log.End() // zero if it is being trimmed just now
	upkeep := m.blocks.Stats()
	return []prometheus.Metric{
		counter("repaired_bytes_total", "Bytes copied here to replace lost copies.", upkeep.RepairedBytes),
		counter("moved_bytes_total", "Bytes copied here to drain or even out nodes.", upkeep.MovedBytes),
		counter("scrubbed_bytes_total", "Bytes of stored blocks that were checked for rot.", upkeep.ScrubbedBytes),
		counter("corrupt_blocks_total", "Copies that were found damaged here.", upkeep.Corrupt),
		gauge("leader", "1 on the leader.", oneIf(m.leading.Load() != nil)),
		gauge("voter", "1 on a voter.", oneIf(slices.Contains(m.log.Voters(), m.self.ID))),
		gauge("log_index", "Where this node's copy of the log ends.", end.Index),
		gauge("slots", "Tasks that the node may run at once.", m.self.Slots),
		gauge("running_tasks", "Tasks that the node is running.", running),
		gauge("disk_free_bytes", "What blocks and spills may still take of the disk.", gauges.DiskFree),
		gauge("disk_size_bytes", "The size of the data directory's disk.", gauges.DiskSize),
	}
}

// meshMetrics come from the leader alone, so that a sum over nodes is right.
func (m *monitor) meshMetrics() []prometheus.Metric {
	lead := m.leading.Load()
	if lead == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.meshAt) > meshReadingLife {
		ctx, cancel := context.WithTimeout(context.Background(), statusPatience)
		defer cancel()
		m.mesh, m.meshAt = nil, time.Now()
		if status, err := lead.status(ctx, struct{}{}); err == nil {
			m.mesh = slices.Concat(statusMetrics(status), m.jobMetrics())
		}
	}
	return m.mesh
}

func statusMetrics(status api.MeshStatus) []prometheus.Metric {
	nodes, stored := map[string]int{api.Alive: 0, api.Draining: 0, api.Dead: 0}, int64(0)
	for _, node := range tidy(status.Nodes) {
		nodes[node.State]++
		stored += node.Stored
	}
	return append(byState("mesh_nodes", "Nodes by state.", nodes),
		gauge("mesh_term", "The number of the last election.", status.Term),
		gauge("mesh_spare_nodes", "How many more nodes may fail without a loss.", status.Spare),
		gauge("mesh_blocks", "Blocks that files use.", status.Blocks.Total),
		gauge("mesh_blocks_under_replicated", "Blocks that are short of live copies.", status.Blocks.UnderReplicated),
		gauge("mesh_blocks_missing", "Blocks with no live copy.", status.Blocks.Missing),
		gauge("mesh_stored_bytes", "The size of all copies of blocks.", stored),
		gauge("mesh_hold", "1 while unused blocks are kept after a recovery.", oneIf(status.Hold != "")))
}

func (m *monitor) jobMetrics() []prometheus.Metric {
	jobs := map[tracker.JobState]int{tracker.Queued: 0, tracker.Running: 0, tracker.Succeeded: 0, tracker.Failed: 0, tracker.Cancelled: 0}
	var attempts tracker.AttemptID
	m.replica.View(func(state *ledger.Ledger) {
		attempts = state.Tracker.LastAttempt
		for _, job := range state.Tracker.Jobs {
			jobs[job.State]++
		}
	})
	return append(byState("mesh_jobs", "Jobs in the mesh's history, by state.", jobs),
		counter("mesh_attempts_total", "Attempts that the mesh has started.", int64(attempts)))
}

func byState[State ~string](name, help string, counts map[State]int) (metrics []prometheus.Metric) {
	for state, count := range counts {
		metrics = append(metrics, gauge(name, help, count, "state", string(state)))
	}
	return metrics
}

// gauge takes labels as names and values in turn.
func gauge[Number int | int64 | uint64](name, help string, value Number, labels ...string) prometheus.Metric {
	named := prometheus.Labels{}
	for pair := range slices.Chunk(labels, 2) {
		named[pair[0]] = pair[1]
	}
	return prometheus.MustNewConstMetric(prometheus.NewDesc("mrnode_"+name, help, nil, named), prometheus.GaugeValue, float64(value))
}

func counter(name, help string, value int64) prometheus.Metric {
	return prometheus.MustNewConstMetric(prometheus.NewDesc("mrnode_"+name, help, nil, nil), prometheus.CounterValue, float64(value))
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
