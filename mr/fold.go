package mr

import "cmp"

// Number is any integer or float type.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 |
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr |
		~float32 | ~float64
}

// Sum is the fold that adds. Integers wrap round as they do in Go, and sums of
// floats may differ in their last digits from one run to the next.
func Sum[V Number](a, b V) V { return a + b }

// Min is the fold that keeps the least value.
func Min[V cmp.Ordered](a, b V) V { return min(a, b) }

// Max is the fold that keeps the greatest value.
func Max[V cmp.Ordered](a, b V) V { return max(a, b) }
