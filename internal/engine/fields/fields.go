// Package fields owns access to a user's struct without reflection on each
// record: a type is inspected once, and its fields are then reached by offset.
package fields

import (
	"encoding"
	"math"
	"reflect"
	"strconv"
	"time"
	"unsafe"
)

// Kind is how a field's memory is to be read.
type Kind uint8

// The kinds. A type with an UnmarshalText method is Text, whatever it is made of.
const (
	Other Kind = iota
	String
	Bytes
	Int
	Uint
	Float
	Bool
	Time
	Text
	Struct
	Pointer
)

// Field is a value at a fixed place in a record.
type Field struct {
	reflect.StructField
	Kind Kind
	size uint8
}

// Whole returns the field that is all of a value of type t.
func Whole(name string, t reflect.Type) Field {
	return describe(reflect.StructField{Name: name, Type: t})
}

// Members returns the fields of a Struct, with their offsets in f's record.
func (f *Field) Members() []Field {
	var members []Field
	for member := range f.Type.Fields() {
		if member.Offset += f.Offset; member.Name != "_" {
			members = append(members, describe(member))
		}
	}
	return members
}

func describe(f reflect.StructField) Field {
	return Field{StructField: f, Kind: kindOf(f.Type), size: uint8(f.Type.Size())}
}

func kindOf(t reflect.Type) Kind {
	switch value := reflect.Zero(t); {
	case t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[time.Time]()):
		return Time
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return Text
	case value.CanInt():
		return Int
	case value.CanUint():
		return Uint
	case value.CanFloat():
		return Float
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return Bytes
	}
	return map[reflect.Kind]Kind{
		reflect.String: String, reflect.Bool: Bool, reflect.Struct: Struct, reflect.Pointer: Pointer,
	}[t.Kind()]
}

// In returns the field's address in a record.
func (f *Field) In(record unsafe.Pointer) unsafe.Pointer { return unsafe.Add(record, f.Offset) }

// Addr returns a typed pointer to the field of a record, even an unexported one.
func (f *Field) Addr(record unsafe.Pointer) any {
	return reflect.NewAt(f.Type, f.In(record)).Interface()
}

// Bits returns the size of a number.
func (f *Field) Bits() int { return 8 * int(f.size) }

// SetNumber parses decimal text into an Int, Uint or Float. Its errors are those
// of package strconv.
func (f *Field) SetNumber(record unsafe.Pointer, text string) error {
	if f.SetDigits(record, text) {
		return nil
	}
	bits, err := f.parse(text)
	Store(f.In(record), f.size, bits)
	return err
}

// SetDigits is a short cut for the commonest number: a 64-bit Int of digits that
// are too few to overflow. It reports whether it applied.
func (f *Field) SetDigits(record unsafe.Pointer, text string) bool {
	if f.Kind != Int || f.size != 8 || len(text) == 0 || len(text) > 18 {
		return false
	}
	var n int64
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 {
			return false
		}
		n = n*10 + int64(digit)
	}
	*(*int64)(f.In(record)) = n
	return true
}

func (f *Field) parse(text string) (bits uint64, err error) {
	switch f.Kind {
	case Int:
		n, err := strconv.ParseInt(text, 10, f.Bits())
		return uint64(n), err
	case Uint:
		return strconv.ParseUint(text, 10, f.Bits())
	default:
		x, err := strconv.ParseFloat(text, f.Bits())
		if f.size == 4 {
			return uint64(math.Float32bits(float32(x))), err
		}
		return math.Float64bits(x), err
	}
}

// AppendNumber appends an Int, Uint or Float in decimal. A float gets the fewest
// digits that read back the same, and an exponent only if very large or small.
func (f *Field) AppendNumber(dst []byte, record unsafe.Pointer) []byte {
	bits := Load(f.In(record), f.size)
	switch spare := 64 - f.Bits(); f.Kind {
	case Int:
		return AppendInt(dst, int64(bits<<spare)>>spare)
	case Uint:
		return strconv.AppendUint(dst, bits, 10)
	default:
		x := math.Float64frombits(bits)
		if f.size == 4 {
			x = float64(math.Float32frombits(uint32(bits)))
		}
		return AppendFloat(dst, x, f.Bits())
	}
}

// AppendFloat appends the fewest digits that read back as x.
func AppendFloat(dst []byte, x float64, bits int) []byte {
	format := byte('f')
	if size := math.Abs(x); size >= 1e21 || size != 0 && size < 1e-6 {
		format = 'e'
	}
	return strconv.AppendFloat(dst, x, format, -1, bits)
}

// Store writes the low size bytes of bits as a number or bool.
func Store(p unsafe.Pointer, size uint8, bits uint64) {
	switch size {
	case 8:
		*(*uint64)(p) = bits
	case 4:
		*(*uint32)(p) = uint32(bits)
	case 2:
		*(*uint16)(p) = uint16(bits)
	default:
		*(*uint8)(p) = uint8(bits)
	}
}

// Load reads a number or bool of size bytes, without extending its sign.
func Load(p unsafe.Pointer, size uint8) uint64 {
	switch size {
	case 8:
		return *(*uint64)(p)
	case 4:
		return uint64(*(*uint32)(p))
	case 2:
		return uint64(*(*uint16)(p))
	default:
		return uint64(*(*uint8)(p))
	}
}

const maxQuoted = 100

// Quote returns the start of some user data, safe to print.
func Quote(data string) string {
	if len(data) > maxQuoted {
		return strconv.Quote(data[:maxQuoted]) + "..."
	}
	return strconv.Quote(data)
}
