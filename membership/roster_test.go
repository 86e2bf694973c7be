package membership

import (
	"slices"
	"strconv"
	"testing"
)

func bootOf(id, instance string, started int64) boot {
	return boot{record: record{Member: Member{ID: id, Name: instance, Alive: true}, Instance: instance, Started: started}}
}

func expect(t *testing.T, r *roster, want Member) {
	t.Helper()
	if got := r.members(Member{})[1:]; !slices.Equal(got, []Member{want}) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func TestLatestBootCounts(t *testing.T) {
	r, old, fresh := newRoster(nil), bootOf("a", "old", 1), bootOf("a", "fresh", 2)
	r.arrive(old)
	if ended := r.arrive(fresh); !slices.Equal(ended, []string{"old"}) {
		t.Fatalf("ended %v", ended)
	}
	r.depart(old.record)
	expect(t, r, fresh.Member)
	r.depart(fresh.record)
	expect(t, r, asDead(fresh.Member))
}

func TestBootWithAnEarlierClockCountsOnceTheOtherDies(t *testing.T) {
	r, old, fresh := newRoster(nil), bootOf("a", "old", 2), bootOf("a", "fresh", 1)
	r.arrive(fresh)
	r.arrive(old)
	expect(t, r, old.Member)
	r.depart(old.record)
	expect(t, r, fresh.Member)
}

func TestLateRecordIsIgnored(t *testing.T) {
	r, first := newRoster(nil), bootOf("a", "boot", 1)
	second := first.record
	second.Leads, second.Edition = 7, 1
	r.arrive(first)
	r.update(second)
	r.update(first.record)
	expect(t, r, second.Member)
}

func TestLongestDeadAreForgotten(t *testing.T) {
	r := newRoster(nil)
	for i := range maxDead + 1 {
		b := bootOf(strconv.Itoa(i), "boot", 1)
		r.arrive(b)
		r.depart(b.record)
	}
	if len(r.dead) != maxDead || r.dead[0].ID != "1" {
		t.Errorf("remembers %d, from %s", len(r.dead), r.dead[0].ID)
	}
}
