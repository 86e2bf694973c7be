package partition

import "bytes"

// Spreader is like ByRange, but divides a key that is several bounds among the
// buckets around those. It suits only readers that need not see a key whole.
type Spreader struct {
	byRange Func
	bounds  [][]byte
	copies  []int // for each bucket, how many bounds equal its lower one

	at, of int // the position, if of is positive
	turn   int
}

// NewSpreader returns nil if no key is to be divided.
func NewSpreader(bounds [][]byte) *Spreader {
	s := &Spreader{byRange: ByRange(bounds), bounds: bounds, copies: make([]int, len(bounds)+1)}
	repeats := false
	for i := range bounds {
		if s.copies[i+1] = 1; i > 0 && bytes.Equal(bounds[i], bounds[i-1]) {
			s.copies[i+1], repeats = s.copies[i]+1, true
		}
	}
	if !repeats {
		return nil
	}
	return s
}

// SetPosition says how far into the input the next records lie. Later ones never
// get an earlier bucket, which keeps a key's values in order. Until it is called,
// the buckets take turns.
func (s *Spreader) SetPosition(at, of int) { s.at, s.of = min(at, of-1), of }

// Bucket is a Func.
func (s *Spreader) Bucket(key []byte) int {
	last := s.byRange(key)
	copies := s.copies[last]
	switch {
	case copies < 2 || !bytes.Equal(key, s.bounds[last-1]):
		return last
	case s.of > 0:
		return last - copies + (2*s.at+1)*(copies+1)/(2*s.of)
	default:
		s.turn++
		return last - s.turn%(copies+1)
	}
}
