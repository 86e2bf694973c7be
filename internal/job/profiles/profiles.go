// Package profiles owns merging the CPU profiles of a job's attempts into one.
package profiles

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/google/pprof/profile"
)

// batch is how many profiles wait to be merged, since each merge copies the sum.
const batch = 32

// Sum adds up profiles. Any goroutine may call it.
type Sum struct {
	mu    sync.Mutex
	parts []*profile.Profile
	count int
	err   error
}

// Add takes a profile as package runtime/pprof writes it.
func (s *Sum) Add(encoded []byte) {
	part, err := profile.ParseData(encoded)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.err = fmt.Errorf("read a task's profile: %w", err)
		return
	}
	if s.parts, s.count = append(s.parts, part), s.count+1; len(s.parts) > batch {
		s.merge()
	}
}

func (s *Sum) merge() {
	merged, err := profile.Merge(s.parts)
	if s.parts = []*profile.Profile{merged}; err != nil {
		s.parts, s.err = nil, fmt.Errorf("merge the tasks' profiles: %w", err)
	}
}

// Encode returns the sum for "go tool pprof", and how many profiles it has.
func (s *Sum) Encode() (encoded []byte, count int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.parts) == 0 {
		return nil, 0, s.err
	}
	if s.merge(); s.err != nil {
		return nil, 0, s.err
	}
	var out bytes.Buffer
	err = s.parts[0].Write(&out)
	return out.Bytes(), s.count, err
}
