package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"time"
	"unsafe"
)

// A string that is not open has each zero byte followed by escaped, and ends
// with a zero byte and terminator, so that it sorts before its extensions.
const (
	terminator = 0x00
	escaped    = 0xff
)

const (
	signBit = 1 << 63
	// zeroHead is the key of the integer 0. A head that is n more, or n+1 less,
	// is followed by the n low bytes of a positive or a negative number. Short
	// keys are much the faster to hash and sort.
	zeroHead = 0x80
	timeSize = 12
)

// Reversed returns a codec whose keys sort the other way round.
func (c *Codec[T]) Reversed() *Codec[T] {
	other := c.Closed()
	for i := range other.fields {
		other.fields[i].descending = !other.fields[i].descending
	}
	return other
}

// Closed returns a codec whose keys show where they end, so that more may follow.
func (c *Codec[T]) Closed() *Codec[T] {
	other := &Codec[T]{layout{fields: slices.Clone(c.fields), aliases: c.aliases, pointers: c.pointers, loneInt: c.loneInt, loneString: c.loneString}}
	for i := range other.fields {
		other.fields[i].open = false
	}
	return other
}

// Key returns *v as a key. The result is read-only, and valid until the next
// call on c or change of *v.
func (c *Codec[T]) Key(v *T) []byte {
	if c.plain {
		return c.PlainKey(v)
	}
	return c.key(unsafe.Pointer(v))
}

// AppendKey appends *v as a key.
func (c *Codec[T]) AppendKey(dst []byte, v *T) []byte { return c.appendKey(dst, unsafe.Pointer(v)) }

// Plain reports whether the type is a lone string or []byte, and so its own key.
func (l *layout) Plain() bool { return l.plain }

// PlainKey is Key for a plain type, and small enough to inline.
func (*Codec[T]) PlainKey(v *T) []byte { return bytesAt(unsafe.Pointer(v)) }

func (l *layout) key(base unsafe.Pointer) []byte {
	dst := l.appendKey(l.buf[:0], base)
	if cap(dst) != cap(l.buf) {
		l.buf = dst
	}
	return dst
}

func (l *layout) appendKey(dst []byte, base unsafe.Pointer) []byte {
	for i := range l.fields {
		f, start := &l.fields[i], len(dst)
		switch p := unsafe.Add(base, f.offset); f.kind {
		case kindString, kindBytes:
			if f.open {
				return append(dst, bytesAt(p)...)
			}
			dst = appendTerminated(dst, bytesAt(p))
		case kindInt:
			x := f.int(p)
			dst = appendInteger(dst, uint64(x), uint64(x>>63))
		case kindUint, kindBool:
			dst = appendInteger(dst, f.bits(p), 0)
		case kindFloat:
			dst = binary.BigEndian.AppendUint64(dst, f.rank(p))[:start+int(f.size)]
		case kindTime:
			dst = appendTime(dst, *(*time.Time)(p))
		}
		if f.descending {
			invert(dst[start:])
		}
	}
	return dst
}

func invert(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}

// appendInteger takes a sign of all ones for a negative number.
func appendInteger(dst []byte, x, sign uint64) []byte {
	size := (bits.Len64(x^sign) + 7) >> 3
	dst = append(dst, byte(zeroHead+size)^byte(sign))
	return binary.BigEndian.AppendUint64(dst, x<<((64-8*size)&63))[:len(dst)+size]
}

// integerSize holds for an inverted head too.
func integerSize(head byte) int { return 1 + int(max(head, ^head)-zeroHead) }

func parseInteger(src []byte) (x uint64) {
	if src[0] < zeroHead {
		x = math.MaxUint64
	}
	for _, b := range src[1:] {
		x = x<<8 | uint64(b)
	}
	return x
}

// rank returns a number whose leading bytes order floats as cmp.Compare does:
// the zeros are equal, and all NaNs are equal and first.
func (f *field) rank(p unsafe.Pointer) uint64 {
	switch x, raw := f.float(p), f.bits(p)<<f.spare(); {
	case math.IsNaN(x):
		return 0
	case x < 0:
		return ^raw
	default:
		return raw | signBit
	}
}

func (f *field) setRank(p unsafe.Pointer, src []byte) {
	var padded [8]byte
	copy(padded[:], src)
	rank := binary.BigEndian.Uint64(padded[:])
	if rank&signBit == 0 {
		rank = ^rank
	} else {
		rank ^= signBit
	}
	f.setBits(p, rank>>f.spare())
}

func appendTerminated(dst, s []byte) []byte {
	// Most are short, and two words that overlap move them without a call.
	if at, n := len(dst), len(s); n >= 4 && n <= 16 && cap(dst)-at >= n+2 {
		const ones = 0x0101010101010101
		room := dst[at : at+n+2]
		var head, tail uint64
		if n >= 8 {
			head, tail = le.Uint64(s), le.Uint64(s[n-8:])
			le.PutUint64(room, head)
			le.PutUint64(room[n-8:], tail)
		} else {
			head = uint64(le.Uint32(s)) | uint64(le.Uint32(s[n-4:]))<<32
			le.PutUint32(room, uint32(head))
			le.PutUint32(room[n-4:], uint32(head>>32))
			tail = head
		}
		if zeros := ((head-ones)&^head | (tail-ones)&^tail) & (ones << 7); zeros == 0 {
			room[n], room[n+1] = 0, terminator
			return dst[:at+n+2]
		}
	}
	for {
		zero := bytes.IndexByte(s, 0)
		if zero < 0 {
			return append(append(dst, s...), 0, terminator)
		}
		dst, s = append(append(dst, s[:zero+1]...), escaped), s[zero+1:]
	}
}

// unterminated undoes appendTerminated.
func unterminated(src []byte) []byte {
	if src = src[:len(src)-2]; bytes.IndexByte(src, 0) < 0 {
		return src
	}
	return bytes.ReplaceAll(src, []byte{0, escaped}, []byte{0})
}

func appendTime(dst []byte, t time.Time) []byte {
	dst = binary.BigEndian.AppendUint64(dst, uint64(t.Unix())^signBit)
	return binary.BigEndian.AppendUint32(dst, uint32(t.Nanosecond()))
}

func cutTime(src []byte) (t time.Time, rest []byte) {
	seconds, nanos := binary.BigEndian.Uint64(src)^signBit, binary.BigEndian.Uint32(src[8:])
	return time.Unix(int64(seconds), int64(nanos)).UTC(), src[timeSize:]
}

// keySize returns how much of src the field takes.
func (f *field) keySize(src []byte) int {
	switch {
	case f.open:
		return len(src)
	case f.kind == kindFloat:
		return int(f.size)
	case f.kind == kindTime:
		return timeSize
	case f.kind != kindString && f.kind != kindBytes:
		return integerSize(src[0])
	}
	var zero byte
	if f.descending {
		zero = ^zero
	}
	for at := 0; ; {
		if at += bytes.IndexByte(src[at:], zero) + 2; src[at-1] == terminator^zero {
			return at
		}
	}
}

// KeySize returns the length of the key that src starts with, for a Closed codec.
func (l *layout) KeySize(src []byte) (size int) {
	for i := range l.fields {
		size += l.fields[i].keySize(src[size:])
	}
	return size
}

// DecodeKey sets *v from what Key returned. Its strings and bytes may point into src.
func (c *Codec[T]) DecodeKey(v *T, src []byte) { c.decodeKey(unsafe.Pointer(v), src) }

func (l *layout) decodeKey(base unsafe.Pointer, src []byte) {
	for i := range l.fields {
		f := &l.fields[i]
		p := unsafe.Add(base, f.offset)
		if f.open {
			f.setBytes(p, src)
			return
		}
		own := src[:f.keySize(src)]
		if src = src[len(own):]; f.descending {
			own = l.arena.Copy(own)
			invert(own)
		}
		switch f.kind {
		case kindString, kindBytes:
			f.setBytes(p, unterminated(own))
		case kindInt, kindUint, kindBool:
			f.setBits(p, parseInteger(own))
		case kindFloat:
			f.setRank(p, own)
		case kindTime:
			*(*time.Time)(p), _ = cutTime(own)
		}
	}
}
