package builtin

import (
	"math/rand/v2"
	"regexp"
	"testing"
)

func TestMatcherAgreesWithRegexp(t *testing.T) {
	lines := []string{"", "abc", "ABC", "xabcx", "ac", "abbc", "a.c", "b", "\xff", "é", "abd"}
	for _, pattern := range []string{
		"", "abc", "^abc$", "(?i)abc", `a\.c`, "a.c", "ab*c", "ab+c", "(ab)?c", "abc|b", "ab[cd]", `\x{fffd}`, `\x{d800}`, "é", `\babc`, "(b){0}a",
	} {
		matches, err := compileMatcher(pattern)
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range lines {
			if got, want := matches(line), regexp.MustCompile(pattern).MatchString(line); got != want {
				t.Errorf("%q on %q: got %v, want %v", pattern, line, got, want)
			}
		}
	}
	if _, err := compileMatcher("("); err == nil {
		t.Error("a bad pattern compiles")
	}
}

func TestMatcherAgreesWithRegexpOnRandomPatterns(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	draw := func(most int, pieces ...string) (text string) {
		for range r.IntN(most) {
			text += pieces[r.IntN(len(pieces))]
		}
		return text
	}
	for round := range 2000 {
		pattern := draw(8, "a", "b", "k", "é", ".", "[^a]", "[ab]", "(a|bk)", "*", "+", "?", "{2}", "|", "^", "$", `\b`, `\B`, "(?i)", "(?s)", "(?m)", "abab", "É")
		lines, letters := 30, []string{"a", "b", "a", "b", "A", "k", "K", "\u212a", "é", "É", "abab", " ", "\n", "\xff"}
		if round == 0 {
			pattern, lines, letters = "a[ab]{12}[kK]", 4000, []string{"a", "b", "a", "b", "a", "b", "a", "b", "a", "b", "a", "b", "a", "b", "k"} // needs too many states
		}
		if round == 1 {
			pattern, lines = "kk", 1000
			for c := '一'; c < '一'+300; c++ { // needs too many classes
				pattern, letters = pattern+"|"+string(c)+"a", append(letters, string(c))
			}
		}
		re, err := regexp.Compile(pattern)
		if err != nil {
			continue
		}
		matches, err := compileMatcher(pattern)
		if err != nil {
			t.Fatal(err)
		}
		for range lines {
			if line := draw(1+r.IntN(40), letters...); matches(line) != re.MatchString(line) {
				t.Fatalf("%q on %q: want %v", pattern, line, re.MatchString(line))
			}
		}
	}
}

func TestParseReading(t *testing.T) {
	if year, degrees, err := parseReading("0043011990999991950051518-0011+"); year != "1950" || degrees != -11 || err != nil {
		t.Errorf("got %s, %d, %v", year, degrees, err)
	}
	for _, line := range []string{"short", "004301199099999YEAR051518-0011+", "0043011990999991950051518-00x1+"} {
		if _, _, err := parseReading(line); err == nil {
			t.Errorf("%q passes", line)
		}
	}
}
