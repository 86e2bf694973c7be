package chaostests

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/client"
)

// footprint is what a mesh's nodes take up between them.
type footprint struct {
	goroutines, descriptors, heap, resident int64
	// log is the size of Raft's files, and disk that of all others.
	log, disk int64
}

func (f footprint) String() string {
	return fmt.Sprintf("%d goroutines, %d descriptors, %d KiB of live heap, %d MiB resident, %d KiB of log, %d KiB of other files",
		f.goroutines, f.descriptors, f.heap>>10, f.resident>>20, f.log>>10, f.disk>>10)
}

var metricsAddr = regexp.MustCompile(`serving metrics.* addr=(\S+)`)

func (m *mesh) metricsOf(n node) map[string]int64 {
	reply, err := http.Get("http://" + metricsAddr.FindStringSubmatch(m.logOf(n))[1] + "/metrics")
	check(m.t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	check(m.t, err)
	metrics := map[string]int64{}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) == 2 {
			value, err := strconv.ParseFloat(fields[1], 64)
			check(m.t, err)
			metrics[fields[0]] = int64(value)
		}
	}
	return metrics
}

func (m *mesh) footprint() (f footprint) {
	for _, n := range m.Nodes() {
		metrics := m.metricsOf(n)
		f.goroutines += metrics["go_goroutines"]
		f.descriptors += metrics["process_open_fds"]
		f.heap += metrics["go_memstats_next_gc_bytes"] / 2 // twice what the last collection found alive
		f.resident += metrics["process_resident_memory_bytes"]
		_ = filepath.WalkDir(n.DataDir, func(path string, entry fs.DirEntry, err error) error { // files come and go meanwhile
			if err != nil || entry.IsDir() {
				return nil
			}
			if info, err := entry.Info(); err == nil && strings.HasPrefix(path, filepath.Join(n.DataDir, "raft")) {
				f.log += info.Size()
			} else if err == nil {
				f.disk += info.Size()
			}
			return nil
		})
	}
	return f
}

// The first thousand jobs fill the history, which is bounded. The next must add nothing.
func TestAThousandJobsLeaveNothingBehind(t *testing.T) {
	onlyInLongSet(t)
	m := startMesh(t, setup{flags: []string{"--metrics-addr", "127.0.0.1:0"}, lifetime: 4 * lifetime})
	m.put("/ten", strings.Repeat("a few words\n", 10), client.PutOptions{})
	runJobs := func(jobs int) {
		for i := range jobs {
			// Every tenth fails, since the lines are no readings.
			job, succeeds := []string{"wordcount", "sort", "maxtemp"}[i%2+i%10/9], i%10 != 9
			if output, err := m.command("run", job, "-i", "mesh:/ten", "--reducers", "2").CombinedOutput(); (err == nil) != succeeds {
				t.Fatalf("job %d: %v\n%s", i, err, output)
			}
		}
	}
	start := m.footprint()
	t.Log("at the start:", start)
	// The log's file levels off at 8 MiB beside a snapshot of 2, and grows by doubling.
	const maxLog = 20 << 20
	var full int64
	for round := 1; round <= 3; round++ {
		runJobs(1000)
		var now footprint
		m.awaitNil("the nodes to clear up", func() error {
			const slack = 6 // for connections that come and go
			if now = m.footprint(); now.goroutines > start.goroutines+5*slack || now.descriptors > start.descriptors+slack || now.disk > start.disk+64<<10 {
				return fmt.Errorf("they have %v", now)
			}
			return nil
		})
		t.Logf("after %d jobs: %v", 1000*round, now)
		if full = cmp.Or(full, now.heap); now.heap > full*5/4 || now.log > 3*maxLog {
			t.Fatal("the history is not bounded")
		}
	}
}
