package chaostests

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/mrmesh/mrnode/internal/base/fault"
)

// Each scenario runs again in a process of its own, without the safeguard that
// it is about, and must fail in the way that the safeguard prevents.
func TestScenariosFailWithoutTheirGuards(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	check(t, err)
	for _, c := range []struct{ guard, scenario, symptom string }{
		{"epoch", "TestRandomKeysLoseAndRepeatNothing/stage-1", "wrong result|withheld"},
		{"balance", "TestUnbalancedOutputIsWithheld", "the job is succeeded"},
		{"late-report", "TestLateReportsAreRefused", "late report .* was heard"},
		{"shuffle-checksum", "TestDamagedShuffleFilesAreMadeAgain/flipped", "(wrong|no) result"},
		{"block-checksum", "TestCorruptCopiesAreReadElsewhereAndReplaced", "wrong result"},
		{"sync", "TestPowerCutLosesNothingAcknowledged", "lost file|did not start"},
		{"lease", "TestCollectionSparesUnfinishedWork", "lost file"},
		{"request-id", "TestCrashDuringAPut/commit.after-put", "the put failed"},
		{"confirm-leader", "TestDeposedLeaderServesNothingStale", "stale read"},
		{"lifeline", "TestNoDescendantOutlivesItsNode", "outlived node"},
	} {
		t.Run(c.guard, func(t *testing.T) {
			t.Parallel()
			var output []byte
			// Some safeguards close a window of time, which a busy machine can miss.
			for range 3 {
				cmd := exec.CommandContext(t.Context(), self, "-test.run", c.scenario, "-binaries", *binaries, "-unguarded", c.guard)
				var err error
				if output, err = cmd.CombinedOutput(); err != nil && regexp.MustCompile(c.symptom).Match(output) {
					return
				}
				t.Log("a try did not show the symptom")
			}
			t.Errorf("%s does not fail with %q:\n%s", c.scenario, c.symptom, output)
		})
	}
}

func TestReleaseBinaryHasNoFaultHooks(t *testing.T) {
	for name, hooked := range map[string]bool{"mrnode": true, "release": false} {
		code, err := os.ReadFile(program(name))
		check(t, err)
		for _, variable := range []string{fault.DirVariable, fault.UnguardedVariable, fault.JournalVariable} {
			if found := bytes.Contains(code, []byte(variable)); found != hooked {
				t.Errorf("%s reads %s: %t", name, variable, found)
			}
		}
	}
}
