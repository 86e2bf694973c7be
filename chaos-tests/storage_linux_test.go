package chaostests

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/mrmesh/mrnode/client"
	"github.com/mrmesh/mrnode/internal/base/disk"
)

// smallDiskVariable tells a test that it is in a mount namespace of its own, and where to mount.
const smallDiskVariable = "MRNODE_TEST_SMALL_DISK"

// onSmallDisk runs scenario in a new process, whose temporary files lie on a
// file system of 64 MiB that no other process sees.
func onSmallDisk(t *testing.T, scenario func()) {
	if dir := os.Getenv(smallDiskVariable); dir != "" {
		if err := syscall.Mount("none", dir, "tmpfs", 0, "size=64m"); err != nil {
			t.Skipf("cannot mount: %v", err)
		}
		t.Setenv("TMPDIR", dir)
		t.Setenv("GOTMPDIR", dir)
		scenario()
		return
	}
	t.Parallel()
	self, err := os.Executable()
	check(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.v", "-test.run", "^"+t.Name()+"$", "-binaries", *binaries)
	cmd.Env = append(os.Environ(), smallDiskVariable+"="+t.TempDir())
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	switch output, err := cmd.CombinedOutput(); {
	case cmd.Process == nil:
		t.Skipf("cannot make a mount namespace: %v", err)
	case err != nil:
		t.Fatalf("%v\n%s", err, output)
	case bytes.Contains(output, []byte("--- SKIP")):
		t.Skipf("%s", output)
	}
}

func randomLines(size int) string {
	var text strings.Builder
	for random := rand.New(rand.NewPCG(1, 2)); text.Len() < size; {
		fmt.Fprintf(&text, "%016x%016x%016x\n", random.Uint64(), random.Uint64(), random.Uint64())
	}
	return text.String()
}

func TestNearlyFullDiskKeepsRoomForTheLog(t *testing.T) {
	onSmallDisk(t, func() {
		const refusal = "the disk is nearly full"
		m := startMesh(t, setup{nodes: 1, slots: 1, measured: true})
		text := randomLines(36 << 20)
		m.put("/big", text, client.PutOptions{})

		for i, size := 0, 16<<20; size >= 1<<10; i++ {
			_, err := m.client.PutReader(m.ctx, strings.NewReader(text[:size]), fmt.Sprint("/fill/", i), client.PutOptions{})
			if err != nil {
				if size /= 64; !strings.Contains(err.Error(), refusal) {
					t.Fatalf("a put gave %v", err)
				}
			}
		}
		var stat syscall.Statfs_t
		if check(t, syscall.Statfs(m.dir, &stat)); stat.Bavail*uint64(stat.Bsize) < 6<<20 {
			t.Errorf("only %d blocks of the disk are left", stat.Bavail)
		}

		check(t, m.client.Remove(m.ctx, []string{"/fill", "/big"}, client.RemoveOptions{Recursive: true, SkipTrash: true}))
		m.awaitNil("the room to come back", func() error { return disk.CheckRoomFor(m.dir, 40<<20) })
		m.put("/big", text, client.PutOptions{})

		// The job starts with room to spare, and runs out while it writes.
		output, err := m.command("run", "sort", "-i", "mesh:/big", "-o", "mesh:/sorted").CombinedOutput()
		if err == nil || !bytes.Contains(output, []byte(refusal)) {
			t.Fatalf("the sort gave %v\n%s", err, output)
		}
		m.verify()
	})
}
