package oracle

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mrmesh/mrnode/internal/streaming/aggregate"
	"github.com/mrmesh/mrnode/internal/streaming/keyfield"
)

// Hadoop misplaces fields after a separator of several bytes, so none is used.
func separator(rng *rand.Rand) string { return pick(rng, "\t", ",", " ", "|") }

// keyOption returns a -k that ends at or after its start.
func keyOption(rng *rand.Rand, letters ...string) string {
	field, char := 1+rng.IntN(3), 1
	option := pick(rng, "-k", "-k", "-k ") + strconv.Itoa(field)
	if rng.IntN(3) == 0 {
		char = 1 + rng.IntN(3)
		option += fmt.Sprint(".", char)
	}
	option += pick(rng, letters...)
	switch rng.IntN(4) {
	case 0:
		return option
	case 1:
		return fmt.Sprintf("%s,%d.%d", option, field+rng.IntN(2), char+rng.IntN(3))
	}
	if char > 1 {
		return option
	}
	return fmt.Sprintf("%s,%d%s", option, field+rng.IntN(2), pick(rng, letters...))
}

func fields(t *testing.T, separator, options string) *keyfield.Fields {
	specs, err := keyfield.Parse(options)
	must(t, err)
	return &keyfield.Fields{Separator: separator, Specs: specs}
}

func partitionQuestion(t *testing.T, rng *rand.Rand) question {
	sep, options, n := separator(rng), pick(rng, "", "", "", "-n"), 1+rng.IntN(1000)
	for range rng.IntN(3) {
		options += " " + keyOption(rng, "", "", "nr")
	}
	words, byFields := []string{"partition", sep, options, strconv.Itoa(n)}, fields(t, sep, options)
	var ours []string
	for range 12 {
		key := some(rng, 12, sep, sep, sep, "a", "b", "1949", "\x00", "é", "€", "😀", "\ufffd")
		if rng.IntN(3) == 0 {
			key = some(rng, 8, sep, "a", "\x80", "\x90", "\xa0", "\xbf", "\xc0", "\xc3", "\xe0", "\xe9", "\xed", "\xf0", "\xf1", "\xf4", "\xff")
		}
		words = append(words, key)
		ours = append(ours, strconv.Itoa(keyfield.TextPartition(key, n)), strconv.Itoa(byFields.Partition(key, n)))
	}
	return expects(ours, words...)
}

// number has no idle leading zero: Hadoop holds that 012 is less than 12, but that -012 equals -12.
func number(rng *rand.Rand) string {
	whole := pick(rng, "0", "1", "1", "9", "10", "19", "100", strings.Repeat("7", 123+rng.IntN(5)))
	return pick(rng, "", "", "-") + whole + pick(rng, "", "", ".0", ".5", ".50", ".05", ".51")
}

func compareQuestion(t *testing.T, rng *rand.Rand) question {
	sep, numeric := separator(rng), rng.IntN(2) == 0
	options := pick(rng, "", "", "-r")
	field := func() string { return some(rng, 3, "a", "a", "b", "\x00", "\x01", "\xff", "é") }
	if numeric {
		options, field = pick(rng, "", "-r", "-n", "-nr", "-r -n"), func() string { return number(rng) }
	}
	for range rng.IntN(4) {
		if n := 1 + rng.IntN(3); numeric {
			options += fmt.Sprintf(" -k%d%s,%d%s", n, pick(rng, "", "n"), n, pick(rng, "", "n", "r", "nr", "rn"))
		} else {
			options += " " + keyOption(rng, "", "", "r")
		}
	}
	keys := make([]string, 10)
	// Hadoop has no consistent order for equal numbers with more text after them.
	oneField := strings.Contains(options, "n") && !strings.Contains(options, "-k")
	for i := range keys {
		for keys[i] = field(); !oneField && rng.IntN(4) > 0; {
			keys[i] += sep + field()
		}
	}
	order := fields(t, sep, options)
	return question{slices.Concat([]string{"compare", sep, options}, keys), func(answer []string) error { return checkOrder(order, keys, answer[0]) }}
}

func checkOrder(order *keyfield.Fields, keys []string, signs string) error {
	for i, a := range keys {
		for j, b := range keys {
			want := strings.IndexByte("<=>", signs[i*len(keys)+j]) - 1
			if reverse := strings.IndexByte("<=>", signs[j*len(keys)+i]) - 1; want != -reverse {
				continue // when both lack a field, Hadoop puts each before the other
			} else if want == 0 {
				want = strings.Compare(a, b)
			}
			if got := bytes.Compare(order.AppendSortKey(nil, a), order.AppendSortKey(nil, b)); got != want {
				return fmt.Errorf("%q against %q gives %d, and in Hadoop %d", a, b, got, want)
			}
		}
	}
	return nil
}

func aggregateQuestion(rng *rand.Rand) question {
	kind := pick(rng, "LongValueSum", "LongValueMax", "longvaluemin", "DoubleValueSum", "DoubleValueSum",
		"StringValueMax", "StringValueMin", "UniqValueCount", "ValueHistogram", "ValueHistogram", "Mean")
	key, values := kind+pick(rng, ":a", ":a", ":", ":a:b", ""), make([]string, 1+rng.IntN(8))
	for i := range values {
		switch {
		case rng.IntN(40) == 0:
			values[i] = pick(rng, "", " 1", "+1", "1.", "x\ty", "1d")
		case strings.HasPrefix(kind, "Double"):
			values[i] = fmt.Sprint(rng.IntN(2000)-500) + pick(rng, "", ".25", ".1", "e-7", "E5", "f ", "e400")
		case strings.Contains(strings.ToLower(kind), "long"):
			values[i] = fmt.Sprint(rng.Int64N(1<<rng.IntN(60)) - 5)
		default:
			values[i] = some(rng, 2, "a", "b", "é", "\ue000", "😀") + pick(rng, "", "", "\t3", "\t1\t20")
		}
	}
	return expects(reduce(key, values), append([]string{"aggregate", key}, values...)...)
}

// reduce passes the first half of the values through a combiner.
func reduce(key string, values []string) []string {
	combiner, _, _ := aggregate.New(key)
	reducer, name, err := aggregate.New(key)
	if err != nil {
		return []string{"fails"}
	}
	failed, half := false, (len(values)+1)/2
	for _, value := range values[:half] {
		failed = failed || combiner.Add(value) != nil
	}
	add := func(value string) { failed = failed || reducer.Add(value) != nil }
	combiner.Partials(add)
	for _, value := range values[half:] {
		add(value)
	}
	if failed {
		return []string{"fails"}
	}
	return []string{name, reducer.Result()}
}
