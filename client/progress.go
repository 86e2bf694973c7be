package client

import (
	"sync"
)

// Progress hears how many bytes of a transfer are done. The total is zero if it
// is unknown. Calls come one at a time, and should be quick.
type Progress func(done, total int64)

// meter adds up a transfer's bytes. It is safe for concurrent use.
type meter struct {
	report Progress // may be nil

	mu          sync.Mutex
	done, total int64
}

func (m *meter) add(n int64) {
	if m == nil || m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += n
	m.report(m.done, m.total)
}

// counter is a writer that only tells of the bytes that it gets.
type counter func(n int64)

func (c counter) Write(p []byte) (int, error) {
	c(int64(len(p)))
	return len(p), nil
}
