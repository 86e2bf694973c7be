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
