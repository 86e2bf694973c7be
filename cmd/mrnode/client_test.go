package main

import (
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/transfer"
)

func TestGoClientRunsJobs(t *testing.T) {
	u, nodes := newMeshUser(t)
	ctx := t.Context()
	token, err := transfer.ParseToken(nodes.Token())
	u.check(err)
	mesh, err := client.Dial(ctx, client.Config{Peers: nodes.Peers(), Token: token})
	u.check(err)
	defer mesh.Close()
	_, err = mesh.PutReader(ctx, strings.NewReader("a b a\n"), "/api/notes", client.PutOptions{})
	u.check(err)

	finish := func(job client.Job, cancel bool) client.JobInfo {
		job.Inputs = []string{"mesh:/api/notes"}
		id, err := mesh.Submit(ctx, job)
		if u.check(err); cancel {
			u.check(mesh.Cancel(ctx, id))
		}
		info, err := mesh.Wait(ctx, id, nil)
		u.check(err)
		return info
	}
	var printed strings.Builder
	finish(client.Job{Program: "wordcount", Output: "/api/counts"}, false)
	u.check(mesh.Cat(ctx, &printed, "/api/counts"))
	u.check(mesh.PrintResult(ctx, finish(client.Job{Program: "sort"}, false).ID, &printed))
	u.equal(printed.String(), "a\t2\nb\t1\na b a\n")

	hung := finish(client.Job{Program: probePath, Params: map[string]string{"do": "hang"}}, true)
	u.equal(string(hung.State), string(client.Cancelled))
	if _, err := mesh.Submit(ctx, client.Job{Program: "sort"}); err == nil {
		t.Error("a job without input was accepted")
	}
}
