package table

import (
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// summing returns a table, the sums that have left it and how many records they came in.
func summing(areaSize int) (t *Table[int], sums map[string]int, drained *int) {
	sums, drained = make(map[string]int), new(int)
	return New(Config[int]{
		Area: make([]byte, areaSize), Seed: 0x1234567890abcdef,
		Fold:  func(a, b int) int { return a + b },
		Drain: func(key []byte, n int) { sums[string(key)] += n; *drained++ },
	}), sums, drained
}

func TestSumsAreRightInAnyArea(t *testing.T) {
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 0))
		table, got, _ := summing(r.IntN(1 << (10 + r.IntN(13))))
		want, distinct, longest := make(map[string]int), 1+r.IntN(1<<r.IntN(16)), 1+r.IntN(40)
		for i := range 20_000 {
			n := r.IntN(distinct)
			key := binary.AppendUvarint([]byte(strings.Repeat("\x00", n%longest)), uint64(n/longest))
			key = key[:len(key)-r.IntN(2)]
			table.Add(key, i)
			want[string(key)] += i
		}
		if table.Flush(); !maps.Equal(got, want) {
			t.Fatalf("seed %d: the sums differ", seed)
		}
	}
}

func TestKeysThatFitLeaveOnce(t *testing.T) {
	table, _, drained := summing(4 << 20)
	for i := range uint64(200_000) {
		table.Add(binary.BigEndian.AppendUint64(nil, i%20_000), 1)
	}
	if table.Flush(); *drained != 20_000 {
		t.Errorf("20000 keys left in %d records", *drained)
	}
}

func TestNewKeysPassTheTableBy(t *testing.T) {
	table, _, drained := summing(64 << 20)
	const keys = 2 * trialKeys
	for i := range uint64(keys) {
		table.Add(binary.BigEndian.AppendUint64(nil, i), 1)
	}
	if *drained < keys-batchSize {
		t.Errorf("the table still holds %d keys", keys-*drained)
	}
}

func TestKeyAtTheEndOfMappedMemory(t *testing.T) {
	page := unix.Getpagesize()
	mapped, err := unix.Mmap(-1, 0, 2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Munmap(mapped) }() // the test is over
	if err := unix.Mprotect(mapped[page:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	table, _, drained := summing(1 << 20)
	for size := range 20 {
		table.Add(mapped[page-size:page], 1)
		table.Add(mapped[:size], 1)
	}
	if table.Flush(); *drained != 20 {
		t.Errorf("20 keys left in %d records", *drained)
	}
}
