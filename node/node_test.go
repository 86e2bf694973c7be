package node

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mrmesh/mrnode/internal/api"
	"github.com/mrmesh/mrnode/internal/catalog"
	"github.com/mrmesh/mrnode/transfer"
)

func says(err error, text string) bool {
	return err == nil && text == "" || err != nil && text != "" && strings.Contains(err.Error(), text)
}

// These are literal addresses, which are compared and never contacted.
func TestLoopbackListenerIsToldWhatToChange(t *testing.T) {
	for _, c := range []struct{ listen, join, want string }{
		{"", "192.0.2.1:7700", "listening on 127.0.0.1:7700, which only this machine can reach; pass --listen :7700"},
		{"[::1]:9", "127.0.0.1:1,[2001:db8::1]:7700", "cannot join [2001:db8::1]:7700 while listening on [::1]:9"},
		{"", "127.0.0.2:1,[::1]:2,0.0.0.0:3", ""},
		{":7700", "192.0.2.1:7700", ""},
		{"0.0.0.0:7700", "192.0.2.1:7700", ""},
		{"192.0.2.2:7700", "192.0.2.1:7700", ""},
	} {
		if err := checkLoopback(t.Context(), Settings{Listen: c.listen, Join: strings.Split(c.join, ",")}); !says(err, c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestOnlyTheFirstNamedNodeFoundsAndOnlyWithAllTheOthers(t *testing.T) {
	addrs := []string{"c:1", "a:1", "b:1"}
	waiting := func(node string, addrs ...string) sighting { return sighting{Identity: newFormation(addrs, node).self} }
	for _, c := range []struct {
		self string
		atC  sighting
		want string
	}{
		{"A", waiting("C", "a:1", "b:1", "c:1"), ""},
		{"B", waiting("C", addrs...), "a:1 is to found it"},
		{"unnamed", waiting("C", addrs...), "a:1 is to found it"},
		{"A", sighting{err: errors.New("silence")}, "silence"},
		{"A", sighting{err: transfer.ErrRefused}, transfer.ErrRefused.Error()},
		{"A", waiting("C", "b:1", "c:1"), "c:1 was given other addresses to --join"},
		{"A", waiting("B", addrs...), "b:1 and c:1 are the same node"},
	} {
		f := newFormation(addrs, c.self)
		f.seen["a:1"], f.seen["b:1"] = waiting("A", addrs...), waiting("B", addrs...)
		if got := f.obstacle(); got != "no answer yet from c:1" {
			t.Errorf("%+v, before it answers: got %q", c, got)
		}
		if f.seen["c:1"] = c.atC; f.obstacle() != c.want {
			t.Errorf("%+v: got %q", c, f.obstacle())
		}
	}
}

func TestNodesFollowOnlyTheirOwnMeshsSuccessors(t *testing.T) {
	first := newID()
	second, rival := newSuccessor(first), newSuccessor(first)
	third := newSuccessor(second)
	meshes := map[string]string{"first": first, "second": second, "third": third, "rival": rival, "longer": first + "x"}
	want := map[string]bool{"second first": true, "third first": true, "third second": true, "rival first": true}
	logs := map[string]bool{}
	for later, a := range meshes {
		logs[identity{Mesh: a}.logDir()] = true
		for earlier, b := range meshes {
			if succeeds(a, b) != want[later+" "+earlier] || sameOrigin(a, b) != ((later == "longer") == (earlier == "longer")) {
				t.Errorf("%s and %s: succeeds %v, same origin %v", later, earlier, succeeds(a, b), sameOrigin(a, b))
			}
		}
	}
	if len(logs) != 4 {
		t.Errorf("a recovery reuses a log's folder: %v", logs)
	}
}

func TestAnyDamageToABackupIsNoticed(t *testing.T) {
	original := backup{Mesh: "mesh", Taken: 7, State: []byte("state")}
	data := original.encode()
	if got, err := decodeBackup(data); err != nil || !reflect.DeepEqual(got, original) {
		t.Fatalf("got %+v, %v", got, err)
	}
	for i := range data {
		_, cut := decodeBackup(data[:i])
		data[i] ^= 2
		_, flipped := decodeBackup(data)
		data[i] ^= 2
		if cut == nil || flipped == nil || i == len(backupMagic) && !says(flipped, "format 3") {
			t.Errorf("byte %d: cut gives %v, and flipped %v", i, cut, flipped)
		}
	}
}

func TestFindNode(t *testing.T) {
	nodes := []catalog.Node{
		{ID: "aaaa1", Name: "wiped"}, {ID: "aaaa2", Name: "wiped", Alive: true}, {ID: "bbbb1", Name: "dead"},
		{ID: "cccc1", Name: "twin", Alive: true}, {ID: "dddd1", Name: "twin", Alive: true},
	}
	for name, want := range map[string]string{
		"wiped": "aaaa2 <nil>", "dead": "bbbb1 <nil>", "dddd": "dddd1 <nil>", "aaaa1": "aaaa1 <nil>",
		"twin": "more than one", "aaaa": "more than one", "b": "no node", "": "no node",
	} {
		if node, err := findNode(nodes, name); !strings.Contains(fmt.Sprint(node.ID, " ", err), want) {
			t.Errorf("%q: got %v, %v", name, node.ID, err)
		}
	}
}

func TestADrainDropsOnlyTheSilentUploadsThatItWaitsFor(t *testing.T) {
	files, now := catalog.New(), int64(catalog.DrainLeaseTerm+time.Second)
	open := func() catalog.Lease { return must(files.Apply(catalog.Command{OpenLease: &struct{}{}}, 0)).Lease }
	killed, slow := open(), open()
	drain := api.Drain{LastLease: files.OpenJobLease()}
	open()
	must(files.Apply(catalog.Command{RenewLease: &slow}, now/2))
	if got := silentUploads(files, drain, now, time.Hour); !slices.Equal(got, []catalog.Lease{killed}) {
		t.Errorf("got %v", got)
	}
	if got := silentUploads(files, drain, now, time.Second); len(got) > 0 {
		t.Errorf("just after an election, got %v", got)
	}
}
