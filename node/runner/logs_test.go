package runner

import (
	"fmt"
	"maps"
	"math"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/tracker"
)

func newTestLogs(t *testing.T) *logs {
	l, err := openLogs(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestRangesOfALogThatIsStillOpen(t *testing.T) {
	l, name := newTestLogs(t), api.LogName{Job: "job", Attempt: 7}
	log := l.open(name)
	defer log.Finish()
	fmt.Fprint(log, "0123456789")
	l.keepProfile(name, []byte("no part of the log"))
	if sizes, err := l.sizes(t.Context(), "job"); err != nil || !maps.Equal(sizes, map[tracker.AttemptID]int64{7: 10}) {
		t.Errorf("got sizes %v, %v", sizes, err)
	}
	for _, c := range []struct {
		offset, length int64
		want           string
	}{
		{0, math.MaxInt64, "0123456789"}, {3, 2, "34"}, {-4, 3, "678"}, {math.MinInt64, 1, "0"}, {math.MaxInt64, 5, ""}, {2, -1, ""},
	} {
		piece, err := l.read(t.Context(), api.LogRange{LogName: name, Offset: c.offset, Length: c.length})
		if err != nil || string(piece.Text) != c.want || piece.Size != 10 {
			t.Errorf("%+v: got %+v, %v", c, piece, err)
		}
	}
	if piece, err := l.read(t.Context(), api.LogRange{LogName: api.LogName{Job: "quiet"}, Length: 9}); err != nil || piece.Size != 0 {
		t.Errorf("an attempt that printed nothing has %+v, %v", piece, err)
	}
}

func TestOldestLogsAndProfilesMakeRoom(t *testing.T) {
	l := newTestLogs(t)
	l.bytes = keptLogBytes - 25
	for attempt := range tracker.AttemptID(3) {
		l.keepProfile(api.LogName{Job: "job", Attempt: attempt}, make([]byte, 10))
	}
	for attempt, want := range []int{0, 10, 10} {
		if profile, err := l.readProfile(t.Context(), api.LogName{Job: "job", Attempt: tracker.AttemptID(attempt)}); err != nil || len(profile) != want {
			t.Errorf("attempt %d has a profile of %d bytes, %v", attempt, len(profile), err)
		}
	}
}

func TestAnErrorQuotesWholeLines(t *testing.T) {
	const line = "a line of the log\n"
	log := newTestLogs(t).open(api.LogName{Job: "job"})
	fmt.Fprint(log, strings.Repeat(line, 1000))
	if tail := log.Finish(); tail != strings.Repeat(line, quotedLog/len(line)) {
		t.Errorf("got %q", tail)
	}
}
