package catalog

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTableAgreesWithAMap(t *testing.T) {
	for seed := range uint64(5) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var rows table
		var hint position
		want, mostPages := map[string][]byte{}, 0
		for step := range 6000 {
			key := fmt.Sprint(rng.IntN(500))
			// It grows for a while, and then shrinks.
			if rng.IntN(3000) < step {
				rows.delete([]byte(key))
				delete(want, key)
				hint = position{}
			} else {
				want[key] = bytes.Repeat([]byte{byte(step)}, []int{0, 50, 300, 300, 300, 2 * pageSize}[rng.IntN(6)])
				hint = rows.setNear(hint, []byte(key), want[key])
			}
			probe := fmt.Sprint(rng.IntN(500))
			got, found := rows.get([]byte(probe))
			if value, there := want[probe]; found != there || !bytes.Equal(got, value) {
				t.Fatalf("seed %d, step %d: key %s has %d bytes, want %d", seed, step, probe, len(got), len(value))
			}
			if mostPages = max(mostPages, len(rows)); step%50 > 0 {
				continue
			}
			var keys []string
			for key := range rows.from([]byte(probe)) {
				keys = append(keys, string(key))
			}
			if !slices.Equal(keys, slices.DeleteFunc(slices.Sorted(maps.Keys(want)), func(key string) bool { return key < probe })) {
				t.Fatalf("seed %d, step %d: from %s come %q", seed, step, probe, keys)
			}
		}
		if mostPages < 20 || len(rows) > len(want) {
			t.Errorf("seed %d: %d pages at most, and %d for the last %d rows", seed, mostPages, len(rows), len(want))
		}
	}
}
