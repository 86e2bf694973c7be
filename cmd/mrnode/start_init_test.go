package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// move stands for mounting and unmounting: it leaves an empty folder behind.
func (u *user) move(from, to string) {
	from, to = filepath.Join(u.dir, from), filepath.Join(u.dir, to)
	u.check(os.RemoveAll(to))
	u.check(os.Rename(from, to))
	u.check(os.Mkdir(from, 0o700))
}

func TestOneInitMakesOneNode(t *testing.T) {
	f := newFleet(t)
	flags := []string{"--require-init", "--listen", "127.0.0.1:0"}
	start := append([]string{"start", "--data", "a"}, flags...)
	f.fails(1, "mrnode init --data a", start...)
	f.equal(f.list("."), "token")

	f.ok("init", "--data", "a")
	f.check(os.Chtimes(filepath.Join(f.dir, "a", initFile), time.Time{}, time.Now().Add(-initLife-time.Minute)))
	f.fails(1, "more than an hour ago", start...)

	f.ok("init", "--data", "a")
	f.fails(2, "needs the mesh's token", append(start, "--join", "127.0.0.1:1")...) // which does not use it up
	f.up([]string{"a"}, flags...)
	f.stop("a")
	f.fails(1, "already holds a node", "init", "--data", "a")

	f.check(os.Remove(filepath.Join(f.dir, "a", "node.json")))
	f.fails(1, "a holds no node:", start...)
}

func TestAMeshOutlastsTheUnmountingOfAllItsDisks(t *testing.T) {
	f := newFleet(t)
	addrs := strings.Split("127.0.0.1:"+strings.Join(f.freePorts(3), ",127.0.0.1:"), ",")
	f.env = append(f.env, "MRNODE_REQUIRE_INIT=true", "MRNODE_JOIN="+strings.Join(addrs, ","), "MRNODE_EXPECT=3",
		"MRNODE_TOKEN_FILE=token", "MRNODE_PEER="+addrs[0])
	launchAll := func() {
		for i, name := range abc {
			f.launch(name, "--listen", addrs[i])
		}
	}
	for _, name := range abc {
		f.ok("init", "--data", name)
	}
	launchAll()
	f.awaitUp(abc...)
	f.ok("fs", "mkdir", "/kept")
	f.stop(abc...)

	for _, name := range abc {
		f.move(name, name+".disk")
	}
	launchAll()
	for _, name := range abc {
		f.exits(f.running[name], 1, "if its disk is not mounted")
		f.equal(f.list(name), "")
		f.move(name+".disk", name)
	}
	launchAll()
	f.awaitUp(abc...)
	f.ok("fs", "stat", "/kept")
}
