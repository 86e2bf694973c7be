package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/client"
)

func TestMaxTempOnAThrowawayMesh(t *testing.T) {
	u := newUser(t)
	u.equal(u.exits(u.start("run", "maxtemp", "-i", weatherPath, "--nodes", "3"), 0, "throwaway mesh of 3 nodes and reads 1 file, 320 B"), weatherMaxima)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	everywhere(t, func(u *user) {
		clean := u.read(weatherPath)
		u.write("crlf", strings.ReplaceAll(clean, "\n", "\r\n"))
		u.write("bom", "\ufeff"+clean)
		u.write("blank", "\n"+strings.ReplaceAll(clean, "\n", "\n \n"))
		u.write("unended", strings.TrimSpace(clean))
		u.write("packed.gz", gzipped(clean[:96])+gzipped(clean[96:]))
		for _, name := range []string{"crlf", "bom", "blank", "unended", "packed.gz"} {
			u.equal(u.ok("run", "maxtemp", "-i", name, "--split-size", "50"), weatherMaxima)
		}
		var offsets strings.Builder
		for line := range 10 {
			fmt.Fprintf(&offsets, "%03d\t31\n", 33*line)
		}
		u.equal(u.ok("run", probePath, "-p", "do=offsets", "-i", "crlf", "--split-size", "32"), offsets.String())
	})
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func TestInputOrder(t *testing.T) {
	everywhere(t, func(u *user) {
		for _, name := range []string{"in/b", "in/a", "in/deep/er/c.txt", "in/deep/d.log", "in/_hidden", "z"} {
			u.write(name, name+"\n")
		}
		u.write("in/empty", "")
		grep := func(args ...string) string {
			return u.ok(append([]string{"run", "grep", "-p", "pattern=."}, args...)...)
		}
		u.equal(grep("-i", "z", "-i", "in", "-i", "./in/a"), "z\nin/a\nin/b\nin/deep/d.log\nin/deep/er/c.txt\n")
		u.equal(grep("-i", "in/**/*.{txt,log}", "-i", "in/_hidden"), "in/deep/d.log\nin/deep/er/c.txt\nin/_hidden\n")
		u.equal(grep("-i", "in", "--exclude", "deep"), "in/a\nin/b\n")
		u.equal(grep("-i", "in/empty"), "")
		u.equal(grep("-i", "in/deep/d.log", "--delimiter", `\x2f`), "in\ndeep\nd.log\n\n")
	})
}

// randomText returns seeded lines of words, some of them repeated.
func randomText(seed uint64, lines int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for range lines {
		for range random.IntN(6) {
			fmt.Fprintf(&text, "w%d ", random.IntN(1+random.IntN(5000)))
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func wordCounts(text string) string {
	counts := map[string]int{}
	for word := range strings.FieldsSeq(text) {
		counts[word]++
	}
	var lines strings.Builder
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&lines, "%s\t%d\n", word, counts[word])
	}
	return lines.String()
}

func TestBuiltinsAgreeWithPlainGo(t *testing.T) {
	everywhere(t, func(u *user) {
		text := randomText(1, 200_000)
		u.write("in", text)
		matching := slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool { return !strings.Contains(line, "w77 ") })
		for _, flags := range [][]string{nil, {"--reducers", "7", "--split-size", "100KB", "--memory", "64MiB"}} {
			run := func(args ...string) string { return u.ok(slices.Concat([]string{"run", "-i", "in"}, args, flags)...) }
			u.equal(sortedLines(run("wordcount")), wordCounts(text))
			u.equal(run("sort"), sortedLines(text))
			u.equal(run("grep", "-p", "pattern=w7{2} "), strings.Join(matching, ""))
		}
	})
}

func TestOutputFolder(t *testing.T) {
	everywhere(t, func(u *user) {
		u.write("in", "a b a\n")
		var job client.JobInfo
		u.json(&job, "run", "wordcount", "-i", "in", "-o", "deep/out/", "--reducers", "3", "--name", "counts")
		winners := slices.DeleteFunc(job.Attempts, func(a client.AttemptInfo) bool { return a.State != "succeeded" }) // a slow one gets a backup
		u.equal(fmt.Sprint(job.Name, " ", job.State, job.Counters["map_output_records"], job.Counters["reduce_input_groups"], len(winners)), "counts succeeded3 2 4")
		u.equal(u.list("deep/out"), "_SUCCESS part-00000 part-00001 part-00002")
		u.equal(sortedLines(u.read("deep/out/part*")), "a\t2\nb\t1\n")

		u.fails(1, "already exists", "run", "sort", "-i", "in", "-o", "deep/out")
		u.fails(1, "in", "run", "maxtemp", "-i", "in", "-o", "deep/out", "--overwrite")
		u.equal(sortedLines(u.read("deep/out/part*")), "a\t2\nb\t1\n")
		u.ok("run", "sort", "-i", "in", "-o", "deep/out", "--overwrite")
		u.equal(u.read("deep/out/part*"), "a b a\n")
		u.fails(1, "not a job's output", "run", "sort", "-i", "in", "-o", "deep", "--overwrite")
		for _, own := range []string{"part-00000.bak", "notes/part-list.docx"} {
			u.write("deep/out/"+own, "precious")
			u.fails(1, own, "run", "sort", "-i", "in", "-o", "deep/out", "--overwrite")
			u.check(os.Remove(filepath.Join(u.dir, "deep/out", own)))
		}

		if plan := u.ok("run", "sort", "-i", "in", "-o", "never", "--dry-run"); !strings.Contains(plan, "stage 1, reduce") {
			u.Fatalf("the plan is %q", plan)
		}
		u.equal(u.list(".")+", "+u.list("deep"), "deep in, out")
	})
}

func TestBadInput(t *testing.T) {
	everywhere(t, func(u *user) {
		u.write("in", u.read(weatherPath)+"not a reading\n")
		u.write("cut.gz", gzipped(randomText(2, 5000))[:2000])
		for _, c := range []struct {
			code int
			says []string
			args []string
		}{
			{1, []string{"absent"}, []string{"sort", "-i", "absent"}},
			{1, []string{"*.csv"}, []string{"sort", "-i", "*.csv"}},
			{1, []string{"in", "line 11", "320", "not a reading"}, []string{"maxtemp", "-i", "in"}},
			{1, []string{"cut.gz", "EOF"}, []string{"sort", "-i", "cut.gz"}},
			{1, []string{"nil map", "probe/main.go:", "line 1"}, []string{probePath, "-p", "do=panic", "-i", "in"}},
			{1, []string{"exit status 7", "last words"}, []string{probePath, "-p", "do=exit", "-i", "in"}},
			{1, []string{"no progress for 100ms"}, []string{probePath, "-p", "do=hang", "-i", "in", "--task-timeout", "100ms"}},
			{1, []string{"timed out after 300ms"}, []string{probePath, "-p", "do=hang", "-i", "in", "--timeout", "300ms"}},
			{2, []string{"pattern"}, []string{"grep", "-i", "in"}},
			{2, []string{"colour"}, []string{"sort", "-i", "in", "-p", "colour=red"}},
			{2, []string{"no job \"srot\"", "sort"}, []string{"srot", "-i", "in"}},
			{2, []string{"no input"}, []string{"sort"}},
			{2, []string{"its own -i"}, []string{"sort", "-i", "in", "cut.gz"}},
			{2, []string{"--reducers"}, []string{"sort", "-i", "in", "--reducers", "0"}},
			{2, []string{"512KiB"}, []string{"sort", "-i", "in", "--memory", "lots"}},
			{2, []string{"--detach"}, []string{"sort", "-i", "in", "--detach"}},
		} {
			u.equal(u.exits(u.start(append([]string{"run", "-o", "new/out"}, c.args...)...), c.code, c.says...), "")
			u.equal(u.list("."), "cut.gz in")
		}
		u.equal(u.ok("run", "maxtemp", "-i", weatherPath), weatherMaxima)
	})
}

func TestClosedPipeDoesNotHideAFailure(t *testing.T) {
	u := newUser(t)
	u.write("in", "not a reading\n")
	u.exits(u.startProgram("/bin/sh", "-c", `{ "$0" run maxtemp -i in -o out --json; echo "exit $?" >&2; } | true`, mrnodePath), 0, "exit 1")
}

func TestInputThatChangesFailsAnEmbeddedJob(t *testing.T) {
	u := newUser(t)
	u.write("a", "b\n")
	u.write("b", "b\n")
	u.fails(1, "changed while", "run", probePath, "-p", "do=append", "-i", "a", "-i", "b", "--slots", "1")
}

func TestJobSeesNoSecrets(t *testing.T) {
	everywhere(t, func(u *user) {
		u.write("in", "x\n")
		u.env = append(u.env, "PLANTED=secret-marker")
		seen := u.ok("run", probePath, "-p", "do=environment", "-i", "in")
		if !strings.Contains(seen, "PATH=") || strings.Contains(seen, "secret-marker") || strings.Contains(seen, "MRNODE") {
			u.Fatalf("the job saw %s", seen)
		}
	})
}

func TestJobProgramRunByHand(t *testing.T) {
	u := newUser(t)
	u.write("in", "a b a\n")
	for _, slots := range []string{"1", "2"} {
		u.equal(u.exits(u.startProgram(probePath, "-p", "do=print", "-i", "in", "--slots", slots), 0, "saw a b a", "lines: 1"), "a\t2\nb\t1\n")
	}
	alone := u.startProgram(probePath, "-p", "do=pid", "-i", "in", "--slots", "1")
	u.equal(u.exits(alone, 0), fmt.Sprintf("%d\t0\n", alone.Process.Pid))
	u.exits(u.startProgram(probePath, "--nodes", "3"), 2, "unknown flag")
}

func TestInterruptLeavesNothing(t *testing.T) {
	u := newUser(t)
	u.write("in", "x\n")
	for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
		run := u.start("run", probePath, "-p", "do=hang", "-i", "in", "-o", "out")
		u.eventually("the mapper", func() bool { return strings.Contains(run.stderr.String(), "hanging") })
		u.check(run.Process.Signal(signal))
		u.exits(run, map[os.Signal]int{os.Kill: -1, os.Interrupt: 130}[signal])
	}
	u.equal(u.list("."), "in")
}

func TestNewJobBuildsAndRuns(t *testing.T) {
	u, _ := newMeshUser(t)
	// With -trimpath, Go's build cache serves the new folder.
	u.env = append(u.env, "GOPROXY=off", "GOFLAGS=-trimpath")
	u.write("in", "a b a\n")
	u.ok("new", "myjob")
	u.equal(u.ok("run", "./myjob", "-i", "in"), "a\t2\nb\t1\n")
	u.fails(1, "myjob", "new", "myjob")
	u.write("myjob/broken.go", "package main\n\nvar n int = \"one\"\n")
	u.fails(1, "broken.go:3", "run", "./myjob", "-i", "in")
}

func TestProgramForAnotherPlatformIsRefused(t *testing.T) {
	u, _ := newMeshUser(t)
	// A program states its platform as text. To build for another would compile the standard library again.
	other := strings.Repeat("z", len(runtime.GOARCH))
	u.write("foreign", strings.ReplaceAll(u.read(probePath), "GOARCH="+runtime.GOARCH, "GOARCH="+other))
	u.fails(1, "was built for "+runtime.GOOS+"/"+other, "run", "./foreign", "-i", weatherPath)
	u.fails(1, "GOOS=", "run", "./foreign", "-i", weatherPath)
}
