package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mrmesh/mrnode/internal/devmesh"
	"github.com/mrmesh/mrnode/internal/s3/s3store"
	"github.com/mrmesh/mrnode/internal/s3/s3test"
	"github.com/mrmesh/mrnode/internal/tracker"
)

// s3User has a Space, whose one hook makes its tests take turns.
type s3User struct {
	*user
	*s3test.Space
}

func newS3User(t *testing.T) s3User {
	space, u := s3test.New(t), newUser(t)
	u.env = append(u.env, space.Env()...)
	return s3User{u, space}
}

func (u s3User) run(tests ...func(s3User)) {
	for _, test := range tests {
		test(u)
		u.Intercept(nil)
		if open := u.OpenUploads(); open > 0 {
			u.Fatalf("%d uploads are left open", open)
		}
	}
}

func (u s3User) holds(folder, names string) {
	u.Helper()
	u.equal(strings.Join(u.Names(folder), " "), names)
}

var s3JobTests = []func(s3User){readsObjects, writesAndReplaces, failsOnAChange, clearsUpAfterCtrlC}

func TestS3Embedded(t *testing.T) {
	u := newS3User(t)
	u.run(append(s3JobTests, refusesBadS3Paths, listsManyObjects, clearsUpOnAThrowawayMesh)...)
}

func TestS3OnAMesh(t *testing.T) {
	u, dir := newS3User(t), t.TempDir()
	mesh, err := devmesh.Start(t.Context(), devmesh.Config{
		Executable: mrnodePath, Nodes: 2, Dir: dir, Args: []string{"--slots", "2"}, Env: func(string) []string { return u.Env() },
	})
	u.check(err)
	defer mesh.Close()
	u.use(mesh)
	u.run(append(s3JobTests, mixesPlacesAndDetaches, marksAnUnfinishedCopy, copiesFiles)...)

	u.check(filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path) // folders, and files that have just gone, have none
		for _, secret := range []string{s3test.AccessKey, s3test.SecretKey, u.Endpoint} {
			if bytes.Contains(content, []byte(secret)) {
				t.Errorf("%s holds %s", path, secret)
			}
		}
		return nil
	}))
}

func numberedLines(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%d %s\n", i*7919%count, strings.Repeat("x", i%97*i%7001))
	}
	return text.String()
}

func readsObjects(u s3User) {
	lines := numberedLines(2000)
	for name, text := range map[string]string{
		"b/long": lines, "a.gz": gzipped("packed\nlines\n"), "c": "\xff\xfew\x00i\x00d\x00e\x00\n\x00", "d": "", "_hidden": "no\n", "e.bak": "no\n",
	} {
		u.Put("in/"+name, text)
	}
	u.write("local", "near\n")
	for _, size := range []string{"4MiB", "200KiB"} {
		u.equal(u.ok("run", "grep", "-p", "pattern=.", "-i", u.URL("in"), "-i", "local", "-i", u.URL("in/*.gz"), "--exclude", "*.bak", "--split-size", size),
			"packed\nlines\n"+lines+"wide\nnear\n")
	}
	u.equal(u.ok("run", "grep", "-p", "pattern=.", "-i", u.URL("in/c"), "--split-size", "3"), "wide\n")
	u.ok("run", "sort", "-i", u.URL("in/b"), "-o", u.URL("sorted"), "--reducers", "3")
	u.equal(u.Read("sorted"), sortedLines(lines))

	u.Put("table/1", "one")
	u.Put("table/2", "")
	u.write("table", "two")
	label, _ := filepath.Abs("testdata/label")
	u.equal(u.ok("run", label, "-i", "local", "-i", "table="+u.URL("table"), "-i", "table=table"), "onetwo\tnear\n")
	if seen := u.ok("run", probePath, "-p", "do=environment", "-i", u.URL("in/a.gz")); strings.Contains(seen, "AWS_") || !strings.Contains(seen, "PATH=") {
		u.Fatalf("a worker's environment is %s", seen)
	}
}

func writesAndReplaces(u s3User) {
	job := []string{"run", "maxtemp", "-i", weatherPath, "-o", u.URL("out/")}
	u.ok(append(job, "--dry-run")...)
	u.holds("out", "")
	var report struct{ State, Output string }
	u.json(&report, append(job, "--reducers", "6")...) // more parts than years
	u.equal(report.State+" "+report.Output, "succeeded "+u.URL("out"))
	u.holds("out", "_SUCCESS part-00000 part-00001 part-00002 part-00003 part-00004 part-00005")
	u.fails(1, "--overwrite", job...)

	u.fails(1, "last words", "run", probePath, "-p", "do=exit", "-i", weatherPath, "-o", u.URL("out"), "--overwrite")
	u.equal(sortedLines(u.Read("out")), weatherMaxima)
	u.ok("run", "sort", "-i", u.URL("out"), "-o", u.URL("out"), "--overwrite", "--reducers", "1")
	u.holds("out", "_SUCCESS part-00000")
	u.equal(u.Read("out"), weatherMaxima)

	u.Put("out/notes.txt", "mine")
	u.fails(1, "holds notes.txt", append(job, "--overwrite")...)
	u.Put("data/part-00000", "mine")
	u.fails(1, "is not a job's output", "run", "sort", "-i", weatherPath, "-o", u.URL("data"), "--overwrite")
}

// failsOnAChange replaces an object between two of its splits, by one of the same size.
func failsOnAChange(u s3User) {
	u.Put("changing", strings.Repeat("before\n", 100))
	var change sync.Once
	u.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if wanted := r.Header.Get("Range"); wanted != "" && !strings.HasPrefix(wanted, "bytes=0-") {
			change.Do(func() { u.Put("changing", strings.Repeat("after!\n", 100)) })
		}
		server.ServeHTTP(w, r)
	})
	u.fails(1, u.URL("changing")+" changed", "run", "grep", "-p", "pattern=.", "-i", u.URL("changing"), "--split-size", "100", "-o", u.URL("never"))
	u.holds("never", "")
}

func clearsUpAfterCtrlC(u s3User) { interruptUpload(u) }

func clearsUpOnAThrowawayMesh(u s3User) { interruptUpload(u, "--nodes", "1") }

// interruptUpload stops a job that has one part staged and another on its way.
func interruptUpload(u s3User, flags ...string) {
	u.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/stopped/part-00001") {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
			return
		}
		server.ServeHTTP(w, r)
	})
	job := []string{"run", "maxtemp", "-i", weatherPath, "-o", u.URL("stopped"), "--reducers", "2"}
	running := u.start(append(job, flags...)...)
	u.eventually("both uploads", func() bool { return u.OpenUploads() >= 2 })
	u.fails(1, "is writing "+u.URL("stopped"), append(job, "--overwrite")...)
	u.check(running.Process.Signal(os.Interrupt))
	u.exits(running, 130)
	u.holds("stopped", "")
}

func refusesBadS3Paths(u s3User) {
	for says, args := range map[string][]string{
		"does not exist":            {"-i", u.URL("nothing")},
		"the bucket does not exist": {"-i", "s3://no-such-bucket/in"},
		"rather than a folder":      {"-i", weatherPath, "-o", u.URL("changing")},
	} {
		u.fails(1, says, append([]string{"run", "sort"}, args...)...)
	}
	for says, args := range map[string][]string{
		"a bucket's name": {"-i", "s3://*/in"},
		"needs a prefix":  {"-i", weatherPath, "-o", "s3://test/"},
		`has "//"`:        {"-i", weatherPath, "-o", u.URL("a/../b")},
		"other URLs":      {"-i", "gs://bucket/in"},
		"mesh that stays": {"-i", weatherPath, "-o", u.URL("x"), "--detach", "--nodes", "1"},
	} {
		u.fails(2, says, append([]string{"run", "sort"}, args...)...)
	}
	u.exits(u.startProgram(probePath, "-p", "do=pid", "-i", u.URL("in")), 2, "mrnode run")
}

func listsManyObjects(u s3User) {
	var want strings.Builder
	for i := range 1100 {
		fmt.Fprintln(&want, i)
	}
	u.check(s3store.Each(u.Context(), 1100, func(_ context.Context, i int) error {
		u.Put(fmt.Sprintf("many/%d/%04d", i/400, i), fmt.Sprintln(i))
		return nil
	}))
	u.equal(u.ok("run", "grep", "-p", "pattern=.", "-i", u.URL("many")), want.String())
}

func mixesPlacesAndDetaches(u s3User) {
	u.write("a", "local\n")
	u.write("b", "mesh\n")
	u.Put("c", "s3\n")
	u.ok("fs", "put", "b", "/b")
	job := []string{"run", "grep", "-p", "pattern=.", "-i", u.URL("c"), "-i", "mesh:/b", "-i", "a", "-o"}
	id := strings.TrimSpace(u.ok(append(job, u.URL("mixed"), "--detach")...))
	u.ok("job", "wait", id)
	var report tracker.JobInfo
	u.json(&report, "job", "show", id)
	if slices.ContainsFunc(report.Attempts, func(a tracker.AttemptInfo) bool { return a.Task == 0 && a.Local }) {
		u.Fatalf("a map of an object counts as local: %+v", report.Attempts)
	}
	u.ok(append(job, "mesh:/mixed")...)
	u.ok(append(job, "mixed")...)
	for _, got := range []string{u.Read("mixed"), u.ok("fs", "cat", "/mixed"), u.read("mixed/part-*")} {
		u.equal(got, "s3\nmesh\nlocal\n")
	}
}

func marksAnUnfinishedCopy(u s3User) {
	u.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, "/part-00001") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		server.ServeHTTP(w, r)
	})
	u.ok("fs", "put", u.URL("sorted"), "/whole")
	u.exits(u.start("fs", "get", "/whole", u.URL("cut")), 1, "cut/part-00001")
	u.Intercept(nil)
	u.Put("cut/part-00000", "in case that it had not arrived\n")
	u.fails(2, "unfinished output", "run", "sort", "-i", u.URL("cut"))
	u.fails(2, "unfinished output", "fs", "put", u.URL("cut"), "/cut")
	u.ok("fs", "get", "--force", "/whole", u.URL("cut"))
	u.holds("cut", "_SUCCESS part-00000 part-00001 part-00002")
	u.equal(u.Read("cut"), u.Read("sorted"))
}

func copiesFiles(u s3User) {
	u.ok("fs", "put", u.URL("sorted"), "/copied")
	u.equal(u.ok("fs", "cat", "/copied"), u.Read("sorted"))
	u.ok("fs", "get", "/copied", u.URL("back"))
	u.holds("back", "_SUCCESS part-00000 part-00001 part-00002")
	u.equal(u.Read("back"), u.Read("sorted"))
	u.exits(u.start("fs", "get", "/copied", u.URL("back")), 1, "--force")
	u.ok("fs", "get", "--force", "/copied", u.URL("back"))
	u.ok("fs", "rm", "/copied/part-00002")
	u.exits(u.start("fs", "get", "--force", "/copied", u.URL("back")), 1, u.URL("back/part-00002"))
	u.holds("back", "_SUCCESS part-00000 part-00001 part-00002")

	u.ok("fs", "put", u.URL("c"), u.URL("table/[1]"), "/several/")
	u.ok("fs", "get", "/several/c", u.URL("single/"))
	u.ok("fs", "get", "/several/1", u.URL("single/renamed"))
	u.holds("single", "c renamed")
	u.equal(u.Read("single"), "s3\none")
	u.exits(u.start("fs", "put", u.URL("nothing"), "/nothing"), 1, "does not exist")
}

func TestJobProgramsLinkNoS3Client(t *testing.T) {
	t.Parallel()
	packages, err := exec.Command("go", "list", "-deps", "../../mr").Output()
	if err != nil || !bytes.Contains(packages, []byte("internal/embedded")) || bytes.Contains(packages, []byte("minio-go")) {
		t.Fatalf("%v: package mr imports\n%s", err, packages)
	}
}
