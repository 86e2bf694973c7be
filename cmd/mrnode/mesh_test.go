package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/devmesh"
	"github.com/mrmesh/mrnode/internal/tracker"
	"github.com/mrmesh/mrnode/transfer"
)

func TestEveryPeerTakesJobs(t *testing.T) {
	u, mesh := newMeshUser(t)
	for _, peer := range mesh.Peers() {
		u.equal(u.ok("run", "maxtemp", "-i", weatherPath, "--peer", peer), weatherMaxima)
		var status api.MeshStatus
		u.json(&status, "status", "--check", "--peer", peer)
		var nodes []string
		for _, node := range status.Nodes {
			nodes = append(nodes, fmt.Sprint(node.Name, " ", node.State, " ", node.Voter))
		}
		u.equal(strings.Join(nodes, ", "), "a alive true, b alive true, c alive true")
	}
}

func TestMapsRunWhereTheirBlocksAre(t *testing.T) {
	u := newUser(t)
	mesh, err := devmesh.Start(context.Background(), devmesh.Config{Executable: mrnodePath, Nodes: 3, Args: []string{"--slots", "8"}})
	u.check(err)
	defer mesh.Close()
	u.use(mesh)
	text := randomText(3, 20_000)
	u.write("in", text)
	// There is a slot for every map, so that no load can make fetching quicker than waiting.
	u.ok("fs", "put", "--replicas", "1", "--block-size", fmt.Sprint(len(text)/11), "in", "/in")
	var job client.JobInfo
	u.json(&job, "run", "wordcount", "-i", "mesh:/in", "-o", "mesh:/out")
	u.equal(sortedLines(u.ok("fs", "cat", "/out")), wordCounts(text))
	first := map[int]tracker.AttemptInfo{}
	for _, attempt := range slices.Backward(job.Attempts) {
		if attempt.Kind == "map" {
			first[attempt.Task] = attempt
		}
	}
	for _, attempt := range first {
		if !attempt.Local {
			t.Errorf("map %d was not local", attempt.Task)
		}
	}
	if len(first) < 11 || job.Counters["shuffle_remote_bytes"] == 0 {
		t.Fatalf("%d maps, counters %v", len(first), job.Counters)
	}
}

func TestRecordsThatSpanBlocks(t *testing.T) {
	u, _ := newMeshUser(t)
	lines := []string{"a", "", strings.Repeat("long", 100), "b", "", "c"}
	for i, end := range []string{"\n", "\r\n", "\r", "<>", "\n\n"} {
		name := fmt.Sprint("spanning", i)
		u.write(name, strings.Join(lines, end))
		u.ok("fs", "put", "--replicas", "1", "--block-size", "7", name, "/"+name)
		args := []string{"run", "grep", "-p", "pattern=", "-i", "mesh:/" + name}
		if i >= 3 {
			args = append(args, "--delimiter", end)
		}
		u.equal(u.ok(args...), strings.Join(lines, "\n")+"\n")
	}
}

func TestDetachedJob(t *testing.T) {
	u, _ := newMeshUser(t)
	u.write("in", "a b a\n")
	id := strings.TrimSpace(u.ok("run", probePath, "-p", "do=print", "-i", "in", "-o", "mesh:/detached", "--detach"))
	u.exits(u.start("job", "wait", id[:8]), 0, "succeeded", "lines: 1")
	u.equal(u.ok("fs", "cat", "/detached"), "a\t2\nb\t1\n")
	for verb, want := range map[string]string{"logs": `saw a b a \x1b[2J`, "show": "reduce_output_records"} {
		if got := u.ok("job", verb, id); !strings.Contains(got, want) {
			t.Errorf("job %s printed %q", verb, got)
		}
	}
	if list := u.ok("job", "list"); !regexp.MustCompile(id + ` +probe +succeeded`).MatchString(list) {
		t.Errorf("the list is:\n%s", list)
	}
	u.fails(1, "already exists", "run", "sort", "-i", "in", "-o", "mesh:/detached")
	u.ok("run", "sort", "-i", "mesh:/detached", "-i", "in", "-o", "mesh:/detached", "--overwrite")
	u.equal(u.ok("fs", "cat", "/detached"), "a\t2\na b a\nb\t1\n")
	u.fails(1, "already ended", "job", "cancel", id)
	u.fails(1, "no job", "job", "show", "nonesuch")
}

func (u *user) awaitJobID(run *process) (id string) {
	u.eventually("the submission", func() bool {
		_, rest, _ := strings.Cut(run.stderr.String(), "submitted job ")
		var whole bool
		id, _, whole = strings.Cut(rest, "\n")
		return whole
	})
	return id
}

func TestInterruptCancelsAndKillDoesNot(t *testing.T) {
	u, _ := newMeshUser(t)
	u.write("in", "x\n")
	state := func(id string) string {
		var job client.JobInfo
		u.json(&job, "job", "show", id)
		return string(job.State)
	}
	run := u.start("run", probePath, "-p", "do=hang", "-i", "in", "-o", "mesh:/interrupted")
	id := u.awaitJobID(run)
	u.check(run.Process.Signal(os.Interrupt))
	u.exits(run, 130)
	u.equal(state(id), "cancelled")

	run = u.start("run", probePath, "-p", "do=hang", "-i", "in", "-o", "mesh:/interrupted")
	id = u.awaitJobID(run)
	u.check(run.Process.Kill())
	u.eventually("the job to run", func() bool { return state(id) == "running" })
	u.fails(1, id, "run", "sort", "-i", "in", "-o", "mesh:/interrupted")
	u.ok("job", "cancel", id)
	u.fails(1, "cancelled", "job", "wait", id)
	u.fails(1, "/interrupted", "fs", "stat", "/interrupted")
}

func TestResultOutlivesItsClient(t *testing.T) {
	u, _ := newMeshUser(t)
	text := randomText(4, 50_000)
	u.write("in", text)
	// Nobody reads this pipe, so the client cannot finish printing.
	u.check(syscall.Mkfifo(filepath.Join(u.dir, "pipe"), 0o600))
	run := u.startProgram("/bin/sh", "-c", `exec "$0" run sort -i in 1<>pipe`, mrnodePath)
	id := u.awaitJobID(run)
	u.check(run.Process.Kill())
	u.fails(2, "a local path is wanted", "job", "output", id, "-o", "mesh:/out")
	peek := u.startProgram("/bin/sh", "-c", `"$0" job output "$1" | head -c 1`, mrnodePath, id)
	u.equal(u.exits(peek, 0), sortedLines(text)[:1])
	u.ok("job", "output", id, "-o", "out")
	u.equal(u.read("out/part*"), sortedLines(text))
	u.fails(1, "collected", "job", "output", id)
}

func (u *user) startNode(args ...string) (node *process, addr string) {
	u.Helper()
	node = u.start(append([]string{"start"}, args...)...)
	u.eventually("the node", func() bool { return strings.HasSuffix(node.stdout.String(), "\n") })
	return node, strings.TrimSpace(strings.TrimPrefix(node.stdout.String(), "listening on "))
}

func TestFoundJoinAndRestart(t *testing.T) {
	u := newUser(t)
	founder, addr := u.startNode("--listen", "127.0.0.1:0", "--name", "first")
	tokenFile := filepath.Join(strings.TrimPrefix(u.env[len(u.env)-1], "XDG_DATA_HOME="), "mrnode", "token")
	if info, err := os.Stat(tokenFile); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the token's file: %v, %v", info, err)
	}
	joiner, joinerAddr := u.startNode("--data", "second", "--listen", "127.0.0.1:0", "--name", "second", "--join", addr, "--token-file", tokenFile)
	u.ok("fs", "put", weatherPath, "/weather", "--peer", joinerAddr)

	u.fails(1, "locked", "start", "--listen", "127.0.0.1:0")
	u.fails(1, "in use", "start", "--data", "third", "--listen", addr)
	u.fails(2, "token", "start", "--data", "third", "--listen", "127.0.0.1:0", "--join", addr)
	u.write("wrong", transfer.NewToken().Reveal())
	u.fails(3, "token was refused", "start", "--data", "third", "--listen", "127.0.0.1:0", "--join", addr, "--token-file", "wrong")
	u.fails(3, "token was refused", "status", "--peer", addr, "--token-file", "wrong")
	u.equal(u.list("third"), "lock")
	u.fails(1, "not a node's data directory", "start", "--data", ".", "--listen", "127.0.0.1:0")

	for _, node := range []*process{joiner, founder} {
		u.check(node.Process.Signal(syscall.SIGTERM))
		if u.exits(node, 0); strings.Contains(node.stderr.String(), strings.TrimSpace(u.read(tokenFile))) {
			t.Error("the token is in a node's log")
		}
	}
	_, again := u.startNode("--data", "second")
	u.equal(again, joinerAddr)
	u.exits(u.start("status", "--check", "--peer", joinerAddr), 1, "leader")
	u.startNode()
	u.equal(u.ok("run", "maxtemp", "-i", "mesh:/weather", "--peer", joinerAddr), weatherMaxima)

	u.check(os.CopyFS(filepath.Join(u.dir, "forgetful"), os.DirFS(filepath.Join(u.dir, "second"))))
	u.check(os.RemoveAll(filepath.Join(u.dir, "forgetful", "raft")))
	u.fails(1, "join as a new node", "start", "--data", "forgetful")
}

func TestNoMeshAnswers(t *testing.T) {
	u := newUser(t)
	silent, err := net.ListenPacket("udp", "127.0.0.1:0")
	u.check(err)
	defer silent.Close()
	addr := silent.LocalAddr().String()
	u.fails(3, "no token", "status", "--peer", addr)
	u.write("token", transfer.NewToken().Reveal())
	join := u.start("start", "--data", "d", "--listen", "127.0.0.1:0", "--join", addr, "--token-file", "token")
	u.fails(3, addr, "run", "sort", "-i", "token", "--peer", addr, "--token-file", "token")
	u.exits(join, 3, "no mesh answered")
	u.equal(u.list("d"), "lock")
}

func TestDev(t *testing.T) {
	u := newUser(t)
	dev := u.start("dev", "--nodes", "2")
	u.eventually("the mesh", func() bool { return strings.Count(dev.stdout.String(), "\n") == 2 })
	script := dev.stdout.String() + `"$0" run maxtemp -i "$1"`
	u.equal(u.exits(u.startProgram("/bin/sh", "-c", script, mrnodePath, weatherPath), 0, "mesh of 2 nodes"), weatherMaxima)
	u.check(dev.Process.Signal(os.Interrupt))
	u.exits(dev, 0)
}
