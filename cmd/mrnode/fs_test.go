package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestFSRoundTrip(t *testing.T) {
	u, _ := newMeshUser(t)
	u.write("in/a.txt", "one\ntwo\nthree\n")
	u.write("in/sub/b.txt", "four\n")
	u.write("in/_SUCCESS", "marker")
	u.exits(u.start("fs", "put", "--block-size", "10", "in", "mesh:/fs-trip/in"), 0, "3 files")
	u.exits(u.startProgram("sh", "-c", `echo piped | "$0" fs put --replicas 4 - /fs-trip/stdin`, mrnodePath), 0, "of 4 copies")

	u.equal(u.ok("fs", "cat", "/fs-trip/in", "/fs-trip/std*"), "one\ntwo\nthree\nfour\npiped\n")
	u.ok("fs", "get", "/fs-trip/in", "out")
	u.equal(u.list("out"), "_SUCCESS a.txt sub")
	u.equal(u.read("out/a.txt")+u.read("out/sub/b.txt"), "one\ntwo\nthree\nfour\n")

	var stat struct {
		Size   int64
		Blocks []struct {
			Size  int64
			Nodes []string
		}
	}
	u.json(&stat, "fs", "stat", "/fs-trip/in/a.txt")
	u.equal(fmt.Sprint(stat), "{14 [{8 [a b c]} {6 [a b c]}]}")
	var listing []struct {
		Path   string
		Folder bool
	}
	u.json(&listing, "fs", "ls", "/fs-trip")
	u.equal(fmt.Sprint(listing), "[{/fs-trip/in true} {/fs-trip/stdin false}]")

	u.ok("fs", "rm", "-r", "/fs-trip/std*", "/fs-trip/in/sub")
	if got := u.ok("fs", "ls", "/fs-trip/**/*"); strings.Count(got, "\n") != 3 || !strings.Contains(got, "/fs-trip/in/a.txt\n") {
		t.Errorf("after rm, ls prints:\n%s", got)
	}
}

func TestFSRefusalsChangeNothing(t *testing.T) {
	u, _ := newMeshUser(t)
	u.write("kept", "old")
	u.ok("fs", "put", "kept", "/fs-refuse/")
	u.write("kept", "new")
	u.write("other", "other")

	u.fails(1, "/fs-refuse/kept already exists", "fs", "put", "other", "kept", "/fs-refuse")
	u.fails(1, "absent", "fs", "put", "other", "absent", "/fs-refuse")
	u.fails(1, "is a file, not a folder", "fs", "put", "other", "/fs-refuse/kept/below")
	u.fails(2, `".."`, "fs", "put", "other", "/fs-refuse/../up")
	u.fails(2, "--replicas", "fs", "put", "--replicas", "0", "other", "/fs-refuse/")
	u.fails(1, "kept already exists", "fs", "get", "/fs-refuse/kept", ".")
	u.fails(1, "matches nothing", "fs", "cat", "/fs-refuse/kept", "/fs-refuse/z*")
	u.fails(1, "-r", "fs", "rm", "/fs-refuse")
	u.fails(1, "no such file", "fs", "rm", "/fs-refuse/kept", "/fs-refuse/absent")

	u.equal(u.ok("fs", "cat", "/fs-refuse"), "old")
	u.equal(u.list("."), "kept other")
	u.equal(u.read("kept"), "new")
}
