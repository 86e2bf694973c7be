package term

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// blink is how long work may take and show no progress at all.
const blink = 400 * time.Millisecond

// Transfer shows bytes on their way: as a bar in a terminal, and otherwise as a
// line now and then.
type Transfer struct {
	screen *Screen
	label  string

	mu          sync.Mutex
	start       time.Time
	done, total int64
	meter       Meter
	pacer       Pacer
}

// NewTransfer returns a Transfer that shows on stderr, which may be a Screen,
// from its first Set. It must be closed before anything else is printed.
func NewTransfer(stderr io.Writer, label string) *Transfer {
	screen, is := stderr.(*Screen)
	if !is {
		screen = NewScreen(stderr)
	}
	return &Transfer{screen: screen, label: label}
}

// Set says how many bytes are done, and of how many, or zero if that is not
// known. It is cheap, and any goroutine may call it.
func (t *Transfer) Set(done, total int64) {
	t.mu.Lock()
	now, first := time.Now(), t.start.IsZero()
	if t.done, t.total = done, total; first {
		t.start = now
	}
	t.meter.Observe(now, done)
	due := !t.screen.Live() && t.pacer.Due(now)
	t.mu.Unlock()
	if first {
		t.screen.Show(t.frame)
	} else if due {
		fmt.Fprintln(t.screen, t.frame().Gauges[0])
	}
}

// Close takes the bar away.
func (t *Transfer) Close() { t.screen.Clear() }

func (t *Transfer) frame() Frame {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.start) < blink {
		return Frame{}
	}
	t.meter.Observe(time.Now(), t.done)
	rate, left := t.meter.Notes(t.total)
	gauge := Gauge{Label: t.label, Done: -1, Notes: []string{fmt.Sprintf("%v", Size(t.done)), rate}}
	if t.total > 0 {
		gauge.Done = float64(t.done) / float64(t.total)
		gauge.Notes = []string{fmt.Sprintf("%v of %v", Size(t.done), Size(t.total)), rate, left}
	}
	return Frame{Gauges: []Gauge{gauge}}
}
