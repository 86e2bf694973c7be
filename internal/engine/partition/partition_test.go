package partition

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mrmesh/mrnode/internal/engine/sorter"
)

// A change here sends one key to two reducers, unless the shuffle version changes too.
func TestHashIsFixed(t *testing.T) {
	bucketOf := ByHash(1 << 16)
	var got []int
	for _, key := range []string{"", "a", "1949", "é", strings.Repeat("x", 17), strings.Repeat("x", 1000)} {
		got = append(got, bucketOf([]byte(key)))
	}
	// The first 16 bits of each key's XXH3-64.
	if want := []int{0x2d06, 0xe6c6, 0xe1a1, 0xf794, 0x8997, 0xc0a4}; !slices.Equal(got, want) {
		t.Errorf("got %#x, want %#x", got, want)
	}
}

func TestByRangeCountsBoundsUpToTheKey(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.Custom(func(t *rapid.T) []byte {
			stem := bytes.Repeat([]byte{0xff}, rapid.SampledFrom([]int{0, 3, 9, 9, 9}).Draw(t, "stem"))
			return append(stem, rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 0xff}), 0, 10).Draw(t, "rest")...)
		})
		bounds := rapid.SliceOfN(keys, 0, 9).Draw(t, "bounds")
		slices.SortFunc(bounds, bytes.Compare)
		bucketOf := ByRange(bounds)
		for _, key := range append(rapid.SliceOfN(keys, 20, 20).Draw(t, "keys"), bounds...) {
			want := 0
			for want < len(bounds) && bytes.Compare(bounds[want], key) <= 0 {
				want++
			}
			if got := bucketOf(key); got != want {
				t.Fatalf("%q: got %d, want %d", key, got, want)
			}
		}
	})
}

func TestBoundsAreShortAndEven(t *testing.T) {
	keys := sorter.New(make([]byte, 1<<20), t.TempDir(), func() {})
	defer keys.Reset()
	sample := NewSample(keys)
	for i := range 1000 {
		if err := sample.Add(fmt.Appendf(nil, "%03d and a long tail", i*7%1000), 20); err != nil {
			t.Fatal(err)
		}
	}
	if bounds, err := sample.Bounds(4, false); err != nil || fmt.Sprintf("%s", bounds) != "[25 5 75]" {
		t.Errorf("got %s, %v", bounds, err)
	}
}
