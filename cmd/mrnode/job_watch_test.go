package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/google/pprof/profile"
)

var watchedJob = builtOnDemand("watched")

// watched returns the arguments that run that job on the lines of script, in which GATE is a file to wait for.
func (u *user) watched(script string, flags ...string) []string {
	u.Helper()
	u.write("script", strings.ReplaceAll(script, "GATE", filepath.Join(u.dir, "gate")))
	return append([]string{"run", watchedJob(u), "-i", "script"}, flags...)
}

func (u *user) matches(text, pattern string) {
	u.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		u.Fatalf("want %s in:\n%s", pattern, text)
	}
}

const (
	announced = `watched runs embedded .*\n`
	summed    = `watched succeeded in .*\n(  \w.*\n|    ".*\n)+`
)

func TestLiveProgressLeavesOnlyWhatWasPrinted(t *testing.T) {
	u := newUser(t)
	// The task waits when it has read about half of its input.
	padding := strings.Repeat("pad "+strings.Repeat("x", 1000)+"\n", 2000)
	run := u.startInTerminal(80, nil, u.watched(padding+"await GATE1\nsay 日本語 \x1b[2J\nawait GATE2\n"+padding, "--split-size", "1GB", "--reducers", "1")...)
	run.shows(`^` + announced + `\nmap     ━+─+  [4-7]\d%  0/1 tasks.*\nreduce  ─{19}   0%\n.* so far, 1 task running$`)
	u.check(pty.Setsize(run.pty, &pty.Winsize{Cols: 30, Rows: 24}))
	u.write("gate1", "")
	const said = `日本語 \\x1b\[2J\n`
	run.shows(`^` + announced + said + `\nmap .{0,25}\nreduce  ─{7}   0%\n.*running$`)
	u.write("gate2", "")
	run.leaves(0, announced+said+`await\t2\npad\t4000\nsay\t1\n`+summed)
	u.matches(run.printed.String(), `\x1b\[36m━`)
}

func TestCtrlCTakesTheBarsAway(t *testing.T) {
	u := newUser(t)
	run := u.startInTerminal(40, []string{"NO_COLOR=1", "LC_ALL=C"}, u.watched("await GATE\n")...)
	run.shows(`reduce  -{9}   0%`)
	_, err := run.pty.WriteString("\x03")
	u.check(err)
	run.leaves(130, announced+`mrnode: interrupted\n`)
	if printed := run.printed.String(); regexp.MustCompile(`\x1b\[\d+m|─`).MatchString(printed) {
		t.Errorf("colour or Unicode in %q", printed)
	}
}

func TestADumbTerminalGetsPlainLines(t *testing.T) {
	u := newUser(t)
	run := u.startInTerminal(80, []string{"TERM=dumb"}, u.watched("await GATE\n", "-o", "out")...)
	run.shows(`\nmap: \d+%, 0/1 tasks`)
	u.write("gate", "")
	run.leaves(0, announced+`((map|reduce): .*\n)+`+summed)
	if printed := run.printed.String(); strings.Contains(printed, "\x1b") {
		t.Errorf("an escape code in %q", printed)
	}
}

func TestSummaryAndProfile(t *testing.T) {
	everywhere(t, func(u *user) {
		script := "spin\n" + strings.Repeat("hot\x07 "+strings.Repeat("x", 100)+"\n", 9000) + "warm\nwarm\nspin\n"
		run := u.start(u.watched(script, "-o", "out", "--reducers", "3", "--split-size", "512KiB", "--profile", "cpu.pprof")...)
		u.exits(run, 0)
		u.matches(run.stderr.String(), `succeeded in .*: 9,004 records read.*
  map     2 tasks  \S+s +9\d\d KiB +\d+% local
  reduce  3 tasks  \S+s +9\d\d KiB
  shuffled .*, spilled 0 B
(.*\n)+  skew: reduce 1.\d read 9\d\d KiB .*
  heaviest keys in reduce:
    "hot\\a"  9,000 records
(.*\n)+saved the CPU profile of \d+ attempts`)
		merged, err := profile.ParseData([]byte(u.read("cpu.pprof")))
		u.check(err)
		if !slices.ContainsFunc(merged.Function, func(f *profile.Function) bool { return f.Name == "main.spin" }) {
			u.Fatalf("the job's own code is not in the profile:\n%v", merged)
		}
		u.fails(2, "--profile", u.watched("", "--profile", "no/such/folder")...)
	})
}

func TestAFailedJobSaysWhereAndWhy(t *testing.T) {
	u, _ := newMeshUser(t)
	run := u.start(u.watched("fine\nsay last words\npanic \x1b[31mboom\n", "--name", "bad\x1b[0m")...)
	u.exits(run, 1)
	id := regexp.MustCompile(`submitted job (\w+)`).FindStringSubmatch(run.stderr.String())[1]
	report := `map at main.go:16 failed on ".*script", line 3 \(byte 20\): panic: \\x1b\[31mboom
.*\n\t\t.*watched/main.go:28
(.*\n)*the task printed:
	last words
`
	u.matches(run.stderr.String(), report+`.* mrnode job logs --failed `+id+`\n.* mrnode job replay `+id+`\n$`)
	u.matches(u.ok("job", "show", id), `\(bad\\x1b\[0m\): failed\n(?s:.*)`+report)
	u.matches(u.ok("job", "list"), id+` +bad\\x1b\[0m +failed +0/1 `)
	u.matches(u.ok("job", "logs", "--failed", id), `^(== attempt \d+, map 0.0, on \w+: failed\nlast words\n){2,}$`)
	u.exits(u.start("job", "logs", "--attempt", "0", id), 0, "no such logs")
}

func TestFollowingLogs(t *testing.T) {
	u, _ := newMeshUser(t)
	id := strings.TrimSpace(u.ok(u.watched("say one\nawait GATE1\nsay two\nawait GATE2\nsay three\n", "-o", "mesh:/followed", "--detach")...))
	follow := u.start("job", "logs", "-f", id)
	for i, line := range []string{"one", "two"} {
		u.eventually(line, func() bool { return strings.Contains(follow.stdout.String(), line+"\n") })
		u.write(fmt.Sprint("gate", i+1), "")
	}
	// A second attempt may have been started beside the slow first one.
	u.matches(u.exits(follow, 0), `^== attempt \d+, map 0.0, on \w+: running\none\n(?s:.*)two\n(?s:.*)three\n`)
}
