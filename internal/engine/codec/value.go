package codec

import (
	"encoding/binary"
	"time"
	"unsafe"

	"github.com/mrmesh/mrnode/internal/engine/record"
)

// Value returns *v as a value. The result is valid until the next call on c.
func (c *Codec[T]) Value(v *T) []byte { return c.value(unsafe.Pointer(v)) }

func (l *layout) value(base unsafe.Pointer) []byte {
	if l.loneInt {
		return binary.AppendVarint(l.number[:0], *(*int64)(base))
	}
	dst := l.buf[:0]
	for i := range l.fields {
		f := &l.fields[i]
		p := unsafe.Add(base, f.offset)
		switch f.kind {
		case kindString, kindBytes:
			s := bytesAt(p)
			dst = append(binary.AppendUvarint(dst, uint64(len(s))), s...)
		case kindInt:
			dst = binary.AppendVarint(dst, f.int(p))
		case kindUint, kindBool:
			dst = binary.AppendUvarint(dst, f.bits(p))
		case kindFloat:
			dst = binary.LittleEndian.AppendUint64(dst, f.bits(p))
		case kindTime:
			dst = appendTime(dst, *(*time.Time)(p))
		}
	}
	if cap(dst) != cap(l.buf) {
		l.buf = dst
	}
	return dst
}

// DecodeValue sets *v from the first of the values in src, and returns how
// long that was. Its strings and bytes point into src.
func (c *Codec[T]) DecodeValue(v *T, src []byte) int { return c.decodeValue(unsafe.Pointer(v), src) }

func (l *layout) decodeValue(base unsafe.Pointer, src []byte) (at int) {
	if l.loneInt {
		*(*int64)(base), at = binary.Varint(src)
		return at
	}
	for i := range l.fields {
		f := &l.fields[i]
		p := unsafe.Add(base, f.offset)
		switch f.kind {
		case kindString, kindBytes:
			start, end := record.Field(src, at)
			f.setBytes(p, src[start:end])
			at = end
		case kindInt:
			x, n := binary.Varint(src[at:])
			f.setBits(p, uint64(x))
			at += n
		case kindUint, kindBool:
			x, n := binary.Uvarint(src[at:])
			f.setBits(p, x)
			at += n
		case kindFloat:
			f.setBits(p, binary.LittleEndian.Uint64(src[at:]))
			at += 8
		case kindTime:
			t, rest := cutTime(src[at:])
			*(*time.Time)(p), at = t, len(src)-len(rest)
		}
	}
	return at
}
