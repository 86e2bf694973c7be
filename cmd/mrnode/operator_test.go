package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/transfer"
)

// fleet is an operator's nodes, each with its name as its data directory.
type fleet struct {
	*user
	running map[string]*process
	addrs   map[string]string
}

func newFleet(t *testing.T) *fleet {
	f := &fleet{user: newUser(t), running: map[string]*process{}, addrs: map[string]string{}}
	f.ok("token", "new", "-o", "token")
	t.Cleanup(func() {
		for name, node := range f.running {
			if t.Failed() {
				t.Logf("node %s logged:\n%s", name, node.stderr.String())
			}
		}
	})
	return f
}

// startFleet starts a mesh at a host's free ports, and logs in to it.
func startFleet(t *testing.T, host string, names []string, flags ...string) *fleet {
	f := newFleet(t)
	flags = append(flags, "--listen", net.JoinHostPort(host, "0"), "--token-file", "token")
	f.up(names[:1], flags...)
	f.up(names[1:], append(flags, "--join", f.addrs[names[0]])...)
	f.ok("login", f.addrs[names[0]], "--token-file", "token")
	f.awaitStatus("the voters", func(s api.MeshStatus) bool { return s.Settled })
	return f
}

func (f *fleet) launch(name string, flags ...string) {
	f.running[name] = f.start(append([]string{"start", "--data", name, "--name", name}, flags...)...)
}

func (f *fleet) awaitUp(names ...string) {
	f.Helper()
	for _, name := range names {
		node := f.running[name]
		f.eventually("node "+name, func() bool {
			if strings.Contains(node.stderr.String(), "mrnode: ") {
				f.Fatalf("node %s did not start", name)
			}
			return strings.HasSuffix(node.stdout.String(), "\n")
		})
		f.addrs[name] = strings.TrimSpace(strings.TrimPrefix(node.stdout.String(), "listening on "))
	}
}

func (f *fleet) up(names []string, flags ...string) {
	f.Helper()
	for _, name := range names {
		f.launch(name, flags...)
	}
	f.awaitUp(names...)
}

func (f *fleet) stop(names ...string) {
	f.Helper()
	for _, name := range names {
		f.check(f.running[name].Process.Signal(syscall.SIGTERM))
	}
	for _, name := range names {
		f.exits(f.running[name], 0, "stopped")
	}
}

func (f *fleet) awaitLog(name, text string) {
	f.Helper()
	f.eventually(name+" to log "+text, func() bool { return strings.Contains(f.running[name].stderr.String(), text) })
}

func (f *fleet) awaitStatus(what string, holds func(api.MeshStatus) bool) (status api.MeshStatus) {
	f.Helper()
	f.eventually(what, func() bool {
		status = api.MeshStatus{}
		f.json(&status, "status")
		return holds(status)
	})
	return status
}

// awaitNodes waits until the mesh has settled with nodes like "a alive voter, b dead".
func (f *fleet) awaitNodes(want string) api.MeshStatus {
	f.Helper()
	return f.awaitStatus(want, func(status api.MeshStatus) bool {
		var nodes []string
		for _, node := range status.Nodes {
			nodes = append(nodes, node.Name+" "+node.State+map[bool]string{true: " voter"}[node.Voter])
		}
		return status.Settled && strings.Join(nodes, ", ") == want
	})
}

const threeVoters = "a alive voter, b alive voter, c alive voter"

var abc = []string{"a", "b", "c"}

// get fetches a page from a node's metrics port, and puts its status before it.
func (f *fleet) get(name, path string) string {
	f.awaitLog(name, "serving metrics")
	addr := regexp.MustCompile(`serving metrics","addr":"([^"]+)`).FindStringSubmatch(f.running[name].stderr.String())[1]
	resp, err := http.Get("http://" + addr + path)
	f.check(err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	f.check(err)
	return fmt.Sprint(resp.StatusCode, " ", string(body))
}

// blocksOf lists the files in which a node holds blocks.
func (f *fleet) blocksOf(name string) string { return f.list(name + "/blocks/held") }

func (u *user) freePorts(count int) (ports []string) {
	for range count {
		socket, err := net.ListenPacket("udp", "127.0.0.1:0")
		u.check(err)
		defer socket.Close()
		ports = append(ports, fmt.Sprint(socket.LocalAddr().(*net.UDPAddr).Port))
	}
	slices.Sort(ports)
	return ports
}

func (u *user) isPrivate(path string) {
	u.Helper()
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		u.Fatalf("%s: %v, %v", path, info, err)
	}
}

func TestOneCommandLineFormsOneMesh(t *testing.T) {
	f := newFleet(t)
	ports := f.freePorts(3)
	f.env = append(f.env, "MRNODE_JOIN=localhost:"+strings.Join(ports, ",localhost:"), "MRNODE_EXPECT=3", "MRNODE_TOKEN_FILE=token",
		"MRNODE_LOG_FORMAT=json", "MRNODE_METRICS_ADDR=127.0.0.1:0", "MRNODE_SLOTS=3", "MRNODE_PEER=localhost:"+ports[1])
	launch := func(name string) { f.launch(name, "--listen", "127.0.0.1:"+ports[slices.Index(abc, name)]) }
	launch("a")
	launch("b")
	f.awaitLog("a", `cannot form yet","cause":"connect to localhost:`+ports[2])
	f.equal(f.get("a", "/healthz")+f.get("a", "/readyz"), "200 ok\n503 not in the mesh yet\n")
	f.fails(3, "waiting for others to form a mesh", "status")
	f.equal(f.list("a")+f.list("b"), "locklock")
	launch("c")
	f.awaitUp(abc...)
	f.awaitNodes(threeVoters)

	f.ok("fs", "put", weatherPath, "/secret-name")
	f.eventually("readiness", func() bool { return f.get("c", "/readyz") == "200 ok\n" })
	var metrics string
	f.eventually("the leader's metrics", func() bool {
		metrics = f.get(f.awaitNodes(threeVoters).Leader, "/metrics")
		return strings.Contains(metrics, "mrnode_mesh_")
	})
	for _, want := range []string{"mrnode_slots 3\n", `mrnode_mesh_nodes{state="alive"} 3`, "mrnode_mesh_blocks 1\n", "mrnode_mesh_spare_nodes 1\n", "go_goroutines"} {
		if !strings.Contains(metrics, want) || strings.Contains(metrics, "secret") || strings.Contains(metrics, "127.0.0.1") {
			t.Fatalf("want %q and no names in:\n%s", want, metrics)
		}
	}

	f.stop(abc...)
	for _, name := range abc {
		logged := f.running[name].stderr.String()
		if strings.Contains(logged, "founded a mesh") != (name == "a") || slices.ContainsFunc(slices.Collect(strings.Lines(logged)), notJSON) {
			t.Fatalf("node %s", name)
		}
	}
	// The founder has lost its disk, and starts before the others.
	f.check(os.RemoveAll(filepath.Join(f.dir, "a")))
	launch("a")
	f.awaitLog("a", "cannot form yet")
	launch("b")
	launch("c")
	f.awaitUp(abc...)
	f.equal(f.ok("run", "maxtemp", "-i", "mesh:/secret-name", "--peer", f.addrs["a"]), weatherMaxima)
}

func notJSON(line string) bool { return !json.Valid([]byte(line)) }

func TestStartRefusesBadSettings(t *testing.T) {
	f := newFleet(t)
	start := []string{"start", "--listen", "127.0.0.1:0"}
	f.fails(2, "--join names 0 nodes", append(start, "--expect", "3")...)
	f.fails(2, "text or json", append(start, "--log-format", "xml")...)
	f.fails(2, "debug, info", append(start, "--log-level", "loud")...)
	f.fails(2, "HOST:PORT or off", append(start, "--metrics-addr", "9100")...)
	f.env = append(f.env, "MRNODE_REPAIR_AFTER=soon")
	f.fails(2, "MRNODE_REPAIR_AFTER", start...)
	f.fails(1, "already exists", "token", "new", "-o", "token")
	f.exits(f.startProgram("/bin/sh", "-c", `umask 22; "$0" token new > printed`, mrnodePath), 0)
	f.isPrivate(filepath.Join(f.dir, "token"))
	f.isPrivate(filepath.Join(f.dir, "printed"))
}

func TestLogin(t *testing.T) {
	u, mesh := newMeshUser(t)
	u.env = append(u.env, "MRNODE_PEER=", "MRNODE_TOKEN_FILE=", "XDG_CONFIG_HOME="+u.dir)
	u.write("wrong", u.ok("token", "new"))
	u.fails(3, "token was refused", "login", mesh.Peers()[0], "--token-file", "wrong")
	u.fails(3, "give it on stdin", "login", mesh.Peers()[0])
	u.equal(u.list("."), "wrong")
	u.exits(u.startProgram("/bin/sh", "-c", `"$0" login "$1" < "$2"`, mrnodePath, mesh.Peers()[0], mesh.TokenFile()), 0, "3 nodes")
	u.isPrivate(filepath.Join(u.dir, "mrnode", "login.json"))
	u.exits(u.start("run", "maxtemp", "-i", weatherPath), 0, "mesh of 3 nodes")
	u.exits(u.start("run", "maxtemp", "-i", weatherPath, "--peer", ""), 0, "embedded")
	u.write("mrnode/login.json", "{")
	u.fails(3, "log in again", "run", "maxtemp", "-i", weatherPath)
	u.ok("logout")
	u.fails(3, "mrnode login", "status", "--peer", mesh.Peers()[0])
}

func TestTokenRotationOverIPv6(t *testing.T) {
	socket, err := net.ListenPacket("udp", "[::1]:0")
	if err != nil {
		t.Skip("this machine has no IPv6 loopback")
	}
	_ = socket.Close() // nothing was sent
	f := startFleet(t, "::1", []string{"a", "b"})
	f.ok("fs", "put", weatherPath, "/weather")
	f.ok("token", "new", "-o", "next")
	f.stop("b")
	f.up([]string{"b"}, "--token-file", "next")
	f.awaitLog("b", "the token was refused")
	f.stop("a")
	f.up([]string{"a"}, "--token-file", "next")
	f.fails(3, "token was refused", "status")
	f.ok("login", "--token-file", "next")
	f.awaitNodes("a alive voter, b alive")
	f.equal(f.ok("run", "maxtemp", "-i", "mesh:/weather"), weatherMaxima)
	f.equal(f.read("[ab]/token"), f.read("next")+f.read("next"))
}

func TestDrainTheLeaderAndForgetIt(t *testing.T) {
	f := startFleet(t, "127.0.0.1", []string{"a", "b"})
	text := randomText(5, 2000)
	f.write("in", text)
	f.ok("fs", "put", "--replicas", "1", "--block-size", fmt.Sprint(len(text)/20), "in", "/in")
	if f.blocksOf("a") == "" {
		t.Fatal("there is nothing to move")
	}
	f.fails(1, `no node has the name "z"`, "drain", "z")
	f.ok("drain", "b")
	f.ok("drain", "--cancel", "b")
	f.awaitNodes("a alive voter, b alive")
	f.equal(f.ok("drain", "a"), "it is safe to switch node a off\n")
	f.fails(1, "no other live node", "drain", "b")
	f.awaitNodes("a draining, b alive voter")
	f.stop("a")
	f.equal(f.ok("fs", "cat", "/in"), text)

	f.awaitNodes("a dead, b alive voter")
	f.stop("b")
	f.up([]string{"b"}, "--forget-after", "1ms")
	f.awaitNodes("b alive voter")
	f.eventually("the peers file to lose it", func() bool { return !strings.Contains(f.read("b/peers"), f.addrs["a"]) })
	f.up([]string{"a"})
	f.awaitNodes("a alive, b alive voter")
}

func TestDrainWarnsOfALoneVoter(t *testing.T) {
	u := newUser(t)
	u.use(u.ownMesh(3))
	u.exits(u.start("drain", "c"), 0, "only one voter")
}

func TestDrainDoesNotTrustARottenLastCopy(t *testing.T) {
	f := startFleet(t, "127.0.0.1", []string{"a", "b"})
	f.ok("fs", "put", weatherPath, "/in")
	copyOnA := "a/blocks/held/" + f.blocksOf("a")
	f.write(copyOnA, strings.Replace(f.read(copyOnA), "1950", "1951", 1))
	f.fails(1, "no other node has a sound copy of /in", "drain", "b")
	f.eventually("the repair", func() bool { return f.start("drain", "b").Wait() == nil })
	f.stop("b")
	f.equal(f.ok("fs", "cat", "/in"), f.read(weatherPath))
}

// awaitLogAt waits until a node's log has all that is committed now.
func (f *fleet) awaitLogAt(name string) {
	token, err := transfer.ParseToken(f.read("token"))
	f.check(err)
	endpoint, err := transfer.NewClient(token)
	f.check(err)
	defer endpoint.Close()
	end := func(name string) uint64 {
		peer := api.Peer{Transport: endpoint.Transport(transfer.Peer{Addr: f.addrs[name]}, transfer.Control)}
		state, err := api.LogEnd.Call(f.Context(), peer, struct{}{})
		f.check(err)
		return state.Index
	}
	f.eventually(name+" to catch up", func() bool { return end(name) >= max(end("a"), end("b"), end("c")) })
}

// awaitFollowing waits until the nodes have started again in a recovered mesh.
func (f *fleet) awaitFollowing(names ...string) {
	for _, name := range names {
		f.awaitLog(name, "has been recovered")
		f.eventually(name+" to start again", func() bool { return strings.Count(f.running[name].stderr.String(), "msg=started") == 2 })
	}
}

func TestRecoverThenRestore(t *testing.T) {
	f := startFleet(t, "127.0.0.1", abc)
	f.ok("fs", "put", weatherPath, "/early")
	f.ok("run", "maxtemp", "-i", "mesh:/early", "-o", "mesh:/maxima")
	f.exits(f.start("backup", "early.backup"), 0, "1 job", "no file data")
	f.fails(1, "--force", "backup", "early.backup")
	f.fails(1, "has not lost its majority", "restore", "early.backup", "--data", "d", "--token-file", "token")
	hung := strings.TrimSpace(f.ok("run", probePath, "-p", "do=hang", "-i", "mesh:/early", "-o", "mesh:/hung", "--detach"))
	f.awaitLogAt("c")
	f.fails(1, "a node is running", "recover", "--data", "c")
	f.stop("c")
	f.fails(1, "has not lost its majority", "recover", "--data", "c")
	f.write("late", "c never hears of this\n")
	f.ok("fs", "put", "late", "/late")
	f.ok("backup", "late.backup")
	f.stop("a")
	f.fails(1, "has not lost its majority", "recover", "--data", "c")
	f.stop("b")
	blocks := f.blocksOf("a")

	f.ok("recover", "--data", "c", "--dry-run")
	f.ok("recover", "--data", "c")
	f.up([]string{"c"})
	f.fails(1, "lost its majority", "job", "wait", hung)
	f.equal(f.ok("run", "maxtemp", "-i", "mesh:/early"), weatherMaxima)
	f.ok("fs", "put", "late", "/recovered")

	// The old majority returns with the later log, and must give way.
	f.up([]string{"a", "b"})
	f.awaitFollowing("a", "b")
	f.awaitNodes(threeVoters)
	f.equal(f.ok("fs", "cat", "/recovered", "--peer", f.addrs["a"]), f.read("late"))
	f.fails(1, "/late", "fs", "stat", "/late", "--peer", f.addrs["a"])
	f.awaitStatus("blocks to be held back", func(s api.MeshStatus) bool { return s.Hold != "" && !strings.Contains(s.Hold, ": 0)") })

	f.stop(abc...)
	f.fails(1, "not a file that", "restore", "late", "--data", "b")
	f.fails(2, "--token-file", "restore", "late.backup", "--data", "d")
	f.ok("restore", "late.backup", "--data", "d", "--token-file", "token", "--dry-run")
	f.ok("restore", "late.backup", "--data", "b")
	f.up(abc)
	f.awaitFollowing("a", "c")
	f.awaitNodes(threeVoters)
	f.equal(f.ok("fs", "cat", "/late", "/maxima"), f.read("late")+weatherMaxima)
	for _, block := range strings.Fields(blocks) {
		if !strings.Contains(f.blocksOf("a"), block) {
			t.Errorf("block %s was deleted", block)
		}
	}

	held := len(f.blocksOf("c")) // that of /recovered is unused now
	f.ok("reclaim")
	f.awaitStatus("the hold to end", func(s api.MeshStatus) bool { return s.Hold == "" })
	f.eventually("unused blocks to go", func() bool { return len(f.blocksOf("c")) < held })
}
