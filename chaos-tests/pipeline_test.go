package chaostests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// The pipeline has a fork, a join, a side file and two outputs. A follower and
// then the leader die with part of the fork's records, and the join under way.
func TestPipelineSurvivesItsNodes(t *testing.T) {
	m := startMesh(t, setup{})
	j := &job{mesh: m, name: "pipeline", control: t.TempDir()}
	executable, gate := filepath.Join(j.control, "pipeline"), filepath.Join(j.control, "gate")
	check(t, build("-o", executable, "./testdata/pipeline"), os.WriteFile(gate, nil, 0o600))
	m.put("/label", "id\n", client.PutOptions{})
	j.startWaiter("run", executable, "--name", j.name, "-i", "mesh:"+inputPath, "-i", "label=mesh:/label", "-o", "mesh:"+j.output(),
		"-p", "gate="+gate, "--split-size", fmt.Sprint(len(m.input.text)/6+1), "--reducers", "3")
	for _, pick := range []func() node{m.follower, m.leader} {
		m.await("the join to reach its gate", func() bool { return os.Remove(gate+".reached") == nil })
		victim := pick()
		j.strike(victim.Kill)
		m.awaitLoss(victim)
		m.revive(victim)
		m.awaitAlive(victim)
	}
	check(t, os.Remove(gate))
	exit := j.waiter.Wait()
	if info := j.ended(); exit != nil || info.State != tracker.Succeeded || info.Counters[plan.MapInputRecords] != records {
		t.Fatalf("the job is %s with %v: %s", info.State, info.Counters, j.printed())
	}
	var gaps strings.Builder
	for id := range records {
		fmt.Fprintf(&gaps, "id%04d\t0\n", id)
	}
	for name, want := range map[string]string{"/gaps": gaps.String(), "/count": fmt.Sprintf("id\t%d\n", records)} {
		if got := m.cat(j.output() + name); got != want {
			t.Errorf("wrong result in %s: %.200q", name, got)
		}
	}
	m.verify()
}
