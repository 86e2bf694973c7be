package main

import (
	"net"
	"os"
	"path/filepath"
	"testing"
)

func TestUsageErrorsHelp(t *testing.T) {
	u := newUser(t)
	u.fails(2, "did you mean --mapper?", "stream", "--maper", "cat")
	u.fails(2, "did you mean --reducer?", "stream", "-reducer", "cat")
	u.fails(2, "Usage: mrnode fs get PATH LOCAL", "fs", "get", "/only")
	u.write("in", "a\n")
	u.fails(1, "repeat the flag", "stream", "-i", "in", "--mapper", "cat", "--file", "a.py,b.py")
}

func TestScriptsAreToldWhatTheyLack(t *testing.T) {
	u := newUser(t)
	u.write("in", "a\n")
	u.exits(u.start("hadoop", "streaming", "-fs", "local", "-input", "in", "-output", "out", "-mapper", "cat | sort"), 1, "no shell runs the command")
	u.needs("python3")
	u.write("m.py", "import own_helper\nopen('stop.txt')\n")
	u.write("own_helper.py", "")
	job := []string{"--mapper", "python3 m.py", "--file", "m.py"}
	u.streamFails(job, "reads 1 file, 2 B", "if own_helper is a module of yours")
	u.streamFails(append(job, "--file", "own_helper.py"), "if stop.txt is a file of yours")
}

func TestAJobSaysThatItPassesOverHiddenInput(t *testing.T) {
	u, _ := newMeshUser(t)
	u.write("in/a", "read\n")
	u.write("in/_b", "unread\n")
	u.ok("fs", "put", "in", "/passed-over")
	u.equal(u.exits(u.start("run", "sort", "-i", "in", "--peer", ""), 0, `such as "in/_b"`), "read\n")
	u.exits(u.start("run", "sort", "-i", "in", "--dry-run"), 0, `such as "in/_b"`)
	u.exits(u.start("run", "sort", "-i", "mesh:/passed-over", "--dry-run"), 0, `such as "mesh:/passed-over/_b"`)
}

func TestAJobThatNeedsNoMeshIsToldSo(t *testing.T) {
	u := newUser(t)
	silent, err := net.ListenPacket("udp", "127.0.0.1:0")
	u.check(err)
	defer silent.Close()
	u.ok("token", "new", "-o", "token")
	u.fails(3, "add --peer ''", "run", "maxtemp", "-i", weatherPath, "--peer", silent.LocalAddr().String(), "--token-file", "token")
}

func TestASlowBuildShowsInATerminal(t *testing.T) {
	u := newUser(t)
	u.write("job/go.mod", "module job\n")
	u.write("bin/go", "#!/bin/sh\nuntil [ -e ../enough ] || [ ! -e go.mod ]; do sleep 0.1; done; echo broken; exit 1\n")
	u.check(os.Chmod(filepath.Join(u.dir, "bin/go"), 0o700))
	env := []string{"PATH=" + filepath.Join(u.dir, "bin") + ":" + os.Getenv("PATH"), "XDG_CACHE_HOME=" + u.dir}
	window := u.startInTerminal(80, env, "run", "./job", "-i", weatherPath)
	window.shows(`preparing \./job and finding its input`)
	u.write("enough", "")
	window.leaves(1, `mrnode: job "\./job" does not compile:\nbroken\s*`)
}

func TestParentOfALinkedFolder(t *testing.T) {
	u := newUser(t)
	u.write("far/real/keep", "")
	u.write("far/x", "the system's\n")
	u.write("x", "the shell's\n")
	u.check(os.Symlink("far/real", filepath.Join(u.dir, "link")))
	const script = `cd link && "$0" hadoop streaming -fs local -input ../x -output ../out -mapper cat && "$0" new ../job`
	u.exits(u.startProgram("sh", "-c", script, mrnodePath), 0)
	u.equal(u.read("far/out/part-*"), "the system's\t\n")
	u.equal(u.list(".")+"; "+u.list("far"), "far link x; job out real x")
}

func TestGetClearsUpAfterOneThatWasKilled(t *testing.T) {
	u, _ := newMeshUser(t)
	u.write("a", "whole")
	u.ok("fs", "put", "a", "/get-killed/a")
	u.write("out/.mrnode-staging-1/lock", "")
	u.write("out/.mrnode-staging-1/work/half", "wh")
	u.ok("fs", "get", "/get-killed/a", "out")
	u.equal(u.list("out"), "a")
}
