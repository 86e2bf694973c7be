package embedded

import (
	"sync"

	"github.com/mrmesh/mrnode/internal/base/disk"
)

// syncing bounds the threads and open files that syncs hold.
var syncing = make(chan struct{}, 32)

// syncs makes parts durable in the background. No slot waits for the disk, and
// the file system commits many small parts at once.
type syncs struct {
	outcomes sync.Map // a chan error for each path
}

func (s *syncs) start(path string) {
	outcome := make(chan error, 1)
	s.outcomes.Store(path, outcome)
	syncing <- struct{}{}
	go func() {
		outcome <- disk.Sync(path)
		<-syncing
	}()
}

// wait returns once the file is durable.
func (s *syncs) wait(path string) error {
	if outcome, started := s.outcomes.LoadAndDelete(path); started {
		return <-outcome.(chan error)
	}
	return disk.Sync(path)
}
