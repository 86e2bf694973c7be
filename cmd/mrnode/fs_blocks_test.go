package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/devmesh"
	"github.com/mrmesh/mrnode/node/files/filestest"
)

// storeUser has a mesh of one node alone, and can look at its disk.
type storeUser struct {
	*user
	node *devmesh.Node
}

func TestFSAndTheBlocksOnDisk(t *testing.T) {
	u := newUser(t)
	mesh := u.ownMesh(1)
	u.env = append(u.env, "MRNODE_PEER="+mesh.Peers()[0], "MRNODE_TOKEN_FILE="+mesh.TokenFile())
	s := storeUser{u, mesh.Nodes()[0]}
	s.killedPutGoesOn()
	s.checkNamesTheDamagedFile()
	s.jobOutlivesItsInput()
}

// blockFiles returns the paths on the node's disk of a file's blocks.
func (u storeUser) blockFiles(path string) (paths []string) {
	var info client.FileInfo
	u.json(&info, "fs", "stat", path)
	for _, block := range info.Blocks {
		paths = append(paths, filepath.Join(u.node.DataDir, "blocks", "held", block.ID))
	}
	return paths
}

func (u storeUser) fifo(name string) string {
	path := filepath.Join(u.dir, name)
	u.check(syscall.Mkfifo(path, 0o600))
	return path
}

func (u storeUser) killedPutGoesOn() {
	var text strings.Builder
	for i := range 100_000 {
		fmt.Fprintln(&text, i)
	}
	path := u.fifo("pipe")
	put := u.start("fs", "put", "--block-size", "50000", "pipe", "/numbers")
	pipe, err := os.OpenFile(path, os.O_WRONLY, 0)
	u.check(err)
	defer pipe.Close()
	_, err = io.WriteString(pipe, text.String()[:400_000])
	u.check(err)
	u.eventually("some blocks are kept", func() bool {
		var status struct{ Blocks struct{ Total int } }
		u.json(&status, "status")
		return status.Blocks.Total >= 3
	})
	u.check(put.Process.Kill())
	u.fails(1, "no such file", "fs", "ls", "/numbers")

	changed := "X" + text.String()[1:]
	u.write("numbers", changed)
	u.exits(u.start("fs", "put", "--block-size", "50000", "numbers", "/numbers"), 0, "an earlier try had sent")
	if u.ok("fs", "cat", "/numbers") != changed {
		u.Fatal("the resumed file differs")
	}
}

func (u storeUser) checkNamesTheDamagedFile() {
	u.write("sound", "sound")
	u.ok("fs", "put", "sound", "/sound")
	u.exits(u.start("fs", "check"), 0, "no damage in 2 files")
	filestest.Damage(u, u.blockFiles("/numbers")[2], 1000)
	if got := u.exits(u.start("fs", "check"), 1, "1 of 2 files; 1 file cannot be read"); !strings.HasPrefix(got, "/numbers: a block has no sound copy\n") {
		u.Fatalf("check printed %q", got)
	}
	u.exits(u.startProgram("sh", "-c", `mkfifo unread && exec 3<>unread >unread 3<&- && "$0" fs check`, mrnodePath), 1, "found problems")
	u.ok("fs", "check", "/sound")
	u.eventually("a forced put replaces the damaged file", func() bool {
		put := u.start("fs", "put", "--force", "numbers", "/numbers")
		u.exits(put, 0)
		return strings.Contains(put.stderr.String(), "stored 1 file")
	})
	u.ok("fs", "check")
}

// The job's first line names a pipe, at which its only slot waits while the input goes.
func (u storeUser) jobOutlivesItsInput() {
	gate := u.fifo("gate")
	u.write("log", "")
	u.write("in/0", gate+"\n")
	for _, name := range []string{"moved", "deleted", "emptied", "replaced"} {
		u.write("in/"+name, strings.Repeat(filepath.Join(u.dir, "log")+"\n", 3))
	}
	u.ok("fs", "put", "--block-size", fmt.Sprint(len(gate)+1), "in", "/in")
	id := strings.TrimSpace(u.ok("run", probePath, "-p", "do=append", "-i", "mesh:/in", "-o", "mesh:/out", "--slots", "1", "--detach"))

	unused := u.blockFiles("/sound")[0]
	_, err := os.Stat(unused)
	u.check(err)
	u.ok("fs", "mv", "/in/moved", "/elsewhere")
	u.ok("fs", "rm", "--skip-trash", "/in/deleted")
	u.ok("fs", "put", "--force", "sound", "/in/replaced")
	u.ok("fs", "rm", "/in/emptied", "/sound")
	u.ok("fs", "trash", "empty")
	u.eventually("the node deletes what the job does not use", func() bool {
		_, err := os.Stat(unused)
		return os.IsNotExist(err)
	})
	u.equal(u.read("log"), "")

	opened, err := os.OpenFile(gate, os.O_RDWR, 0)
	u.check(err)
	defer opened.Close()
	u.ok("job", "wait", id)
	u.equal(u.read("log"), strings.Repeat("more\n", 12))
}
