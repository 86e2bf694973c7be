package ledger_test

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/internal/ledger"
	"github.com/mrmesh/mrnode/internal/plan"
	"github.com/mrmesh/mrnode/internal/tracker"
)

func TestRepeatedRequestTakesEffectOnceAcrossASnapshot(t *testing.T) {
	w := newWorld(t, 1, 1, 1)
	open := ledger.Entry{Request: "once", Files: &catalog.Command{OpenLease: &struct{}{}}}
	first := w.mustCommit(open)
	w.failOver()
	if again := w.mustCommit(open); again != first || len(w.leader.Catalog.Leases) != 1 {
		t.Fatalf("answers %v and %v, with %d leases", first, again, len(w.leader.Catalog.Leases))
	}
}

func TestReplicaThatDiffersCannotGoOn(t *testing.T) {
	w := newWorld(t, 1, 1, 1)
	w.mustCommit(ledger.Entry{Check: new(w.leader.Check())})
	w.follower.Tracker.LastAttempt++
	_, err := w.follower.Apply(w.leader.Index+1, ledger.Entry{Check: new(w.leader.Check())}.Encode())
	if err == nil || !strings.Contains(err.Error(), "differs") {
		t.Fatalf("got %v", err)
	}
}

func TestNewerFormatIsNotSkipped(t *testing.T) {
	l := ledger.New()
	entry, snapshot := ledger.Entry{}.Encode(), l.Snapshot()
	entry[0]++
	snapshot[0]++
	if _, err := l.Apply(1, entry); err == nil {
		t.Error("an entry of another format was applied")
	}
	if _, err := ledger.Restore(snapshot); err == nil {
		t.Error("a snapshot of another format was restored")
	}
}

// Replicas of two builds compare digests when their shapes are equal, and stop
// if the digests are not. So a change to the stored fields needs a new shapeVersion.
func TestShapeVersionFollowsTheStoredFields(t *testing.T) {
	fields := sha256.New()
	var describe func(reflect.Type)
	describe = func(of reflect.Type) {
		fmt.Fprint(fields, of.Kind())
		switch of.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			describe(of.Elem())
		case reflect.Struct:
			for field := range of.Fields() {
				if field.IsExported() {
					fmt.Fprint(fields, field.Name, field.Tag.Get("cbor"))
					describe(field.Type)
				}
			}
		}
	}
	describe(reflect.TypeFor[ledger.Ledger]())
	if got, want := fmt.Sprintf("%d %x", ledger.New().Check().Shape, fields.Sum(nil)[:4]), "1 da8344cf"; got != want {
		t.Fatalf("the version and fields are %q, not %q", got, want)
	}
}

// FuzzApply checks that no entry, however odd, brings down a replica or its next leader.
func FuzzApply(f *testing.F) {
	for _, command := range []tracker.Command{
		{Submit: &tracker.Submit{Spec: tracker.Spec{ID: "f", Plan: chain(plan.ToRange), Reducers: 3}, Inputs: []catalog.File{{Path: "x", Size: 9}}}},
		{Finish: &tracker.Outcome{Attempt: 1, Cause: tracker.SourceGone}},
		{Start: &tracker.Start{Job: "a", Task: 1, Node: "n0000", Boot: 1}},
		{NodeLost: &tracker.NodeLost{Node: "n0000", Boot: 1}},
		{Stop: &tracker.Stop{Job: "a", State: tracker.Cancelled}},
	} {
		f.Add(ledger.Entry{Jobs: []tracker.Command{command}}.Encode())
	}
	f.Fuzz(func(t *testing.T, entry []byte) {
		w := newWorld(t, 1, 2, 1)
		w.put(2, 4, 2)
		w.submit(tracker.Spec{}, behaviour{plan: chain(plan.ToHash), ticks: takes(2)})
		w.run(1)
		_, refused := w.leader.Apply(99, entry)
		if _, err := w.follower.Apply(99, entry); (err == nil) != (refused == nil) {
			t.Fatalf("one replica said %v and the other %v", refused, err)
		}
		w.failOver()
		w.decide()
		w.compareReplicas()
	})
}
