package streaming

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/internal/engine/flow"
)

func TestLinesDoNotDependOnPieces(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		printed := make([]byte, random.IntN(20))
		for i := range printed {
			printed[i] = "a\r\n"[random.IntN(3)]
		}
		want := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(printed))
		if strings.HasSuffix(want, "a") {
			want += "\n"
		}
		var got strings.Builder
		buffer := lineBuffer{write: func(lines string) { got.WriteString(lines) }}
		for rest := printed; len(rest) > 0; {
			n := copy(buffer.room(), rest[:random.IntN(len(rest)+1)])
			if err := buffer.took(n); err != nil {
				t.Fatal(err)
			}
			rest = rest[n:]
		}
		if buffer.finish(); got.String() != want {
			t.Fatalf("%q gave %q, want %q", printed, got.String(), want)
		}
	}
}

func TestCutAllocatesNothingForALine(t *testing.T) {
	allocations := func(lines int) float64 {
		text := strings.Repeat("a::b::c\n", lines)
		source := cut(func(_ *flow.Attempt, write func(string)) { write(text) }, Step{OutSeparator: "::", KeyFields: 2}, true)
		return testing.AllocsPerRun(5, func() {
			source(nil, flow.Consumer[string, string]{Emit: func(key, value string) {
				if key != "a::b" || value != "c" {
					t.Fatalf("got %q and %q", key, value)
				}
			}})
		})
	}
	if few, many := allocations(1), allocations(1000); many > few {
		t.Errorf("%v allocations for one line, and %v for 1000", few, many)
	}
}
