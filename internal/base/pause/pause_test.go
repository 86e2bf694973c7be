package pause

import (
	"testing"
	"time"
)

func TestWaitsEndTogetherAndNeverLate(t *testing.T) {
	const period = time.Second
	start, ends := time.Now(), map[time.Duration]bool{}
	for offset := time.Duration(0); offset < period; offset += period / 100 {
		from := start.Add(offset)
		end := OnBeat(from, period)
		if wait := end.Sub(from); wait <= 0 || wait > period {
			t.Fatalf("a wait of at most %v takes %v", period, wait)
		}
		ends[end.Sub(start)] = true
	}
	if len(ends) > 2 {
		t.Errorf("waits that began within one period end at %d moments", len(ends))
	}
}
