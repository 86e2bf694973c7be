package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"
	"unsafe"
)

// A string before the last field has each zero byte followed by escaped, and
// ends with a zero byte and terminator, so that it sorts before its extensions.
const (
	terminator = 0x00
	escaped    = 0xff
)

const signBit = 1 << 63

// Key returns *v as a key. The result is read-only, and valid until the next
// call on c or change of *v.
func (c *Codec[T]) Key(v *T) []byte {
	if c.plain {
		return c.PlainKey(v)
	}
	return c.key(unsafe.Pointer(v))
}

// Plain reports whether the type is a lone string or []byte, and so its own key.
func (l *layout) Plain() bool { return l.plain }

// PlainKey is Key for a plain type, and small enough to inline.
func (*Codec[T]) PlainKey(v *T) []byte { return bytesAt(unsafe.Pointer(v)) }

func (l *layout) key(base unsafe.Pointer) []byte {
	dst := l.buf[:0]
	for i, f := range l.fields {
		p := unsafe.Add(base, f.offset)
		switch f.kind {
		case kindString, kindBytes:
			if i == len(l.fields)-1 {
				dst = append(dst, bytesAt(p)...)
			} else {
				dst = appendTerminated(dst, bytesAt(p))
			}
		case kindTime:
			dst = appendTime(dst, *(*time.Time)(p))
		default:
			dst = binary.BigEndian.AppendUint64(dst, f.rank(p))[:len(dst)+int(f.size)]
		}
	}
	l.buf = dst
	return dst
}

// rank returns a number whose leading bytes order the field's values. Floats
// follow cmp.Compare: the zeros are equal, and all NaNs are equal and first.
func (f field) rank(p unsafe.Pointer) uint64 {
	bits := f.bits(p) << f.spare()
	switch f.kind {
	case kindInt:
		return bits ^ signBit
	case kindFloat:
		switch x := f.float(p); {
		case math.IsNaN(x):
			return 0
		case x < 0:
			return ^bits
		default:
			return bits | signBit
		}
	default:
		return bits
	}
}

func (f field) setRank(p unsafe.Pointer, rank uint64) {
	switch {
	case f.kind == kindFloat && rank&signBit == 0:
		rank = ^rank
	case f.kind == kindFloat, f.kind == kindInt:
		rank ^= signBit
	}
	f.setBits(p, rank>>f.spare())
}

func appendTerminated(dst, s []byte) []byte {
	for {
		zero := bytes.IndexByte(s, 0)
		if zero < 0 {
			return append(append(dst, s...), 0, terminator)
		}
		dst, s = append(append(dst, s[:zero+1]...), escaped), s[zero+1:]
	}
}

func (l *layout) cutTerminated(src []byte) (s, rest []byte) {
	zero := bytes.IndexByte(src, 0)
	if src[zero+1] == terminator {
		return src[:zero], src[zero+2:]
	}
	l.buf = l.buf[:0]
	for ; src[zero+1] == escaped; zero = bytes.IndexByte(src, 0) {
		l.buf, src = append(l.buf, src[:zero+1]...), src[zero+2:]
	}
	l.buf = append(l.buf, src[:zero]...)
	return l.arena.Copy(l.buf), src[zero+2:]
}

func appendTime(dst []byte, t time.Time) []byte {
	dst = binary.BigEndian.AppendUint64(dst, uint64(t.Unix())^signBit)
	return binary.BigEndian.AppendUint32(dst, uint32(t.Nanosecond()))
}

func cutTime(src []byte) (t time.Time, rest []byte) {
	seconds, nanos := binary.BigEndian.Uint64(src)^signBit, binary.BigEndian.Uint32(src[8:])
	return time.Unix(int64(seconds), int64(nanos)).UTC(), src[12:]
}

// DecodeKey sets *v from what Key returned. Its strings and bytes point into src.
func (c *Codec[T]) DecodeKey(v *T, src []byte) { c.decodeKey(unsafe.Pointer(v), src) }

func (l *layout) decodeKey(base unsafe.Pointer, src []byte) {
	for i, f := range l.fields {
		p := unsafe.Add(base, f.offset)
		switch f.kind {
		case kindString, kindBytes:
			s := src
			if i < len(l.fields)-1 {
				s, src = l.cutTerminated(src)
			}
			f.setBytes(p, s)
		case kindTime:
			*(*time.Time)(p), src = cutTime(src)
		default:
			var rank uint64
			for _, b := range src[:f.size] {
				rank = rank<<8 | uint64(b)
			}
			f.setRank(p, rank<<f.spare())
			src = src[f.size:]
		}
	}
}
