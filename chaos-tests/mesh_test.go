package chaostests

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/base/fault"
	"github.com/mrmesh/mrnode/internal/devmesh"
	"github.com/mrmesh/mrnode/internal/devmesh/chaos"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/transfer"
)

const (
	// patience bounds one wait, and lifetime a whole scenario. Beyond them it hangs.
	patience = 2 * time.Minute
	lifetime = 6 * time.Minute

	inputPath = "/in"
	// plantedSecret is in every node's environment.
	plantedSecret = "hunter2-planted"
)

type node = *devmesh.Node

// setup describes a mesh. Its zero value has three nodes with two slots each.
type setup struct {
	nodes, slots int
	seed         uint64
	flags        []string
	// input says how the job's input is stored.
	input client.PutOptions
	// unguarded names a safeguard that the scenario does without.
	unguarded string
	// measured runs the release binary, by itself and for as long as it takes.
	measured bool
	// exe, if set, is the mrnode that the nodes run.
	exe string
	// lifetime, if set, replaces the usual one.
	lifetime time.Duration
	// env is added to the nodes' environment.
	env []string
}

// mesh is the harness: real nodes, and what every scenario must leave true of them.
type mesh struct {
	*devmesh.Mesh
	t        *testing.T
	ctx      context.Context
	dir, exe string
	token    transfer.Token
	client   *client.Client
	input    input
	// stored has the content of every file that the mesh has acknowledged.
	stored map[string]string
	// drops has the percentage of packets lost from one node to another.
	drops map[node]map[node]int
	jobs  []*job
}

func startMesh(t *testing.T, s setup) *mesh {
	t.Helper()
	m := &mesh{
		t: t, ctx: t.Context(), exe: program("release"), input: makeInput(s.seed),
		stored: map[string]string{}, drops: map[node]map[node]int{},
	}
	if !s.measured {
		t.Parallel()
		ctx, cancel := context.WithTimeout(m.ctx, cmp.Or(s.lifetime, lifetime))
		t.Cleanup(cancel)
		m.ctx, m.exe = ctx, program("mrnode")
	}
	check(t, dependOnSources())
	m.dir, m.exe = t.TempDir(), cmp.Or(s.exe, m.exe)
	var err error
	m.Mesh, err = devmesh.Start(m.ctx, devmesh.Config{
		Executable: m.exe, Nodes: cmp.Or(s.nodes, 3), Dir: m.dir,
		Env:  func(name string) []string { return append(m.environment(name, s.unguarded), s.env...) },
		Args: append([]string{"--slots", fmt.Sprint(cmp.Or(s.slots, 2)), "--memory", "1GiB"}, s.flags...),
	})
	check(t, err)
	t.Cleanup(func() { m.shutDown(s.seed) })
	m.token, err = transfer.ParseToken(m.Token())
	check(t, err)
	m.client = m.dial(m.Peers()...)
	m.put(inputPath, m.input.text, s.input)
	return m
}

func (m *mesh) environment(name, without string) []string {
	hooks := m.hookDir(name)
	if err := os.MkdirAll(hooks, 0o700); err != nil {
		m.t.Error(err)
	}
	return []string{
		fault.DirVariable + "=" + hooks, fault.JournalVariable + "=" + m.journal(name),
		fault.UnguardedVariable + "=" + *unguarded + "," + without, "PASSWORD=" + plantedSecret,
	}
}

func (m *mesh) shutDown(seed uint64) {
	m.checkNoCrash()
	if m.t.Failed() {
		for _, j := range m.jobs {
			j.lookOnceMore()
		}
	}
	if err := m.Close(); err != nil {
		m.t.Error(err)
	}
	for _, j := range m.jobs {
		for _, n := range m.Nodes() {
			j.checkNoDescendant(n)
		}
	}
	if !m.t.Failed() {
		return
	}
	m.t.Logf("seed %d", seed)
	for _, j := range m.jobs {
		m.t.Logf("the client of %s printed:\n%s\nits attempts, as last seen:\n%s", j.name, j.printed(), j.history())
	}
	for _, n := range m.Nodes() {
		m.t.Logf("node %s at %s logged:\n%s", n.Name, n.Addr(), m.logOf(n))
	}
}

func (m *mesh) logOf(n node) string {
	text, _ := os.ReadFile(n.LogPath) // a node that never started has none
	return string(text)
}

func (m *mesh) checkNoCrash() {
	for _, n := range m.Nodes() {
		for _, sign := range []string{"panic: ", "fatal error: ", "cannot follow the log"} {
			if strings.Contains(m.logOf(n), sign) {
				m.t.Errorf("node %s crashed by itself", n.Name)
			}
		}
	}
}

func (m *mesh) dial(peers ...string) (c *client.Client) {
	m.t.Helper()
	m.awaitNil("a peer to answer", func() (err error) {
		c, err = client.Dial(m.ctx, client.Config{Peers: peers, Token: m.token})
		return err
	})
	m.t.Cleanup(func() { _ = c.Close() }) // the test is over
	return c
}

// direct reaches one address, and tries no other.
func (m *mesh) direct(addr string) api.Peer {
	endpoint, err := transfer.NewClient(m.token)
	check(m.t, err)
	m.t.Cleanup(func() { _ = endpoint.Close() }) // the test is over
	return api.Peer{Transport: endpoint.Transport(transfer.Peer{Addr: addr}, transfer.Control)}
}

// command prepares a command of mrnode that is pointed at the mesh.
func (m *mesh) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.ctx, m.exe, args...)
	cmd.Env = append(os.Environ(), "MRNODE_PEER="+strings.Join(m.Peers(), ","), "MRNODE_TOKEN_FILE="+m.TokenFile())
	return cmd
}

func (m *mesh) awaitNil(what string, try func() error) {
	m.t.Helper()
	deadline := time.Now().Add(patience)
	for pause := 5 * time.Millisecond; ; pause = min(pause*3/2, 100*time.Millisecond) {
		err := try()
		if err == nil {
			return
		}
		if time.Now().After(deadline) || m.ctx.Err() != nil {
			m.t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(pause)
	}
}

var errNotYet = errors.New("it has not happened")

func (m *mesh) await(what string, happened func() bool) {
	m.t.Helper()
	m.awaitNil(what, func() error {
		if happened() {
			return nil
		}
		return errNotYet
	})
}

func (m *mesh) awaitStatus(what string, is func(api.MeshStatus) bool) (status api.MeshStatus) {
	m.t.Helper()
	m.awaitNil(what, func() (err error) {
		if status, err = m.client.Status(m.ctx); err == nil && !is(status) {
			err = fmt.Errorf("the status is %+v", status)
		}
		return err
	})
	return status
}

// status waits for a leader.
func (m *mesh) status() (status api.MeshStatus) {
	m.t.Helper()
	m.awaitNil("a leader", func() (err error) {
		status, err = api.LeaderStatus.Call(m.ctx, m.client, struct{}{})
		return err
	})
	return status
}

func (m *mesh) leader() node { return m.Node(m.status().Leader) }

func (m *mesh) follower() node { return m.others(m.leader())[0] }

// others returns the running nodes but those given.
func (m *mesh) others(but ...node) []node {
	return slices.DeleteFunc(m.Nodes(), func(n node) bool { return !n.Running() || slices.Contains(but, n) })
}

// awaitLoss waits until the log has given a node up.
func (m *mesh) awaitLoss(n node) {
	m.t.Helper()
	m.await("the loss of node "+n.Name, func() bool {
		return !slices.ContainsFunc(m.status().Nodes, func(s api.NodeStatus) bool { return s.Name == n.Name && s.State == api.Alive })
	})
}

func (m *mesh) revive(nodes ...node) {
	m.t.Helper()
	for _, n := range nodes {
		check(m.t, chaos.Revive(m.ctx, n))
	}
}

func (m *mesh) settle() {
	m.t.Helper()
	check(m.t, m.Settle(m.ctx))
}

func (m *mesh) put(path, content string, options client.PutOptions) {
	m.t.Helper()
	if _, err := m.client.PutReader(m.ctx, strings.NewReader(content), path, options); err != nil {
		m.t.Fatalf("cannot put %s: %v", path, err)
	}
	m.stored[path] = content
}

func (m *mesh) remove(path string) {
	m.t.Helper()
	check(m.t, m.client.Remove(m.ctx, []string{path}, client.RemoveOptions{Recursive: true, SkipTrash: true}))
	delete(m.stored, path)
}

func (m *mesh) cat(path string) string {
	m.t.Helper()
	var content strings.Builder
	if err := m.client.Cat(m.ctx, &content, path); err != nil {
		m.t.Fatalf("lost file %s: %v", path, err)
	}
	return content.String()
}

// files lists a node's files that match a pattern below its data directory.
func (m *mesh) files(n node, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(n.DataDir, pattern))
	check(m.t, err)
	return paths
}

// copiesOf lists the files in which nodes hold a stored file's blocks.
func (m *mesh) copiesOf(path string, nodes ...node) (copies []string) {
	infos, err := m.client.Stat(m.ctx, path)
	check(m.t, err)
	for _, block := range infos[0].Blocks {
		for _, n := range nodes {
			copies = append(copies, m.files(n, "blocks/held/"+block.ID)...)
		}
	}
	return copies
}

// awaitCollection returns once every running node has deleted unused blocks.
func (m *mesh) awaitCollection() {
	m.t.Helper()
	m.put("/garbage", "garbage\n", client.PutOptions{Replicas: len(m.others())})
	copies := m.copiesOf("/garbage", m.others()...)
	m.remove("/garbage")
	m.await("unused blocks to go", func() bool { return !slices.ContainsFunc(copies, exists) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// verify checks what must hold once the faults are over and the jobs have ended.
func (m *mesh) verify() {
	m.t.Helper()
	for path, content := range m.stored {
		if m.cat(path) != content {
			m.t.Fatalf("lost file %s: its content has changed", path)
		}
	}
	m.compareReplicas()
	jobs, err := m.client.Jobs(m.ctx)
	check(m.t, err)
	leftOver := func(dir string) bool {
		return !slices.ContainsFunc(jobs, func(job client.JobInfo) bool { return job.Replayable && job.ID == filepath.Base(dir) })
	}
	for _, n := range m.others() {
		m.await("node "+n.Name+" to clear up after its jobs", func() bool { return !slices.ContainsFunc(m.files(n, "jobs/*"), leftOver) })
	}
}

// compareReplicas waits until all running voters are at one index, where they must agree.
func (m *mesh) compareReplicas() {
	m.t.Helper()
	m.awaitNil("the voters to reach one index", func() error {
		states := map[uint64]ledger.Check{}
		for _, voter := range m.status().Nodes {
			if n := m.Node(voter.Name); !voter.Voter || voter.State != api.Alive || !n.Running() {
				continue
			}
			state, err := api.Fingerprint.Call(m.ctx, m.direct(voter.Addr), struct{}{})
			if err != nil {
				return err
			}
			if other, met := states[state.Index]; met && other != state {
				m.t.Fatalf("the replicas differ at index %d", state.Index)
			}
			states[state.Index] = state
		}
		if len(states) != 1 {
			return fmt.Errorf("they are at %d different ones", len(states))
		}
		return nil
	})
}
