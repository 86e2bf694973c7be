package consensus

import (
	"testing"
	"time"
)

func TestRestingLeaderKeepsItsTermAndConfirms(t *testing.T) {
	c, term := settled(t, nil, "a", "b", "c")
	term.run.store.lastWrite.Store(new(time.Now().Add(-restAfter)))
	time.Sleep(3 * leaderTimeout)
	must(0, term.Confirm(t.Context()))
	c.commit(term, "x")
	c.expect([]string{"a", "b", "c"}, "x")
}
