package chaostests

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/devmesh/chaos"
)

var (
	runs      = flag.Int("runs", 0, "how many seeded runs (default 4, or 200 with -long)")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first run")
)

// tally counts what the seeded runs did.
type tally struct {
	sync.Mutex
	passed int
	struck map[string]int
}

func TestSeeded(t *testing.T) {
	t.Parallel()
	count := *runs
	if count == 0 {
		if count = 4; *long {
			count = 200
		}
	}
	total := &tally{struck: map[string]int{}}
	t.Cleanup(func() {
		faults := 0
		for _, n := range total.struck {
			faults += n
		}
		t.Logf("%d of %d runs from seed %d passed; %d faults struck while a job ran: %v", total.passed, count, *firstSeed, faults, total.struck)
	})
	for i := range count {
		seed := *firstSeed + uint64(i)
		t.Run(fmt.Sprint(seed), func(t *testing.T) { seededRun(t, seed, total) })
	}
}

func choose[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

func drawRun(seed uint64, random *rand.Rand) (setup, work) {
	s := setup{
		seed: seed, nodes: choose(random, 1, 2, 3, 3, 3, 4, 5, 5, 6), slots: choose(random, 1, 2),
		input: client.PutOptions{BlockSize: choose[int64](random, 0, 5000, 20_000)},
	}
	w := work{
		kind: choose(random, slices.Sorted(maps.Keys(stagesOf))...), maps: choose(random, 2, 7, 20, 50), reducers: choose(random, -1, 1, 3, 8),
		flags: []string{"--memory", choose(random, "32MiB", "512MiB"), "-p", "pace=" + choose(random, "0s", "500us")},
	}
	if w.kind == "group" {
		w.flags = append(w.flags, "-p", "padding="+choose(random, "0", "16000"))
	}
	return s, w
}

// seededRun lets a job advance from gate to gate, and deals a fault shortly
// after it leaves each. Only the last fault can come too late.
func seededRun(t *testing.T, seed uint64, total *tally) {
	random := rand.New(rand.NewPCG(seed, 2))
	s, w := drawRun(seed, random)
	m := startMesh(t, s)
	faults := m.drawFaults(seed, 2+random.IntN(3))
	gates := drawGates(random, stagesOf[w.kind], len(faults))
	t.Logf("%+v %+v", s, w)
	w.gates = gates[:1]
	j := m.run(w)
	var blows []chaos.Blow
	mended, firstAddrs := 0, m.Peers()
	for i, f := range faults {
		j.awaitHolder("the job to reach its next gate", func(h holder) bool { return h.stage == gates[i].stage && h.number >= gates[i].from })
		j.hold(gates[i+1 : min(i+2, len(gates))]...)
		time.Sleep(time.Duration(f.Moment * f.Moment * float64(100*time.Millisecond)))
		blow, err := f.Deal(m.ctx, m.Mesh, m.client)
		check(t, err)
		t.Logf("%s: %s %s (leader: %t) for %v", blow.At.Format("15:04:05.000"), f.Name, blow.Node.Name, blow.Led, f.Lasts)
		blows = append(blows, blow)
		if last := i+1 == len(faults); !last {
			j.strikes = append(j.strikes, blow.At)
			if mended == i && m.outlasts(f, faults[i+1]) {
				continue
			}
		}
		for ; mended <= i; mended++ {
			check(t, blows[mended].Mend(m.ctx, nil))
		}
		// A client cannot find a mesh whose nodes have all moved before it has heard from one.
		if !slices.ContainsFunc(m.Peers(), func(addr string) bool { return slices.Contains(firstAddrs, addr) }) {
			j.replaceClients()
		}
	}
	info := j.succeeds()
	total.Lock()
	defer total.Unlock()
	total.passed++
	for _, blow := range blows {
		if blow.Hit(info) {
			total.struck[blow.Name]++
		}
	}
}

// outlasts reports whether the mesh can work on under two faults at once.
func (m *mesh) outlasts(first, second chaos.Fault) bool {
	return len(m.Nodes()) >= 5 && second.Name != "wipe" && !slices.Contains([]string{"wipe", "kill-all", "freeze-all", "packet-loss"}, first.Name)
}

func drawGates(random *rand.Rand, stages, count int) (gates []gate) {
	places := make([]float64, count)
	for i := range places {
		places[i] = random.Float64() * float64(stages)
	}
	for _, place := range slices.Sorted(slices.Values(places)) {
		gates = append(gates, allFrom(int(place), place-float64(int(place))))
	}
	return gates
}

// drawFaults wipes at most one node, and only where others have its data and can outvote it.
func (m *mesh) drawFaults(seed uint64, count int) []chaos.Fault {
	mayWipe := len(m.Nodes()) >= 3
	return slices.DeleteFunc(chaos.Schedule(seed, m.kinds()), func(f chaos.Fault) bool {
		if f.Name != "wipe" {
			return false
		}
		defer func() { mayWipe = false }()
		return !mayWipe
	})[:count]
}

func (m *mesh) kinds() []chaos.Kind {
	heal := func(context.Context, node) error {
		m.healNetwork()
		return nil
	}
	everyone := func(harm func(node)) func(node) {
		return func(node) {
			for _, n := range m.Nodes() {
				harm(n)
			}
		}
	}
	reviveAll := func(context.Context, node) error {
		m.revive(m.Nodes()...)
		return nil
	}
	thawAll := func(_ context.Context, n node) error {
		everyone(node.Thaw)(n)
		return nil
	}
	kinds := append(chaos.Signals(),
		chaos.Kind{Name: "wipe", Strike: func(n node) { check(m.t, n.Wipe()) }, Heal: chaos.Revive},
		chaos.Kind{Name: "power-cut", Strike: func(n node) { m.cutPower(n) }, Heal: chaos.Revive},
		chaos.Kind{Name: "kill-all", Strike: everyone(node.Kill), Heal: reviveAll, Instant: true},
		chaos.Kind{Name: "freeze-all", Strike: everyone(node.Freeze), Heal: thawAll},
		chaos.Kind{Name: "kill-workers", Strike: func(node) { m.killWorkers() }, Heal: heal, Instant: true},
	)
	if len(m.Nodes()) == 1 {
		return kinds
	}
	return append(kinds,
		chaos.Kind{Name: "move", Strike: node.Kill, Heal: func(ctx context.Context, n node) error { return n.Move(ctx) }},
		chaos.Kind{Name: "partition", Strike: func(n node) { m.partition(n) }, Heal: heal},
		chaos.Kind{Name: "mute", Strike: m.mute, Heal: heal},
		chaos.Kind{Name: "deafen", Strike: m.deafen, Heal: heal},
		chaos.Kind{Name: "packet-loss", Strike: func(node) { m.drop(25, m.Nodes(), m.Nodes()) }, Heal: heal},
	)
}

// killWorkers kills the workers that wait at a gate.
func (m *mesh) killWorkers() {
	for _, j := range m.jobs {
		for _, h := range j.holders() {
			_ = syscall.Kill(h.pid, syscall.SIGKILL) // its node may just have done so
		}
	}
}
