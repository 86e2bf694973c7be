package codec

import (
	"math"
	"strconv"
	"time"
	"unsafe"
)

// AppendText appends each field of *v as text, followed by a tab.
func (c *Codec[T]) AppendText(dst []byte, v *T) []byte { return c.appendText(dst, unsafe.Pointer(v)) }

func (l *layout) appendText(dst []byte, base unsafe.Pointer) []byte {
	for _, f := range l.fields {
		p := unsafe.Add(base, f.offset)
		switch f.kind {
		case kindString, kindBytes:
			dst = append(dst, bytesAt(p)...)
		case kindInt:
			dst = strconv.AppendInt(dst, f.int(p), 10)
		case kindUint:
			dst = strconv.AppendUint(dst, f.bits(p), 10)
		case kindBool:
			dst = strconv.AppendBool(dst, *(*bool)(p))
		case kindFloat:
			dst = appendFloat(dst, f.float(p), 8*int(f.size))
		case kindTime:
			dst = (*time.Time)(p).UTC().AppendFormat(dst, time.RFC3339Nano)
		}
		dst = append(dst, '\t')
	}
	return dst
}

// appendFloat writes the fewest digits that read back as x, with an exponent
// only for the very large and the very small.
func appendFloat(dst []byte, x float64, bits int) []byte {
	format := byte('f')
	if size := math.Abs(x); size >= 1e21 || size != 0 && size < 1e-6 {
		format = 'e'
	}
	return strconv.AppendFloat(dst, x, format, -1, bits)
}
