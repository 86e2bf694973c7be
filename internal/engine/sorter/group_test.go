package sorter

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/mrmesh/mrnode/internal/engine/record"
)

func TestGrouperKeepsEachKeysValuesInOrder(t *testing.T) {
	for seed := range uint64(8) {
		r := rand.New(rand.NewPCG(seed, 0))
		s := New(make([]byte, 4<<20), t.TempDir(), func() {})
		g, want, got := NewGrouper(make([]byte, 64<<10<<seed), s), map[string][]byte{}, map[string][]byte{}
		for i := range 40_000 {
			// Ever more keys, and a hot one that fills several groups.
			key, value := fmt.Append(nil, r.IntN(1+i/4)*r.IntN(2)), fmt.Append(nil, i, ",")
			room, err := g.Room(record.Size(len(key), len(value)), 1)
			if err != nil {
				t.Fatal(err)
			}
			record.Put(room, key, value)
			want[string(key)] = append(want[string(key)], value...)
		}
		if err := g.Flush(); err != nil {
			t.Fatal(err)
		}
		c, err := s.Sort()
		if err != nil {
			t.Fatal(err)
		}
		for c.Next() {
			got[string(c.Key)] = append(got[string(c.Key)], c.Value...)
		}
		if !maps.EqualFunc(got, want, bytes.Equal) {
			t.Errorf("seed %d: the values differ: %v", seed, c.Err())
		}
		s.Reset()
	}
}
