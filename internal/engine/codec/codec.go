// Package codec owns the three forms of a key or value: as a key, whose byte
// order is its order; as a value, which is compact and delimits itself; and as
// text. A type is inspected once, and becomes a flat list of fields.
package codec

import (
	"fmt"
	"reflect"
	"time"
	"unsafe"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/engine/fields"
)

type kind uint8

const (
	kindString kind = iota
	kindBytes
	kindInt
	kindUint
	kindBool
	kindFloat
	kindTime
)

type field struct {
	offset uintptr
	size   uint8
	kind   kind
	// As a key, an open field is the last, and a string that needs no terminator.
	open, descending bool
}

// Codec converts values of type T. It is not safe for concurrent use.
type Codec[T any] struct{ layout }

// layout is the part of a Codec that does not depend on its type.
type layout struct {
	fields   []field
	plain    bool
	aliases  bool
	pointers bool
	// The commonest values, a 64-bit integer and a string, have short cuts.
	loneInt, loneString bool

	number [maxNumberSize]byte
	buf    []byte
	arena  memory.Arena
}

// For returns the codec of T, or says why T has none.
func For[T any]() (*Codec[T], error) {
	c, t := new(Codec[T]), reflect.TypeFor[T]()
	if err := c.add(t, 0, false); err != nil {
		return nil, fmt.Errorf("type %s is not supported: %w", t, err)
	}
	if len(c.fields) > 0 {
		last := &c.fields[len(c.fields)-1]
		last.open = (last.kind == kindString || last.kind == kindBytes) && !last.descending
		c.plain = len(c.fields) == 1 && last.open && last.offset == 0
	}
	c.loneInt = len(c.fields) == 1 && c.fields[0] == field{size: 8, kind: kindInt}
	c.loneString = t.Kind() == reflect.String
	return c, nil
}

func (l *layout) add(t reflect.Type, offset uintptr, descending bool) error {
	k, ok := kindOf(t)
	if ok {
		l.fields = append(l.fields, field{offset: offset, size: uint8(t.Size()), kind: k, descending: descending})
		l.aliases = l.aliases || k == kindString || k == kindBytes
		l.pointers = l.pointers || l.aliases || k == kindTime
		return nil
	}
	if t.Kind() != reflect.Struct {
		return fmt.Errorf("%s is not a string, []byte, number, bool, time.Time or a struct of those", t)
	}
	for i := range t.NumField() {
		f := t.Field(i)
		tag := f.Tag.Get("mr")
		if tag != "" && tag != "desc" {
			return fmt.Errorf(`field %s: the only tag is mr:"desc", not mr:%q`, f.Name, tag)
		}
		if err := l.add(f.Type, offset+f.Offset, descending != (tag == "desc")); err != nil {
			return fmt.Errorf("field %s: %w", f.Name, err)
		}
	}
	return nil
}

func kindOf(t reflect.Type) (kind, bool) {
	switch t.Kind() {
	case reflect.String:
		return kindString, true
	case reflect.Slice:
		return kindBytes, t.Elem().Kind() == reflect.Uint8
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return kindInt, true
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		return kindUint, true
	case reflect.Bool:
		return kindBool, true
	case reflect.Float32, reflect.Float64:
		return kindFloat, true
	case reflect.Struct:
		return kindTime, t.ConvertibleTo(reflect.TypeFor[time.Time]())
	default:
		return 0, false
	}
}

// Empty reports whether the type has no fields, so that all its forms are empty.
func (l *layout) Empty() bool { return len(l.fields) == 0 }

// HasPointers reports whether the garbage collector must see values of the type.
func (l *layout) HasPointers() bool { return l.pointers }

// Keepable returns encoded, or a copy if need be, such that what is decoded
// from it stays valid for ever.
func (l *layout) Keepable(encoded []byte) []byte {
	if l.aliases {
		return l.arena.Copy(encoded)
	}
	return encoded
}

// Detach makes *v what it would be after a shuffle: its strings and bytes are
// copies, and its times are in UTC.
func (c *Codec[T]) Detach(v *T) {
	for i := range c.fields {
		f := &c.fields[i]
		p := unsafe.Add(unsafe.Pointer(v), f.offset)
		switch f.kind {
		case kindString, kindBytes:
			f.setBytes(p, c.arena.Copy(bytesAt(p)))
		case kindTime:
			*(*time.Time)(p) = (*time.Time)(p).UTC()
		default:
		}
	}
}

// HeapSize returns how many bytes the strings and bytes of *v hold.
func (c *Codec[T]) HeapSize(v *T) (size int) {
	for i := range c.fields {
		f := &c.fields[i]
		if f.kind == kindString || f.kind == kindBytes {
			size += len(bytesAt(unsafe.Add(unsafe.Pointer(v), f.offset)))
		}
	}
	return size
}

// bytesAt reads a string or a []byte, whose headers start alike.
func bytesAt(p unsafe.Pointer) []byte { return memory.Bytes(*(*string)(p)) }

func (f *field) setBytes(p unsafe.Pointer, b []byte) {
	if f.kind == kindString {
		*(*string)(p) = memory.String(b)
	} else {
		*(*[]byte)(p) = b[:len(b):len(b)]
	}
}

func (f *field) bits(p unsafe.Pointer) uint64          { return fields.Load(p, f.size) }
func (f *field) setBits(p unsafe.Pointer, bits uint64) { fields.Store(p, f.size, bits) }

// spare returns how many of 64 bits the field does not use.
func (f *field) spare() uint8 { return (64 - 8*f.size) & 63 }

func (f *field) int(p unsafe.Pointer) int64 { return int64(f.bits(p)<<f.spare()) >> f.spare() }

func (f *field) float(p unsafe.Pointer) float64 {
	if f.size == 4 {
		return float64(*(*float32)(p))
	}
	return *(*float64)(p)
}
