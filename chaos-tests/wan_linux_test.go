package chaostests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
)

// wan is a mesh with a node on each host but the last, where its user sits.
type wan struct {
	*network
	t     *testing.T
	dir   string
	peers []string
	nodes map[string]*exec.Cmd
}

func (w *wan) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), program("release"), args...)
	cmd.Dir, cmd.Env = w.dir, []string{"HOME=" + w.dir, "MRNODE_PEER=" + strings.Join(w.peers, ","), "MRNODE_TOKEN_FILE=token"}
	return cmd
}

func (w *wan) try(args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := w.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := w.hosts[len(w.hosts)-1].do(cmd.Start)
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		err = fmt.Errorf("mrnode %q: %w\n%s", args, err, &stderr)
	}
	return stdout.String(), err
}

func (w *wan) run(args ...string) string {
	w.t.Helper()
	start := time.Now()
	stdout, err := w.try(args...)
	check(w.t, err)
	w.t.Logf("%v: %s", time.Since(start).Round(10*time.Millisecond), strings.Join(args, " "))
	return stdout
}

func (w *wan) startNode(at int) {
	name := fmt.Sprint("n", at)
	log, err := os.Create(filepath.Join(w.dir, name+".log"))
	check(w.t, err)
	defer log.Close()
	cmd := w.command("start", "--data", name, "--name", name, "--listen", w.peers[at], "--token-file", "token",
		"--join", strings.Join(w.peers, ","), "--expect", fmt.Sprint(len(w.peers)), "--slots", "1", "--repair-after", "5s")
	cmd.Stderr, w.nodes[name] = log, cmd
	check(w.t, w.hosts[at].do(cmd.Start))
	w.t.Cleanup(func() {
		_ = cmd.Wait() // the test's end has killed it
		if text, err := os.ReadFile(log.Name()); err == nil && w.t.Failed() {
			w.t.Logf("node %s logged:\n%s", name, text)
		}
	})
}

func (w *wan) await(what string, is func(api.MeshStatus) bool) (status api.MeshStatus) {
	w.t.Helper()
	for start := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		text, err := w.try("status", "--json")
		if status = (api.MeshStatus{}); err == nil && json.Unmarshal([]byte(text), &status) == nil && status.Leader != "" && is(status) {
			w.t.Logf("%v: %s", time.Since(start).Round(10*time.Millisecond), what)
			return status
		}
		if time.Since(start) > patience {
			w.t.Fatalf("gave up waiting for %s: %v %s", what, err, text)
		}
	}
}

func whole(alive int) func(api.MeshStatus) bool {
	return func(status api.MeshStatus) bool {
		live := slices.DeleteFunc(slices.Clone(status.Nodes), func(n api.NodeStatus) bool { return n.State != api.Alive })
		return status.Settled && len(live) == alive && status.Blocks.UnderReplicated+status.Blocks.Missing == 0
	}
}

func TestFiveHostsOnASlowLossyNetwork(t *testing.T) {
	onlyInLongSet(t)
	t.Parallel()
	w := &wan{network: newNetwork(t, 6, 20*time.Millisecond, 0.01), t: t, dir: t.TempDir(), nodes: map[string]*exec.Cmd{}}
	for _, h := range w.hosts[:5] {
		w.peers = append(w.peers, h.addr.String()+":7700")
	}
	replaceFile(t, filepath.Join(w.dir, "token"), w.run("token", "new"))
	for at := range w.peers {
		w.startNode(at)
	}
	w.await("five nodes form a mesh", whole(5))

	lines, random := make([]string, 60_000), rand.New(rand.NewPCG(1, 2))
	for i := range lines {
		lines[i] = fmt.Sprintf("%016x%016x%016x\n", random.Uint64(), random.Uint64(), random.Uint64())
	}
	input, sorted := strings.Join(lines, ""), strings.Join(slices.Sorted(slices.Values(lines)), "")
	replaceFile(t, filepath.Join(w.dir, "in"), input)
	w.run("fs", "put", "--block-size", "256KiB", "in", "/in")
	w.run("run", "sort", "-i", "mesh:/in", "-o", "mesh:/calm")

	id := strings.TrimSpace(w.run("run", "sort", "-i", "mesh:/in", "-o", "mesh:/struck", "--detach"))
	leader := w.await("tasks run", func(status api.MeshStatus) bool {
		return slices.ContainsFunc(status.Nodes, func(n api.NodeStatus) bool { return n.Running > 0 })
	}).Leader
	check(t, w.nodes[leader].Process.Kill())
	w.run("job", "wait", id)
	if shown := w.run("job", "show", id, "--json"); !strings.Contains(shown, "new_leader") {
		t.Fatalf("the kill missed the job: %s", shown)
	}

	drained := w.await("four nodes have three copies of every block", whole(4)).Leader
	w.run("drain", drained)
	check(t, w.nodes[drained].Process.Kill())
	if status := w.await("the drained node is gone", func(s api.MeshStatus) bool { return s.Leader != drained }); status.Blocks.UnderReplicated > 0 {
		t.Fatalf("switching off the drained node left %+v", status.Blocks)
	}
	for path, want := range map[string]string{"/in": input, "/calm": sorted, "/struck": sorted} {
		if w.run("fs", "cat", path) != want {
			t.Errorf("wrong result: %s", path)
		}
	}
	w.run("fs", "check", "/")
	t.Logf("the network dropped %d packets and delivered %d", w.dropped.Load(), w.delivered.Load())
	if w.dropped.Load() == 0 {
		t.Fatal("the mesh did not use the network")
	}
}
