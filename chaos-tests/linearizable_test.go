package chaostests

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/wire"
	"github.com/mrmesh/mrnode/internal/devmesh/chaos"
)

// fileCall is a put, cat or rm. Each put has content of its own.
type fileCall struct{ verb, path, content string }

// fileResult is unknown after a failure that may or may not have taken effect.
type fileResult struct {
	done, unknown bool
	content       string
}

// fileModel's state is one file's content, which is empty while there is no file.
var fileModel = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, input, output any) (bool, any) {
		content, call, result := state.(string), input.(fileCall), output.(fileResult)
		if call.verb == "cat" {
			return result.content == content, content
		}
		possible := (content == "") == (call.verb == "put")
		if possible {
			content = call.content
		}
		return result.unknown || result.done == possible, content
	},
}

func (call fileCall) make(ctx context.Context, c *client.Client) fileResult {
	var err error
	var content strings.Builder
	refusal := wire.NotFound
	switch call.verb {
	case "put":
		_, err = c.PutReader(ctx, strings.NewReader(call.content), call.path, client.PutOptions{})
		refusal = wire.Exists
	case "rm":
		err = c.Remove(ctx, []string{call.path}, client.RemoveOptions{})
	default:
		err = c.Cat(ctx, &content, call.path)
	}
	return fileResult{done: err == nil, unknown: err != nil && wire.KindOf(err) != refusal, content: content.String()}
}

// fileHistory is what several clients have asked and been told.
type fileHistory struct {
	sync.Mutex
	start  time.Time
	byPath map[string][]porcupine.Operation
	// changes counts the puts and removals that are known to have worked.
	changes int
}

func (h *fileHistory) work(ctx, working context.Context, c *client.Client, id int) {
	random := rand.New(rand.NewPCG(*firstSeed, uint64(id)))
	for n := 0; working.Err() == nil; n++ {
		call := fileCall{verb: choose(random, "put", "rm", "cat", "cat"), path: choose(random, "/x", "/y")}
		if call.verb == "put" {
			call.content = fmt.Sprintln(id, n)
		}
		called := time.Since(h.start)
		result := call.make(ctx, c)
		h.add(porcupine.Operation{ClientId: id, Input: call, Output: result, Call: int64(called), Return: int64(time.Since(h.start))})
		time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
	}
}

func (h *fileHistory) add(op porcupine.Operation) {
	h.Lock()
	defer h.Unlock()
	call, result := op.Input.(fileCall), op.Output.(fileResult)
	switch {
	case result.unknown && call.verb == "cat":
		return
	case result.unknown:
		op.Return = math.MaxInt64
	case result.done && call.verb != "cat":
		h.changes++
	}
	h.byPath[call.path] = append(h.byPath[call.path], op)
}

func (h *fileHistory) changed() int {
	h.Lock()
	defer h.Unlock()
	return h.changes
}

func TestFileOperationsAreLinearizable(t *testing.T) {
	m := startMesh(t, setup{seed: *firstSeed})
	j := m.run(work{gates: []gate{oneTask(1)}})
	j.awaitHeld(1, nil)
	history := &fileHistory{start: time.Now(), byPath: map[string][]porcupine.Operation{}}
	working, stop := context.WithCancel(m.ctx)
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	for id := range 6 {
		c := m.dial(m.Peers()[id%3])
		clients.Go(func() { history.work(m.ctx, working, c, id) })
	}
	faults := slices.DeleteFunc(chaos.Schedule(*firstSeed, m.kinds()), func(f chaos.Fault) bool {
		return f.Name == "wipe" || !*long && (!f.Leader || !slices.Contains([]string{"restart", "freeze", "partition"}, f.Name))
	})
	awaitChanges := func() {
		before := history.changed()
		m.await("the clients to change files", func() bool { return history.changed() >= before+10 })
	}
	for _, f := range faults {
		awaitChanges()
		blow, err := f.Deal(m.ctx, m.Mesh, m.client)
		check(t, err)
		j.strikes = append(j.strikes, blow.At)
		check(t, blow.Mend(m.ctx, nil))
	}
	awaitChanges()
	stop()
	clients.Wait()
	for path, operations := range history.byPath {
		if verdict := porcupine.CheckOperationsTimeout(fileModel, operations, patience); verdict != porcupine.Ok {
			t.Errorf("the history of %s is %s: %+v", path, verdict, operations)
		}
		t.Logf("%d operations on %s, under %d faults", len(operations), path, len(faults))
	}
	j.succeeds()
}

func TestFileModelRejectsAStaleRead(t *testing.T) {
	history := []porcupine.Operation{
		{Call: 0, Return: 1, Input: fileCall{verb: "put", content: "a"}, Output: fileResult{done: true}},
		{Call: 2, Return: 3, Input: fileCall{verb: "rm"}, Output: fileResult{done: true}},
		{Call: 4, Return: 5, Input: fileCall{verb: "cat"}, Output: fileResult{done: true, content: "a"}},
	}
	if !porcupine.CheckOperations(fileModel, history[:2]) || porcupine.CheckOperations(fileModel, history) {
		t.Error("the model should accept the put and the removal, and not the read")
	}
}
