package mr

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mrmesh/mrnode/internal/engine/fields"
	"github.com/mrmesh/mrnode/internal/plan"
)

const maxCounterName = 100

// Counter is a number that is summed over the job's tasks and reported with its
// result. Each task counts once, however often it runs.
type Counter struct{ n *int64 }

// Add adds n to the counter. It must be called on the step's own goroutine.
func (c Counter) Add(n int64) { *c.n += n }

// Counter returns the counter of that name. Steps may call it too, for names
// that depend on the data, but keeping the result is faster. A job can have
// 1,000 counters, with printable names of up to 100 bytes.
func (j *Job) Counter(name string) Counter {
	if n := j.counters.byName[name]; n != nil {
		return Counter{n}
	}
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	switch {
	case name == "" || len(name) > maxCounterName || !utf8.ValidString(name) || strings.ContainsFunc(name, unprintable):
		j.failf("counter name %s must be 1 to %d bytes of printable text", fields.Quote(name), maxCounterName)
	case plan.IsBuiltinCounter(name):
		j.failf("counter name %q is taken by a built-in counter", name)
	case len(j.counters.all) == plan.MaxCounters:
		j.failf("counter %q is one more than the limit of %d", name, plan.MaxCounters)
	}
	c := &counter{name: strings.Clone(name), late: j.planned}
	j.counters.all, j.counters.byName[c.name] = append(j.counters.all, c), &c.n
	return Counter{&c.n}
}

// counters are the job's own. They are a flow.Undo.
type counters struct {
	all    []*counter
	byName map[string]*int64
}

type counter struct {
	name      string
	n, marked int64
	late      bool // a step made it
}

func (cs *counters) Mark() {
	for _, c := range cs.all {
		c.marked = c.n
	}
}

func (cs *counters) Restore() {
	for _, c := range cs.all {
		c.n = c.marked
	}
}
