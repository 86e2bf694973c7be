package aggregate

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// maxSumLength is the length of a sum of 2⁶⁴ longs, with its sign.
const maxSumLength = 40

// longSum is exact where Hadoop's wraps around.
type longSum struct {
	sum     int64
	carried big.Int // what did not fit in sum
}

func (s *longSum) Add(value string) error {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return s.addLarge(value)
	}
	if sum := s.sum + n; (sum > s.sum) == (n > 0) {
		s.sum = sum
	} else {
		s.carried.Add(&s.carried, big.NewInt(n))
	}
	return nil
}

// addLarge takes a combiner's sum of more than 64 bits.
func (s *longSum) addLarge(value string) error {
	if len(value) <= maxSumLength {
		if n, ok := new(big.Int).SetString(value, 10); ok {
			s.carried.Add(&s.carried, n)
			return nil
		}
	}
	return notLong(value)
}

func (s *longSum) Partials(emit func(string)) { emit(s.Result()) }

func (s *longSum) Result() string {
	if s.carried.Sign() == 0 {
		return strconv.FormatInt(s.sum, 10)
	}
	return new(big.Int).Add(&s.carried, big.NewInt(s.sum)).String()
}

func notLong(value string) error { return fmt.Errorf("%.80q is not a whole number of 64 bits", value) }

// longExtreme keeps the greatest value if sign is 1, and the least if it is -1.
type longExtreme struct {
	sign int
	seen bool
	best int64
}

func (e *longExtreme) Add(value string) error {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return notLong(value)
	}
	if !e.seen || cmp.Compare(n, e.best) == e.sign {
		e.seen, e.best = true, n
	}
	return nil
}

func (e *longExtreme) Partials(emit func(string)) { emit(e.Result()) }
func (e *longExtreme) Result() string             { return strconv.FormatInt(e.best, 10) }

type doubleSum struct{ sum float64 }

func (s *doubleSum) Add(value string) error {
	n, ok := parseDouble(value)
	if !ok {
		return fmt.Errorf("%.80q is not a number", value)
	}
	s.sum += n
	return nil
}

func (s *doubleSum) Partials(emit func(string)) { emit(s.Result()) }
func (s *doubleSum) Result() string             { return formatDouble(s.sum) }

// parseDouble reads what Java's Double.parseDouble does, which includes
// surrounding space and the suffix of a literal.
func parseDouble(text string) (float64, bool) {
	text = strings.TrimFunc(text, func(r rune) bool { return r <= ' ' })
	n, err := strconv.ParseFloat(text, 64)
	if last := len(text) - 1; errors.Is(err, strconv.ErrSyntax) && last > 0 && strings.ContainsAny(text[last:], "dDfF") {
		n, err = strconv.ParseFloat(text[:last], 64)
	}
	return n, !errors.Is(err, strconv.ErrSyntax)
}

// formatDouble is Java's Double.toString.
func formatDouble(n float64) string {
	switch size := math.Abs(n); {
	case math.IsNaN(n):
		return "NaN"
	case math.IsInf(n, 1):
		return "Infinity"
	case math.IsInf(n, -1):
		return "-Infinity"
	case size == 0 || size >= 1e-3 && size < 1e7:
		return withPoint(strconv.FormatFloat(n, 'f', -1, 64))
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(n, 'E', -1, 64), "E")
	power, _ := strconv.Atoi(exponent) // drops its plus sign and leading zero
	return withPoint(digits) + "E" + strconv.Itoa(power)
}

func withPoint(digits string) string {
	if strings.Contains(digits, ".") {
		return digits
	}
	return digits + ".0"
}
