package codec

import (
	"encoding/binary"
	"time"
	"unsafe"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/engine/record"
)

// Value returns *v as a value. The result is valid until the next call on c.
func (c *Codec[T]) Value(v *T) []byte { return c.value(unsafe.Pointer(v)) }

func (l *layout) value(base unsafe.Pointer) []byte {
	if l.loneInt {
		return putNumber(&l.number, zigzag(*(*int64)(base)))
	}
	if s := l.buf[:cap(l.buf)]; l.loneString {
		if b := bytesAt(base); len(b) < min(0x80, len(s)) {
			s[0] = byte(len(b))
			return s[:1+copy(s[1:], b)]
		}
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
			dst = appendNumber(dst, zigzag(f.int(p)))
		case kindUint, kindBool:
			dst = appendNumber(dst, f.bits(p))
		case kindFloat:
			dst = le.AppendUint64(dst, f.bits(p))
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
		x, size := parseNumber(src)
		*(*int64)(base) = unzigzag(x)
		return size
	}
	if l.loneString {
		start, end := record.Field(src, 0)
		*(*string)(base) = memory.String(src[start:end])
		return end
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
			x, n := parseNumber(src[at:])
			f.setBits(p, uint64(unzigzag(x)))
			at += n
		case kindUint, kindBool:
			x, n := parseNumber(src[at:])
			f.setBits(p, x)
			at += n
		case kindFloat:
			f.setBits(p, le.Uint64(src[at:]))
			at += 8
		case kindTime:
			t, rest := cutTime(src[at:])
			*(*time.Time)(p), at = t, len(src)-len(rest)
		}
	}
	return at
}
