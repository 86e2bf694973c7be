package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/client"
)

// failedJob runs a job that must fail, and returns its ID.
func (u *user) failedJob(args ...string) string {
	u.Helper()
	var job client.JobInfo
	u.decode(u.exits(u.start(append(args, "-o", "out", "--json")...), 1), &job)
	if !job.Replayable {
		u.Fatalf("job %s is not kept for replaying: %s", job.ID, job.Error)
	}
	return job.ID
}

// The mesh keeps only its last few failures, so these take one mesh of their own in turn.
func TestReplayRunsTheFailedTaskOnItsInput(t *testing.T) {
	u := newUser(t)
	u.use(u.ownMesh(2))
	u.write("in", strings.Repeat("fine\n", 50)+"poison\n"+strings.Repeat("good\n", 50))
	u.ok("fs", "put", "--block-size", "64KiB", "in", "/in")
	u.write("empty/.keep", "")

	inMap := u.failedJob("run", poisonPath, "-p", "in=map", "-i", "mesh:/in", "--split-size", "100")
	inReduce := u.failedJob("run", poisonPath, "-p", "in=reduce", "-i", "mesh:/in", "--split-size", "100", "--reducers", "2")
	builtin := u.failedJob("run", "maxtemp", "-i", "mesh:/in")
	u.ok("fs", "rm", "--skip-trash", "/in")

	u.exits(u.start("job", "replay", inMap), 1, "replaying map task", "poison in a map", "line 51 (byte 250)")
	u.exits(u.start("job", "replay", inReduce[:6], "--keep", "task"), 1, "replaying reduce task", "poison in a reduce")
	u.exits(u.start("job", "replay", builtin), 1, "mesh:/in")
	u.fails(1, "exists", "job", "replay", inMap, "--keep", "task")

	u.exits(u.startProgram(poisonPath, "--replay", "task"), 1, "poison in a reduce")
	u.exits(u.startProgram(poisonPath, "--replay", "empty"), 1, "is not a folder that")
	u.check(os.WriteFile(filepath.Join(u.dir, "antidote"), nil, 0o600))
	u.exits(u.startProgram(poisonPath, "--replay", "task"), 0, "The task succeeded")
	if output := u.read("task/output"); !strings.Contains(output, "poison\t1\n") {
		t.Fatalf("the replayed task wrote %q", output)
	}
	u.exits(u.start("job", "replay", builtin, "sort"), 1, "other stages")

	var fine client.JobInfo
	u.json(&fine, "run", "wordcount", "-i", "in", "-o", "counts")
	u.fails(1, "it is succeeded", "job", "replay", fine.ID)
}
