package devmesh

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func start(t *testing.T, nodes int) *Mesh {
	mesh, err := Start(t.Context(), Config{Executable: must(os.Executable()), Nodes: nodes})
	check(t, err)
	t.Cleanup(func() { check(t, mesh.Close()) })
	return mesh
}

func TestNodesDoNotInheritTheSettingsOfAnotherMesh(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("MRNODE_JOIN", "the stand-in fails if it sees this")
	start(t, 1)
}

func TestNodesCanBeKilledFrozenMovedAndWiped(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	ctx, mesh := t.Context(), start(t, 3)
	a, b, c := mesh.Node("a"), mesh.Node("b"), mesh.Node("c")
	addrA, addrC, pidC := a.Addr(), c.Addr(), c.Pid()

	check(t, a.Wipe())
	b.Freeze()
	if a.Running() || exists(a.DataDir) || !b.Running() || !b.Frozen() || c.Frozen() || mesh.Peers()[0] != addrC || must(mesh.Status(ctx)).Leader != "c" {
		t.Error("only c should answer")
	}
	b.Thaw()
	if answered := must(mesh.Status(ctx)).Leader; answered != "b" {
		t.Errorf("%s answered after b had thawed", answered)
	}
	check(t, a.Restart(ctx), c.Move(ctx))
	d := must(mesh.Add(ctx))
	check(t, mesh.Settle(ctx))
	if a.Addr() != addrA || c.Pid() == pidC || d.Name != "d" || len(mesh.Peers()) != 4 {
		t.Errorf("peers are %v; a was at %s and c at %s", mesh.Peers(), addrA, addrC)
	}

	d.Freeze()
	pids := []int{pidC, a.Pid(), b.Pid(), c.Pid(), d.Pid()}
	check(t, mesh.Close())
	for _, pid := range pids {
		if syscall.Kill(pid, 0) == nil {
			t.Errorf("process %d is left", pid)
		}
	}
	if err := a.Restart(ctx); !errors.Is(err, errClosed) {
		t.Errorf("a restart after Close gave %v", err)
	}
	if left := must(os.ReadDir(os.TempDir())); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestANodeThatFailsGivesItsOwnMessage(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	_, err := Start(t.Context(), Config{Executable: must(os.Executable()), Nodes: 3, Env: func(name string) []string {
		return map[string][]string{"c": {"COMPLAINT=the disk is full"}}[name]
	}})
	if fmt.Sprint(err) != "node c did not start: the disk is full" {
		t.Errorf("got %v", err)
	}
	if left := must(os.ReadDir(os.TempDir())); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestNothingOutlivesAKilledOwner(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	farewell := filepath.Join(os.TempDir(), "farewell")
	t.Setenv("FAREWELL", farewell)
	owner := exec.CommandContext(t.Context(), must(os.Executable()), "own")
	must(owner.StdinPipe())
	stdout := must(owner.StdoutPipe())
	check(t, owner.Start())
	var dataDir string
	must(fmt.Fscan(stdout, &dataDir))

	start(t, 1)
	if !exists(dataDir) {
		t.Fatal("a living mesh's folder was swept")
	}
	check(t, owner.Process.Kill())
	_ = owner.Wait() // it reports the kill
	for deadline := time.Now().Add(patience); !exists(farewell); time.Sleep(firstPoll) {
		if time.Now().After(deadline) {
			t.Fatal("the node's stdin is still open")
		}
	}
	start(t, 1)
	if exists(filepath.Dir(dataDir)) {
		t.Error("the dead mesh's folder was not swept")
	}
}
