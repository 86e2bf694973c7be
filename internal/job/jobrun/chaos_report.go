package jobrun

import (
	"fmt"
	"time"

	"github.com/mrmesh/mrnode/internal/base/term"
)

// ChaosReport is what "mrnode chaos --json" prints.
type ChaosReport struct {
	Seed  uint64 `json:"seed"`
	Nodes int    `json:"nodes"`
	// Runs counts the disturbed runs.
	Runs   int          `json:"runs"`
	Faults []ChaosFault `json:"faults"`
	// Equal covers the records and counters, and their order if Ordered.
	Equal       bool     `json:"equal"`
	Ordered     bool     `json:"ordered"`
	Differences []string `json:"differences"`
}

// ChaosFault is a fault that struck while the job ran.
type ChaosFault struct {
	Run    int    `json:"run"`
	Kind   string `json:"kind"`
	Node   string `json:"node"`
	Leader bool   `json:"leader"`
	Tasks  int    `json:"tasks"`
	// At counts from the run's submission.
	At     float64 `json:"at_seconds"`
	Lasted float64 `json:"lasted_seconds"`
}

func (f ChaosFault) String() string {
	seconds := func(s float64) time.Duration { return time.Duration(s * float64(time.Second)).Round(time.Millisecond) }
	role := "node"
	if f.Leader {
		role = "leader"
	}
	return fmt.Sprintf("at %v: %s %s %s, which was running %s; back after %v",
		seconds(f.At), f.Kind, role, f.Node, term.Count(f.Tasks, "task"), seconds(f.Lasted))
}

// String returns the verdict, in lines.
func (r ChaosReport) String() string {
	verdict := "equal: the same records and counters"
	switch {
	case !r.Equal:
		verdict = "different"
	case r.Ordered:
		verdict += ", in the same order"
	}
	text := fmt.Sprintf("after %s in %s (--seed %d), the outputs are %s\n", term.Count(len(r.Faults), "fault"), term.Count(r.Runs, "run"), r.Seed, verdict)
	for _, difference := range r.Differences {
		text += "  " + term.Safe(difference) + "\n"
	}
	return text
}
