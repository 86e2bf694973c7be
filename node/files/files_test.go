package files_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/node/files"
)

type memoryLog struct {
	mu      sync.Mutex
	catalog *catalog.Catalog
	elected time.Time
}

func (l *memoryLog) Commit(_ context.Context, _ string, cmd catalog.Command) (catalog.Result, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.catalog.Apply(cmd, time.Now().UnixNano())
}

func (l *memoryLog) Read(_ context.Context, read func(*catalog.Catalog, []catalog.Node) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return read(l.catalog, nil)
}

func (l *memoryLog) Leading() time.Duration { return time.Since(l.elected) }

func TestLeasesGetAWholeTermAfterAnElection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := &memoryLog{catalog: catalog.New()}
		succeeds := func(cmd catalog.Command) bool {
			_, err := log.Commit(t.Context(), "", cmd)
			return err == nil
		}
		renew := func(lease catalog.Lease) bool { return succeeds(catalog.Command{RenewLease: &lease}) }
		for range 2 {
			if !succeeds(catalog.Command{OpenLease: &struct{}{}}) {
				t.Fatal("cannot open a lease")
			}
		}
		time.Sleep(time.Hour) // without a leader
		log.elected = time.Now()
		go files.Tend(t.Context(), log)

		time.Sleep(catalog.LeaseTerm - time.Second)
		if !renew(1) {
			t.Error("a lease expired before its holder could reach the new leader")
		}
		time.Sleep(catalog.LeaseTerm / 2)
		if renewed, abandoned := renew(1), renew(2); !renewed || abandoned {
			t.Errorf("open: the renewed lease %v, the abandoned one %v", renewed, abandoned)
		}
	})
}

func TestTrashAndAbandonedUploadsGoAfterADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log := &memoryLog{catalog: catalog.New(), elected: time.Now()}
		kept := catalog.Block{ID: catalog.BlockID{Lease: 1}, Size: 5, Replicas: 1, Nodes: []string{"a"}}
		for _, cmd := range []catalog.Command{
			{OpenLease: &struct{}{}},
			{Keep: &catalog.Keep{Lease: 1, Key: "/big", Blocks: []catalog.KeptBlock{{Block: kept}}}},
			{Mkdir: []string{"/d"}},
			{Remove: &catalog.Remove{Paths: []string{"/d"}}},
		} {
			if _, err := log.Commit(t.Context(), "", cmd); err != nil {
				t.Fatal(err)
			}
		}
		go files.Tend(t.Context(), log)
		expect := func(items, garbage int) {
			t.Helper()
			log.mu.Lock()
			defer log.mu.Unlock()
			trash, _ := log.catalog.InTrash("/") // the path is valid
			if got := log.catalog.Garbage([]catalog.BlockID{kept.ID}); len(trash) != items || len(got) != garbage {
				t.Errorf("after %v the trash holds %v, and the garbage is %v", log.Leading(), trash, got)
			}
		}
		time.Sleep(catalog.TrashTerm - time.Minute)
		expect(1, 0)
		time.Sleep(2 * time.Minute)
		expect(0, 1)
	})
}
