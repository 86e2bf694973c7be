// Package pause owns waiting that a context can cut short.
package pause

import (
	"context"
	"time"
)

// For waits that long, unless ctx ends first. It returns why ctx has ended, if it has.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return context.Cause(ctx)
}

var firstBeat = time.Now()

// OnBeat returns the last moment within period of from that falls on the process's
// beat of that period. Waking an idle process costs more than most of what it then
// does, so waits that need no exact length end together.
func OnBeat(from time.Time, period time.Duration) time.Time {
	end := from.Add(period)
	return end.Add(-(end.Sub(firstBeat) % period))
}
