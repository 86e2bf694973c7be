package consensus

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/hashicorp/raft"
)

func chunkAt(term uint64, h header, chunk string) *raft.Log {
	return &raft.Log{Term: term, Data: entry{h, []byte(chunk)}.encode()}
}

func reborn(r *replica) *replica {
	store := raft.NewInmemSnapshotStore()
	sink := must(store.Create(1, 1, 1, raft.Configuration{}, 1, nil))
	must(0, must(r.Snapshot()).Persist(sink))
	_, source, err := store.Open(sink.ID())
	fresh := newReplica(new(journal))
	must(0, fresh.Restore(must(source, err)))
	return fresh
}

func TestOnlyWholeCommandsApplyWhereverASnapshotFalls(t *testing.T) {
	entries := []*raft.Log{
		chunkAt(1, header{1, 1, 0, 6}, "ab"),
		chunkAt(1, header{1, 2, 0, 4}, "12"),
		chunkAt(1, header{1, 3, 0, 5}, "short"),
		chunkAt(1, header{1, 1, 2, 6}, "cd"),
		chunkAt(1, header{1, 2, abandoned, 4}, ""),
		chunkAt(1, header{1, 2, 2, 4}, "34"),
		chunkAt(1, header{1, 1, 4, 6}, "ef"),
		chunkAt(1, header{1, 4, 0, 4}, "ol"),
		chunkAt(2, header{2, 4, 2, 4}, "d?"),    // the same number in another term
		chunkAt(2, header{1, 5, 0, 5}, "stale"), // proposed in an earlier term
		chunkAt(2, header{2, 5, 0, 3}, "new"),
	}
	for i, e := range entries {
		e.Index = uint64(i + 1)
	}
	for cut := range len(entries) + 1 {
		r := newReplica(new(journal))
		for _, e := range entries[:cut] {
			r.Apply(e)
		}
		r = reborn(r)
		for _, e := range entries { // from the start, as after a rebuild
			r.Apply(e)
		}
		if got := string(r.machine.Snapshot()); got != "short\nabcdef\nnew\n" || len(r.Partial) != 0 {
			t.Errorf("snapshot at %d: applied %q and kept %v", cut, got, r.Partial)
		}
	}
}

func TestUnknownFormatStopsTheNode(t *testing.T) {
	r := newReplica(new(journal))
	if err := r.Restore(io.NopCloser(strings.NewReader("\x02"))); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("a snapshot: got %v", err)
	}
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "entry 7") || !strings.Contains(got, "format 2") {
			t.Errorf("an entry: got %s", got)
		}
	}()
	r.Apply(&raft.Log{Index: 7, Data: []byte{2}})
}

func FuzzEntryDecodesAsItWasEncoded(f *testing.F) {
	f.Add(entry{header{1, 2, 3, 9}, []byte("chunk")}.encode())
	f.Add(entry{header: header{Size: maxCommand + 1}}.encode())
	f.Add([]byte{formatVersion, 0})
	f.Fuzz(func(t *testing.T, data []byte) {
		if e, err := decodeEntry(data); err == nil && (e.Size > maxCommand || !bytes.Equal(e.encode(), data)) {
			t.Errorf("decoded %+v", e)
		}
	})
}

// Each three bytes of the script pick a chunk of one of four commands, which thus
// arrive in any order, overlapping, repeated and across terms.
func FuzzChunksApplyOnlyAsWholeCommands(f *testing.F) {
	f.Add([]byte{0, 0, 3, 1, 0, 8, 0, 3, 5}, uint8(1))
	f.Add([]byte{2, 0, 4, 6, 4, 4, 3, 0, 2, 3, 1, 7}, uint8(3))
	commands := []string{"abcdefgh", "ijklmnop", "qrstuvwx", "01234567"}
	f.Fuzz(func(t *testing.T, script []byte, snapshotAt uint8) {
		steady, restarted := newReplica(new(journal)), newReplica(new(journal))
		for i, term := 0, uint64(1); 3*i+2 < len(script); i++ {
			step := script[3*i:]
			term += uint64(step[0] >> 2 & 1)
			number, offset := uint64(step[0]&3), uint64(step[1]%8)
			rest := commands[number][offset:]
			e := chunkAt(term, header{term, number, offset, 8}, rest[:min(int(step[2]), len(rest))])
			if e.Index = uint64(i + 1); i == int(snapshotAt) {
				restarted = reborn(restarted)
			}
			if result, sealed := steady.Apply(e).(string); sealed && result != commands[number] {
				t.Fatalf("step %d applied %q", i, result)
			}
			restarted.Apply(e)
		}
		if a, b := steady.machine.Snapshot(), restarted.machine.Snapshot(); !bytes.Equal(a, b) {
			t.Errorf("applied %q, but %q with a snapshot between", a, b)
		}
	})
}
