package sorter

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mrmesh/mrnode/internal/engine"
)

type pair struct{ key, value []byte }

func fill(t *testing.T, s *Sorter, r *rand.Rand, count int) (pairs []pair) {
	t.Helper()
	stem, alphabet, longest := bytes.Repeat([]byte("s"), r.IntN(30)), 1+r.IntN(1<<r.IntN(9)), 1+r.IntN(25)
	for i := range count {
		p := pair{bytes.Clone(stem), fmt.Append(nil, i)}
		for range r.IntN(longest) {
			p.key = append(p.key, byte(-r.IntN(alphabet)))
		}
		if err := s.Add(p.key, p.value); err != nil {
			t.Fatal(err)
		}
		pairs = append(pairs, p)
	}
	return pairs
}

func TestSortIsStableInAnyArea(t *testing.T) {
	dir := t.TempDir()
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		s := New(make([]byte, 4096<<r.IntN(10)), dir, func() {})
		want := fill(t, s, r, r.IntN(1<<r.IntN(15)))
		slices.SortStableFunc(want, func(a, b pair) int { return bytes.Compare(a.key, b.key) })
		c, err := s.Sort()
		if err != nil {
			t.Fatal(err)
		}
		for i, p := range want {
			isNew := i == 0 || !bytes.Equal(p.key, want[i-1].key)
			if !c.Next() || !bytes.Equal(c.Key, p.key) || !bytes.Equal(c.Value, p.value) || c.NewKey != isNew {
				t.Fatalf("seed %d, record %d: got %q %s, %v; want %q %s", seed, i, c.Key, c.Value, c.Err(), p.key, p.value)
			}
		}
		if c.Next() || c.Err() != nil {
			t.Fatalf("seed %d: no clean end: %v", seed, c.Err())
		}
		s.Reset()
	}
	if left, err := os.ReadDir(dir); len(left) > 0 || err != nil {
		t.Errorf("%d spills are left, %v", len(left), err)
	}
}

func TestDamagedSpillIsTheDisksFault(t *testing.T) {
	dir := t.TempDir()
	s := New(make([]byte, 4096), dir, func() {})
	defer s.Reset()
	fill(t, s, rand.New(rand.NewPCG(1, 0)), 1000)
	spills, _ := filepath.Glob(filepath.Join(dir, "*")) // the pattern is valid
	if err := os.Truncate(spills[0], 100); err != nil {
		t.Fatal(err)
	}
	c, err := s.Sort()
	if err == nil {
		for c.Next() {
			continue
		}
		err = c.Err()
	}
	_, disk := errors.AsType[*engine.DiskError](err)
	if _, source := errors.AsType[*engine.SourceError](err); !disk || source {
		t.Errorf("got %v", err)
	}
}
