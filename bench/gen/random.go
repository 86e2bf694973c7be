package main

import (
	"math"
	"math/bits"
)

// rng is SplitMix64, so the bytes do not depend on the Go release.
type rng uint64

func (r *rng) next() uint64 {
	*r += 0x9e3779b97f4a7c15
	z := uint64(*r)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func (r *rng) intn(n int) int {
	hi, _ := bits.Mul64(r.next(), uint64(n))
	return int(hi)
}

// zipf returns a sampler of ranks below n with exponent s (Walker's alias method).
func zipf(r *rng, n int, s float64) func() int {
	const one = 1 << 32
	weight, sum := make([]int, n), 0
	for i := range weight {
		weight[i] = int(1e10 * math.Pow(float64(i+1), -s))
		sum += weight[i]
	}
	var small, large []int
	alias := make([]int, n)
	for i, w := range weight {
		hi, lo := bits.Mul64(uint64(w*n), one)
		q, _ := bits.Div64(hi, lo, uint64(sum))
		if weight[i], alias[i] = int(q), i; q < one {
			small = append(small, i)
		} else {
			large = append(large, i)
		}
	}
	for len(small) > 0 && len(large) > 0 {
		lo, hi := small[0], large[0]
		small, alias[lo] = small[1:], hi
		if weight[hi] -= one - weight[lo]; weight[hi] < one {
			small, large = append(small, hi), large[1:]
		}
	}
	return func() int {
		i := r.intn(n)
		if r.intn(one) < weight[i] {
			return i
		}
		return alias[i]
	}
}
