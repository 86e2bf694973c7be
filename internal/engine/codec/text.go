package codec

import (
	"strconv"
	"time"
	"unsafe"

	"github.com/mrmesh/mrnode/internal/engine/fields"
)

// AppendText appends each field of *v as text, followed by a tab.
func (c *Codec[T]) AppendText(dst []byte, v *T) []byte { return c.appendText(dst, unsafe.Pointer(v)) }

func (l *layout) appendText(dst []byte, base unsafe.Pointer) []byte {
	for i := range l.fields {
		f := &l.fields[i]
		p := unsafe.Add(base, f.offset)
		switch f.kind {
		case kindString, kindBytes:
			dst = append(dst, bytesAt(p)...)
		case kindInt:
			dst = fields.AppendInt(dst, f.int(p))
		case kindUint:
			dst = strconv.AppendUint(dst, f.bits(p), 10)
		case kindBool:
			dst = strconv.AppendBool(dst, *(*bool)(p))
		case kindFloat:
			dst = fields.AppendFloat(dst, f.float(p), 8*int(f.size))
		case kindTime:
			dst = (*time.Time)(p).UTC().AppendFormat(dst, time.RFC3339Nano)
		}
		dst = append(dst, '\t')
	}
	return dst
}
