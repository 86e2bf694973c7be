package dashboard

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// fakeMesh answers polls with what a test has set, and nothing else.
type fakeMesh struct {
	Mesh

	mu       sync.Mutex
	status   client.MeshStatus
	failure  error
	activity tracker.Activity
	polls    int
	asked    []tracker.Time
}

func (m *fakeMesh) with(use func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	use()
}

func (m *fakeMesh) Status(context.Context) (client.MeshStatus, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.polls++
	return m.status, m.failure
}

func (m *fakeMesh) Activity(_ context.Context, since tracker.Time) (tracker.Activity, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.asked = append(m.asked, since)
	m.activity.Now = tracker.Time(time.Now().UnixNano())
	m.activity.Next = m.activity.Now
	return m.activity, nil
}

func serve(t testing.TB, config Config) *Server {
	server, err := Listen(config)
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- server.Serve(t.Context()) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return server
}
