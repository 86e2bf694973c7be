package keyfield

import (
	"bytes"
	"cmp"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Package internal/hadoop/oracle compares this one with Hadoop's classes. Here
// is what those have no consistent answer to.

func mustFields(t testing.TB, separator, options string) *Fields {
	t.Helper()
	specs, err := Parse(options)
	if err != nil {
		t.Fatal(err)
	}
	return &Fields{Separator: separator, Specs: specs}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for _, word := range []string{"-k", "-k0", "-k1.0", "-k1,", "-k1,2,3", "-k1x", "-kn", "k1", "-rn", "-t,", `"-k1"`, "-k99999999999"} {
		if _, err := Parse("-k1,1 " + word); err == nil || !strings.Contains(err.Error(), strings.Trim(word, `"`)) {
			t.Errorf("%s: %v", word, err)
		}
	}
}

var leadingNumber = regexp.MustCompile(`^(-?)(\d*)(?:\.(\d*))?`)

func naiveNumber(text string) *big.Rat {
	m := leadingNumber.FindStringSubmatch(text)
	n, _ := new(big.Rat).SetString(m[1] + "0" + m[2] + "." + m[3] + "0")
	return n
}

// naiveCompare takes specs of one whole field each.
func naiveCompare(f *Fields, a, b string) int {
	field := func(key string, n int) (string, int) {
		all := strings.Split(key, f.Separator)
		if n > len(all) || n == len(all) && all[n-1] == "" {
			return "", 0
		}
		return all[n-1], 1
	}
	for _, spec := range f.Specs {
		x, hasX := field(a, spec.Field)
		y, hasY := field(b, spec.Field)
		order := strings.Compare(x, y)
		if spec.Numeric {
			order = naiveNumber(x).Cmp(naiveNumber(y))
		}
		if order = cmp.Or(cmp.Compare(hasX, hasY), order); order != 0 && spec.Reverse {
			return -order
		} else if order != 0 {
			return order
		}
	}
	return strings.Compare(a, b)
}

func TestSortKeysKeepOrderAndKey(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	for range 400 {
		separator, options := pick("\t", "::", "→"), ""
		for range rng.IntN(4) {
			n := pick("1", "2", "3")
			options += " -k" + n + "," + n + pick("", "n", "r", "nr")
		}
		f, keys := mustFields(t, separator, options), make([]string, 15)
		for i := range keys {
			for range rng.IntN(9) {
				keys[i] += pick(separator, separator, "-", ".", "0", "0", "1", "9", "x", "+", "\x00", "\xff", strings.Repeat("1", 123), strings.Repeat("5", 300))
			}
			if got := f.KeyOf(string(f.AppendSortKey(nil, keys[i]))); got != keys[i] {
				t.Fatalf("%q: %q comes back as %q", options, keys[i], got)
			}
		}
		slices.SortFunc(keys, func(a, b string) int { return bytes.Compare(f.AppendSortKey(nil, a), f.AppendSortKey(nil, b)) })
		if !slices.IsSortedFunc(keys, func(a, b string) int { return naiveCompare(f, a, b) }) {
			t.Fatalf("%q: wrong order %q", options, keys)
		}
	}
}

func TestARangeThatEndsBeforeItStartsIsEmpty(t *testing.T) {
	f := mustFields(t, ",", "-k3,1")
	if part, found := f.cut("a,b,c", &f.Specs[0]); part != "" || !found {
		t.Errorf("got %q, %v", part, found)
	}
}

const sampleKey = "029070-99999\t-78.5\t1901"

func TestNothingIsAllocated(t *testing.T) {
	f, room := mustFields(t, "\t", "-k1,1 -k2,2nr"), make([]byte, 0, 100)
	sortKey := string(f.AppendSortKey(nil, sampleKey))
	if n := testing.AllocsPerRun(10, func() {
		_, _, _ = f.AppendSortKey(room, sampleKey), f.KeyOf(sortKey), f.Partition(sampleKey, 7)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkAppendSortKey(b *testing.B) {
	f, room := mustFields(b, "\t", "-k1,1 -k2,2nr"), make([]byte, 0, 100)
	for b.Loop() {
		f.AppendSortKey(room, sampleKey)
	}
}
