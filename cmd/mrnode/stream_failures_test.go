package main

import (
	"archive/tar"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// streamFails runs a job over the file "in" that must fail, and publish nothing.
func (u *user) streamFails(args []string, says ...string) {
	u.Helper()
	u.exits(u.start(append([]string{"stream", "-i", "in", "-o", "out"}, args...)...), 1, says...)
	if _, err := os.Stat(filepath.Join(u.dir, "out")); err == nil {
		u.Fatalf("%q failed, yet made its output", args)
	}
}

func TestStreamNamesTheCause(t *testing.T) {
	everywhere(t, func(u *user) {
		u.needs("python3")
		u.write("in", "1\nx\n")
		u.write("m.py", "import sys\nfor line in sys.stdin:\n    print(int(line))\n")
		u.write("dos.py", "#!/usr/bin/env python3\r\nprint(1)\r\n")
		u.streamFails([]string{"--mapper", "python3 m.py", "--file", "m.py", "--split-size", "2"},
			`failed on "in", in the split of bytes 2 to 4`, "the end of its stderr:", "Traceback", "ValueError")
		u.streamFails([]string{"--mapper", "python3 m.py"}, "m.py was not shipped", "--file m.py")
		u.streamFails([]string{"--mapper", "./dos.py", "--file", "dos.py"}, "dos.py was saved with Windows line ends (CRLF)")
	})
}

func TestATracebackIsShownOnce(t *testing.T) {
	everywhere(t, func(u *user) {
		u.write("in", "1\n")
		u.write("bad.sh", "#!/bin/sh\necho \"boom in $0 and $(realpath \"$0\")\" >&2; exit 1\n")
		p := u.start("stream", "-i", "in", "--mapper", "bad.sh", "--file", "bad.sh")
		u.exits(p, 1, "failed 4 times", "boom in bad.sh and bad.sh\n")
		if said := p.stderr.String(); strings.Count(said, "boom") != 1 {
			u.Fatal(said)
		}
	})
}

func TestStreamFailures(t *testing.T) {
	u := newUser(t)
	u.write("in", "1\n2\n")
	u.write("big", strings.Repeat("line\n", 200_000))
	whole := tarGz(tar.Header{Name: "a", Size: 4})
	u.write("cut.gz", whole[:len(whole)-4])
	u.write("up.tgz", tarGz(tar.Header{Name: "../up", Size: 4}))
	u.write("through.tgz", tarGz(tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: u.dir}, tar.Header{Name: "link/escaped", Size: 4}))
	for says, args := range map[string][]string{
		"of its input unread":           {"--mapper", "head -1", "-i", "big"},
		"4 B of its input unread":       {"--mapper", "true"},
		"exited with code 1":            {"--mapper", "false | cat"},
		"--allow-exit 1":                {"--mapper", "grep x"},
		"signal: killed":                {"--mapper", "kill -9 $$"},
		"a program was not found":       {"--mapper", "no-such-program"},
		"partition 0 of 1: it exited":   {"--reducer", "cat; exit 3"},
		"combiner `cat; exit 3` failed": {"--reducer", "cat", "--combiner", "cat; exit 3"},
		"cut short":                     {"--mapper", "cat", "-i", "cut.gz"},
		"more than the limit of 1000":   {"--mapper", "cat; seq 1001 | sed 's/.*/reporter:counter:g,&,1/' >&2"},
		"outside its folder":            {"--mapper", "cat", "--archive", "up.tgz"},
		"escapes":                       {"--mapper", "cat", "--archive", "through.tgz"},
		"not a sound zip or tar":        {"--mapper", "cat", "--archive", "big"},
		"has no #! line":                {"--mapper", "./in", "--file", "in"},
		"cannot ship absent":            {"--mapper", "cat", "--file", "absent"},
	} {
		u.streamFails(args, says)
	}
	for says, args := range map[string][]string{
		"--mapper or --reducer":       {},
		"--combiner needs":            {"--mapper", "cat", "--combiner", "cat"},
		"raise --key-fields":          {"--mapper", "cat", "--sort-by", "-k2,2"},
		"only with --input-format":    {"--mapper", "cat", "--columns", "a"},
		"would both be shipped as":    {"--mapper", "cat", "--file", "in", "--file", "big#in"},
		"which is not a plain name":   {"--mapper", "cat", "--file", "in#../in"},
		"a variable that is set":      {"--mapper", "cat", "--cmdenv", "NOT_SET_HERE"},
		"--reducers must be between ": {"--mapper", "cat", "--reducers", "0"},
	} {
		u.fails(2, says, append([]string{"stream", "-i", "in"}, args...)...)
	}
}

// awaitDeaths waits for the processes whose IDs the commands have written to "pids".
func (u *user) awaitDeaths() {
	u.Helper()
	pids := strings.Fields(u.read("pids"))
	if len(pids) == 0 {
		u.Fatal("no command has run")
	}
	for _, text := range pids {
		pid, err := strconv.Atoi(text)
		u.check(err)
		u.eventually("the end of process "+text, func() bool {
			return syscall.Kill(pid, 0) != nil || strings.Contains(u.read("/proc/"+text+"/stat"), ") Z ")
		})
	}
}

func TestStreamLeavesNoProcess(t *testing.T) {
	t.Parallel()
	sleeper := `sleep 1000 >/dev/null & echo $! >> "$PIDS"; `
	if runtime.GOOS == "linux" {
		sleeper += `setsid sleep 1000 & echo $! >> "$PIDS"; `
	}
	start := func(u *user, mapper string, more ...string) *process {
		u.write("in", "a\n")
		return u.start(append([]string{"stream", "-i", "in", "--cmdenv", "PIDS=" + filepath.Join(u.dir, "pids"), "--mapper", sleeper + mapper}, more...)...)
	}
	t.Run("flood", func(t *testing.T) {
		everywhere(t, func(u *user) {
			u.equal(u.exits(start(u, "seq 200000 >&2; printf %0100000d 0 >&2; cat"), 0), "a\n")
			u.awaitDeaths()
		})
	})
	t.Run("prints late", func(t *testing.T) {
		u := newUser(t)
		u.equal(u.exits(start(u, "cat; (sleep 0.5; echo late) &"), 0), "a\nlate\n")
		u.awaitDeaths()
	})
	t.Run("may yet print", func(t *testing.T) {
		u := newUser(t)
		p := start(u, "cat; (sleep 1000; echo late) &")
		u.eventually("the first failure", func() bool { return strings.Contains(p.stderr.String(), "still held its stdout") })
	})
	t.Run("never reads", func(t *testing.T) {
		u := newUser(t)
		u.exits(start(u, "wait", "--task-timeout", "300ms"), 1, "no progress")
		u.awaitDeaths()
	})
	t.Run("client killed", func(t *testing.T) {
		u := newUser(t)
		p := start(u, "echo ready >&2; wait", "--slots", "1", "-o", "out")
		u.eventually("the mapper", func() bool { return strings.Contains(p.stderr.String(), "ready\n") })
		u.check(p.Process.Kill())
		u.awaitDeaths()
	})
}
