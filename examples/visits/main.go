// Visits counts each user's visits, from lines such as "ann,2024-05-01T09:00:00Z"
// in any order. A visit ends when no page is asked for during a gap.
//
//	mrnode run ./examples/visits -i examples/visits/hits.txt -p gap=30m
package main

import (
	"time"

	"github.com/mrmesh/mrnode/mr"
)

func main() { mr.Main("visits", visits) }

func visits(job *mr.Job) {
	gap := mr.Param(job, "gap", 30*time.Minute)

	hits := mr.Map(job.Lines(), func(_ int64, line string, out mr.Out[string, time.Time]) error {
		var user, text string
		if err := mr.Fields(line, ',', &user, &text); err != nil {
			return err
		}
		at, err := time.Parse(time.RFC3339, text)
		out.Emit(user, at)
		return err
	})
	// The times arrive in order, so even a robot's need not be kept in memory.
	mr.Reduce(hits.SortValues(), func(user string, times mr.Values[time.Time], out mr.Out[string, int]) error {
		count, last := 0, time.Time{}
		for at := range times.All() {
			if count == 0 || at.Sub(last) > gap {
				count++
			}
			last = at
		}
		out.Emit(user, count)
		return nil
	}).Save()
}
