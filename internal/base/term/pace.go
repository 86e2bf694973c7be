package term

import (
	"fmt"
	"time"
)

const (
	// A rate is taken over the last rateWindow, from samples at least sampleGap apart.
	rateWindow = 10 * time.Second
	sampleGap  = 250 * time.Millisecond
	// Beyond this, an estimate says only that little is moving.
	maxTimeLeft = 100 * time.Hour

	minLineGap, maxLineGap = 2 * time.Second, time.Minute
)

// Meter tells the recent rate of a growing number of bytes.
type Meter struct{ samples []sample }

type sample struct {
	at   time.Time
	done int64
}

// Observe notes how many bytes are done by now. The rate starts afresh if they have shrunk.
func (m *Meter) Observe(now time.Time, done int64) {
	if n := len(m.samples); n > 0 && done < m.samples[n-1].done {
		m.samples = nil
	} else if n > 0 && now.Sub(m.samples[n-1].at) < sampleGap {
		return
	}
	m.samples = append(m.samples, sample{now, done})
	for len(m.samples) > 2 && now.Sub(m.samples[1].at) >= rateWindow {
		m.samples = m.samples[1:]
	}
}

// Notes returns the rate, and the time that the rest of total will take. Each
// is empty while it cannot be told.
func (m *Meter) Notes(total int64) (rate, left string) {
	if len(m.samples) < 2 {
		return "", ""
	}
	first, last := m.samples[0], m.samples[len(m.samples)-1]
	perSecond := float64(last.done-first.done) / last.at.Sub(first.at).Seconds()
	if perSecond < 1 {
		return "", ""
	}
	if seconds := float64(total-last.done) / perSecond; seconds > 0 && seconds < maxTimeLeft.Seconds() {
		left = Clock(time.Duration(seconds+1)*time.Second) + " left"
	}
	return fmt.Sprintf("%v/s", Size(perSecond)), left
}

// Clock returns a time in its two largest units, from seconds up: 7s, 2m05s or 1h20m.
func Clock(d time.Duration) string {
	switch seconds := int(d.Seconds()); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", seconds)
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}

// Pacer spaces plain lines of progress: further apart the longer the work takes.
type Pacer struct{ start, last time.Time }

// Due reports whether it is time for a line. The first call starts the clock.
func (p *Pacer) Due(now time.Time) bool {
	if p.start.IsZero() {
		p.start, p.last = now, now
	}
	if now.Sub(p.last) < min(max(now.Sub(p.start)/10, minLineGap), maxLineGap) {
		return false
	}
	p.last = now
	return true
}
