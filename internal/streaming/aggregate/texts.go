package aggregate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// stringExtreme keeps the greatest value if sign is 1, and the least if it is -1.
type stringExtreme struct {
	sign int
	seen bool
	best string
}

func (e *stringExtreme) Add(value string) error {
	if !e.seen || compareUTF16(value, e.best) == e.sign {
		e.seen, e.best = true, strings.Clone(value)
	}
	return nil
}

func (e *stringExtreme) Partials(emit func(string)) { emit(e.best) }
func (e *stringExtreme) Result() string             { return e.best }

// compareUTF16 orders as Java's strings do: U+E000 to U+FFFF, whose first byte
// is EE or EF, come after the characters that need surrogates.
func compareUTF16(a, b string) int {
	rank := func(c byte) int {
		if c == 0xee || c == 0xef {
			return int(c) + 0x100
		}
		return int(c)
	}
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return cmp.Compare(rank(a[i]), rank(b[i]))
		}
	}
	return cmp.Compare(len(a), len(b))
}

type distinct map[string]struct{}

func (d distinct) Add(value string) error {
	if _, seen := d[value]; !seen {
		d[strings.Clone(value)] = struct{}{}
	}
	return nil
}

// Partials are sorted so that a repeated map writes the same bytes.
func (d distinct) Partials(emit func(string)) {
	for _, value := range slices.Sorted(maps.Keys(d)) {
		emit(value)
	}
}

func (d distinct) Result() string { return strconv.Itoa(len(d)) }

// histogram counts values, each of which may end with a tab and its own count.
type histogram map[string]*int64

func (h histogram) Add(value string) (err error) {
	count := int64(1)
	if tab := strings.LastIndexByte(value, '\t'); tab >= 0 {
		if count, err = strconv.ParseInt(value[tab+1:], 10, 64); err != nil {
			return notLong(value[tab+1:])
		}
		value = value[:tab]
	}
	if total := h[value]; total != nil {
		*total += count
	} else {
		h[strings.Clone(value)] = new(count)
	}
	return nil
}

func (h histogram) Partials(emit func(string)) {
	for _, value := range slices.Sorted(maps.Keys(h)) {
		emit(value + "\t" + strconv.FormatInt(*h[value], 10))
	}
}

// Result gives the number of values and then, of their counts, the minimum,
// median, maximum, mean and standard deviation.
func (h histogram) Result() string {
	counts, total := make([]int64, 0, len(h)), int64(0)
	for _, count := range h {
		counts, total = append(counts, *count), total+*count
	}
	slices.Sort(counts)
	n := len(counts)
	mean, squares := float64(total)/float64(n), 0.0
	for _, count := range counts {
		distance := float64(count) - mean
		squares += float64(distance * distance) // the conversion forbids a fused, differently rounded, multiply-add
	}
	deviation := math.Sqrt(squares / float64(n))
	return fmt.Sprintf("%d\t%d\t%d\t%d\t%s\t%s", n, counts[0], counts[n/2], counts[n-1], formatDouble(mean), formatDouble(deviation))
}
