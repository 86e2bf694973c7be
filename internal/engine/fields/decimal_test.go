package fields

import (
	"math"
	"strconv"
	"testing"
)

func TestAppendIntAgreesWithStrconv(t *testing.T) {
	for n := range int64(10_001) {
		for _, x := range []int64{n, -n, n * 1e4, n*1e4 + 9999, n * 10_001, math.MaxInt64 - n, math.MinInt64 + n} {
			if got := string(AppendInt([]byte("x"), x)); got != "x"+strconv.FormatInt(x, 10) {
				t.Fatalf("%d is appended to x as %s", x, got)
			}
		}
	}
}
