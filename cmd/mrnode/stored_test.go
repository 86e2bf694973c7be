package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/mrmesh/mrnode/client"
)

var keepStored = flag.String("keep-stored", "", "write what this build stores into this new folder below testdata/stored")

// numbers fills more than one block of the smallest size.
var numbers = func() string {
	var text strings.Builder
	for n := range 15_000 {
		fmt.Fprintln(&text, n)
	}
	return text.String()
}()

// onNode runs a node on the folder "data" for as long as work takes.
func (u *user) onNode(work func()) {
	listen := "127.0.0.1:0"
	if *keepStored != "" {
		// Restoring asks at the backup's address, where a port that the system hands out could be another test's.
		listen = "127.0.0.1:7799"
	}
	node, addr := u.startNode("--data", "data", "--name", "kept", "--listen", listen)
	u.env = append(u.env, "MRNODE_PEER="+addr, "MRNODE_TOKEN_FILE=data/token")
	work()
	u.check(node.Process.Signal(syscall.SIGTERM))
	u.exits(node, 0)
}

// store leaves a snapshot, log entries after it, blocks and a backup.
func (u *user) store() {
	u.write("numbers", numbers)
	u.write("small/é one", "1\n")
	u.write("small/empty", "")
	u.onNode(func() {
		u.ok("fs", "put", weatherPath, "/weather")
		u.ok("fs", "put", "--block-size", "64KiB", "numbers", "/numbers")
		u.ok("run", "maxtemp", "-i", "mesh:/weather", "-o", "mesh:/maxima", "--name", "early")
		u.ok("backup", "backup")
	})
	u.ok("restore", "backup", "--data", "data")
	u.onNode(func() {
		u.ok("reclaim")
		u.ok("fs", "put", "small", "/small")
		u.ok("fs", "mv", "/small", "/moved")
		u.ok("fs", "put", "small", "/removed")
		u.ok("fs", "rm", "-r", "/removed")
		u.ok("run", "sort", "-i", "mesh:/numbers", "-o", "mesh:/sorted", "--name", "late")
		u.exits(u.start("run", "maxtemp", "-i", "mesh:/moved", "--name", "bad"), 1)
	})
}

func (u *user) checkJobs(want string) {
	var jobs []client.JobInfo
	var got []string
	u.json(&jobs, "job", "list")
	for _, job := range jobs {
		got = append(got, fmt.Sprint(job.Name, " ", job.State))
	}
	u.equal(strings.Join(got, ", "), want)
}

// Each folder in testdata/stored was written by one version of the formats, and is never changed.
func TestWhatEarlierVersionsStoredOpens(t *testing.T) {
	if *keepStored != "" {
		t.Run("keep", func(t *testing.T) {
			u, kept := newUser(t), filepath.Join("testdata", "stored", *keepStored)
			u.store()
			u.check(os.CopyFS(filepath.Join(kept, "data"), os.DirFS(filepath.Join(u.dir, "data"))))
			u.check(os.WriteFile(filepath.Join(kept, "backup"), []byte(u.read("backup")), 0o666))
		})
		return
	}
	t.Parallel()
	folders, _ := filepath.Glob("testdata/stored/*") // the pattern is sound
	if len(folders) == 0 {
		t.Fatal("no stored mesh is kept")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			u := newUser(t)
			u.check(os.CopyFS(u.dir, os.DirFS(folder)))
			u.onNode(func() {
				u.equal(u.ok("fs", "cat", "/maxima", "/numbers", "/moved/é one", "/moved/empty", "/sorted"), weatherMaxima+numbers+"1\n"+sortedLines(numbers))
				u.fails(1, "/removed", "fs", "stat", "/removed")
				u.checkJobs("early succeeded, late succeeded, bad failed")
				u.ok("fs", "check", "/")
				u.equal(u.ok("run", "maxtemp", "-i", "mesh:/weather"), weatherMaxima)
			})
			u.ok("restore", "backup", "--data", "data")
			u.onNode(func() {
				u.equal(u.ok("fs", "cat", "/maxima", "/numbers"), weatherMaxima+numbers)
				u.checkJobs("early succeeded")
			})
		})
	}
}
