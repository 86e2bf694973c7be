package chaos

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/internal/plan"
)

func TestASeedFixesTheSchedule(t *testing.T) {
	describe := func(seed uint64) (steps []string) {
		for _, f := range Schedule(seed, Signals()) {
			steps = append(steps, fmt.Sprint(f.Name, f.Leader, f.Moment, f.Lasts, f.pick))
		}
		return steps
	}
	if first, again, other := describe(1), describe(1), describe(2); !slices.Equal(first, again) || slices.Equal(first, other) {
		t.Errorf("seed 1 gave %v and then %v, and seed 2 gave %v", first, again, other)
	}
}

func TestCompareOutputs(t *testing.T) {
	// A bar divides the parts.
	folder := func(content string) string {
		dir := t.TempDir()
		for i, part := range strings.Split(content, "|") {
			if err := os.WriteFile(filepath.Join(dir, fmt.Sprint("part-", i)), []byte(part), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		return dir
	}
	long := strings.Repeat("x", 10_000)
	for _, c := range []struct {
		want, got string
		ordered   bool
		says      string
	}{
		{"a\nb\n", "a\n||b\n", true, ""},
		{"a\nb\n", "b\n|a\n", false, ""},
		{"a\nb\n", "b\n|a\n", true, "the records are the same, but their order is not"},
		{"a\na\nb\n", "a\nb\nb\n", false, `"a" appears 1 time instead of 2; "b" appears 2 times instead of 1`},
		{"", "a\na\n", false, `"a" appears 2 times instead of 0`},
		{long + "a\n", "", false, fmt.Sprintf("%q appears 0 times instead of 1", long[:quotedRecord])},
	} {
		differences, err := CompareOutputs(folder(c.want), folder(c.got), c.ordered)
		if says := strings.Join(differences, "; "); err != nil || says != c.says {
			t.Errorf("%.20q against %.20q: %q, %v; want %q", c.got, c.want, says, err, c.says)
		}
	}
}

func TestCompareCounters(t *testing.T) {
	got := CompareCounters(map[string]int64{"gone": 1, "same": 2, plan.SpilledBytes: 3}, map[string]int64{"new": 4, "same": 2})
	if want := []string{"counter gone is 0 instead of 1", "counter new is 4 instead of 0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
