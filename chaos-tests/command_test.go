package chaostests

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// runChaos runs the release binary's "mrnode chaos" in a new folder.
func runChaos(t *testing.T, input string, args ...string) (dir, stdout string, code int) {
	t.Parallel()
	dir = t.TempDir()
	replaceFile(t, filepath.Join(dir, "in.txt"), input)
	ctx, cancel := context.WithTimeout(t.Context(), lifetime)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program("release"), append([]string{"chaos", "-i", "in.txt", "--seed", "1"}, args...)...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	output, err := cmd.Output()
	t.Logf("%v\n%s%s", err, &stderr, output)
	return dir, string(output), cmd.ProcessState.ExitCode()
}

func TestChaosCommandStrikesEvenATinyJob(t *testing.T) {
	dir, stdout, code := runChaos(t, "b a\nc a\n", "wordcount", "--json", "-o", "out")
	var report struct {
		Equal  bool
		Faults []struct {
			Kind   string
			Leader bool
		}
	}
	check(t, json.Unmarshal([]byte(stdout), &report))
	kinds := map[any]bool{}
	for _, fault := range report.Faults {
		kinds[fault] = true
	}
	output, err := os.ReadFile(filepath.Join(dir, "out", "part-00000"))
	if code != 0 || !report.Equal || len(kinds) != 6 || string(output) != "a\t2\nb\t1\nc\t1\n" {
		t.Errorf("exit code %d after %d kinds of fault, with output %q, %v", code, len(kinds), output, err)
	}
}

func TestChaosCommandReportsARandomJob(t *testing.T) {
	_, stdout, code := runChaos(t, "0 1 a\n1 2 b\n", program("job"), "-p", "kind=dice", "-p", "control="+t.TempDir())
	if code != 1 || !strings.Contains(stdout, "different") || !strings.Contains(stdout, "instead of") {
		t.Errorf("exit code %d", code)
	}
}
