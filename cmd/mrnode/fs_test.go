package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/client"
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

	u.ok("fs", "rm", "-rf", "/fs-trip/std*", "/fs-trip/absent", "/fs-trip/z*", "/fs-trip/in/sub")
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
	u.fails(2, "is a URL", "fs", "put", "other", "s3://bucket/other")
	u.fails(2, "a local path is wanted", "fs", "get", "/fs-refuse/kept", "mesh:/fs-refuse/copy")
	u.fails(2, "a local path is wanted", "fs", "get", "/fs-refuse/kept", "s3a://bucket/copy")
	u.fails(2, "--replicas", "fs", "put", "--replicas", "0", "other", "/fs-refuse/")
	u.fails(1, "kept already exists", "fs", "get", "/fs-refuse/kept", ".")
	u.fails(1, "matches nothing", "fs", "cat", "/fs-refuse/kept", "/fs-refuse/z*")
	u.fails(1, "-r", "fs", "rm", "/fs-refuse")
	u.fails(1, "no such file", "fs", "rm", "/fs-refuse/kept", "/fs-refuse/absent")

	u.equal(u.ok("fs", "cat", "/fs-refuse"), "old")
	u.equal(u.list("."), "kept other")
	u.equal(u.read("kept"), "new")
}

func TestFSMovesAndMeasures(t *testing.T) {
	u, _ := newMeshUser(t)
	u.write("in/a", "aaa")
	u.write("in/s/b", "bb")
	u.write("in/t/a", "other")
	u.ok("fs", "put", "--replicas", "2", "in", "/fs-mv/in")
	u.ok("fs", "mkdir", "/fs-mv/made/deep", "/fs-mv/in")
	u.fails(1, "is a file", "fs", "mkdir", "/fs-mv/in/a/x")
	u.fails(2, "lies in the other", "fs", "mv", "/fs-mv/in", "/fs-mv/in/s")
	u.fails(2, "would both become", "fs", "mv", "--force", "/fs-mv/in/**/a", "/fs-mv/made")
	u.fails(1, "--force", "fs", "mv", "/fs-mv/in/a", "/fs-mv/in/t")

	u.ok("fs", "mv", "/fs-mv/in/s", "/fs-mv/made")
	u.ok("fs", "mv", "/fs-mv/in/t/*", "/fs-mv/new")
	u.ok("fs", "mv", "--force", "/fs-mv/in/a", "/fs-mv/new/a")
	u.equal(u.ok("fs", "cat", "/fs-mv/made/s/b", "/fs-mv/new/a"), "bbaaa")
	var usage []client.Usage
	u.json(&usage, "fs", "du", "/fs-mv/*")
	u.equal(fmt.Sprint(usage), "[{/fs-mv/in true 0 2 0 0} {/fs-mv/made true 1 3 2 4} {/fs-mv/new true 1 1 3 6}]")
}

func TestFSTrashUndoesRemovalsAndReplacements(t *testing.T) {
	u, _ := newMeshUser(t)
	u.write("in/a", "first\n")
	u.write("in/b", "same\n")
	u.ok("fs", "put", "in", "/fs-trash/in")
	u.ok("run", "sort", "-i", "mesh:/fs-trash/in", "-o", "mesh:/fs-trash/out")
	u.write("in/a", "later\n")
	u.fails(1, "/fs-trash/in/a already exists", "fs", "put", "in", "/fs-trash/in")
	u.exits(u.start("fs", "put", "--force", "in", "/fs-trash/in"), 0, "stored 1 file", "skipped 1")
	u.ok("run", "sort", "-i", "mesh:/fs-trash/in", "-o", "mesh:/fs-trash/out", "--overwrite")
	u.ok("fs", "rm", "-r", "/fs-trash/in")

	var trash client.Trash
	u.json(&trash, "fs", "trash", "ls", "/fs-trash")
	var paths []string
	for _, item := range trash.Items {
		paths = append(paths, item.Path)
	}
	u.equal(fmt.Sprint(paths), "[/fs-trash/in/a /fs-trash/out /fs-trash/in]")
	u.ok("fs", "trash", "restore", "--id", fmt.Sprint(trash.Items[0].ID), "--to", "/fs-trash/older", "/fs-trash/in/a")
	u.ok("fs", "trash", "restore", "/fs-trash/in/a")
	u.exits(u.start("fs", "trash", "restore", "/fs-trash/in"), 0, "restored 1 file")
	u.fails(1, "--force", "fs", "trash", "restore", "/fs-trash/out")
	u.ok("fs", "trash", "restore", "--force", "/fs-trash/out")
	u.equal(u.ok("fs", "cat", "/fs-trash/older", "/fs-trash/in", "/fs-trash/out"), "first\nlater\nsame\nfirst\nsame\n")

	u.ok("fs", "rm", "--skip-trash", "/fs-trash/older")
	u.fails(1, "not in the trash", "fs", "trash", "restore", "/fs-trash/older")
}

func TestFSNamesStayInTheirFolders(t *testing.T) {
	u, _ := newMeshUser(t)
	link := func(target, name string) { u.check(os.Symlink(target, filepath.Join(u.dir, name))) }
	u.write("private/secret", "secret")
	u.write("in/sub/secret", "public")
	link("sub/secret", "in/inner")
	u.ok("fs", "put", "in", "/fs-links/in")
	link("../private", "in/outer")
	u.fails(1, "in/outer is a link", "fs", "put", "in", "/fs-links/refused")
	u.ok("fs", "put", "--follow-links", "in", "/fs-links/followed")
	u.equal(u.ok("fs", "cat", "/fs-links/in/inner", "/fs-links/followed/outer"), "publicsecret")
	u.write("odd/a\x1b[2Jb", "")
	u.fails(2, "control characters", "fs", "put", "odd", "/fs-links/refused")
	u.fails(1, "no such file", "fs", "ls", "/fs-links/refused")

	u.write("out/in/mine", "mine")
	link("../../private/secret", "out/in/inner")
	link("../../private", "out/in/sub")
	u.fails(1, "out/in/sub is a file or a link", "fs", "get", "--force", "/fs-links/in", "out")
	u.check(os.Remove(filepath.Join(u.dir, "out/in/sub")))
	u.ok("fs", "get", "--force", "/fs-links/in", "out")
	u.equal(u.list("out")+"; "+u.list("out/in"), "in; inner mine sub")
	u.equal(u.read("private/secret")+u.read("out/in/inner")+u.read("out/in/sub/secret"), "secretpublicpublic")
}
