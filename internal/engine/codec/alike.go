package codec

import (
	"bytes"
	"math"
	"unsafe"
)

// Alike reports whether two results are equal but for the rounding that floats
// pick up on the way from inputs.
func (c *Codec[T]) Alike(a, b *T, inputs []T) bool {
	for _, f := range c.fields {
		alone := layout{fields: []field{f}}
		if bytes.Equal(alone.appendKey(nil, unsafe.Pointer(a)), alone.appendKey(nil, unsafe.Pointer(b))) {
			continue
		}
		if f.kind != kindFloat {
			return false
		}
		at := func(v *T) float64 { return f.float(unsafe.Add(unsafe.Pointer(v), f.offset)) }
		scale, tolerance := math.Abs(at(a)), 1e-9
		if f.size == 4 {
			tolerance = 1e-3
		}
		for i := range inputs {
			scale = max(scale, math.Abs(at(&inputs[i])))
		}
		if gap := math.Abs(at(a) - at(b)); math.IsNaN(gap) || gap > tolerance*scale {
			return false
		}
	}
	return true
}
