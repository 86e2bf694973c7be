package aggregate

import (
	"strings"
	"testing"
)

// Package internal/hadoop/oracle compares this one with Hadoop's classes. Here
// is where they differ, and what the errors say.

func TestASumDoesNotWrapAround(t *testing.T) {
	const most = "9223372036854775807"
	combiner, _, _ := New("LongValueSum:x")
	reducer, _, _ := New("LongValueSum:x")
	add := func(to Aggregator, values ...string) {
		for _, value := range values {
			if err := to.Add(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	add(combiner, most, "0", most, "2")
	combiner.Partials(func(value string) { add(reducer, value) })
	if got := reducer.Result(); got != "18446744073709551616" {
		t.Errorf("got %s, want 2⁶⁴", got)
	}
	if add(reducer, "-"+most, "-"+most, "-5"); reducer.Result() != "-3" {
		t.Errorf("got %s, want -3", reducer.Result())
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{"word", "1", `and got "word"`},
		{"Mean:x", "1", `no type "Mean", only LongValueSum,`},
		{"LongValueSum:x", "1.5", `"1.5" is not a whole number`},
		{"LongValueSum:x", strings.Repeat("9", 50), "is not a whole number"},
		{"LongValueMax:x", "", `"" is not a whole number`},
		{"DoubleValueSum:x", "1,5", `"1,5" is not a number`},
		{"ValueHistogram:x", "a\tb", `"b" is not a whole number`},
	} {
		aggregator, _, err := New(c[0])
		if err == nil {
			err = aggregator.Add(c[1])
		}
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: %v", c, err)
		}
	}
}
