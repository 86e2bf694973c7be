package jsonl

import (
	"bytes"
	"cmp"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/mrmesh/mrnode/internal/engine/fields"
)

// flatMember is a field that the encoder's short cut can write.
type flatMember struct {
	fields.Field
	label string // from the comma to the colon
}

// flatten returns the members that a key or value makes, unless some have rules
// that only encoding/json knows.
func flatten(whole fields.Field, isObject bool) (members []flatMember, ok bool) {
	all := []fields.Field{whole}
	if isObject {
		all = whole.Members()
	}
	for _, f := range all {
		name := cmp.Or(f.Tag.Get("json"), f.Name)
		if name == "-" {
			continue
		}
		if f.Anonymous || strings.Trim(name, plainLetters) != "" || f.Type != timeType && reflect.PointerTo(f.Type).NumMethod() > 0 {
			return nil, false
		}
		members = append(members, flatMember{f, `,"` + name + `":`})
	}
	return members, true
}

// appendFlat gives up at a value that is unusual or wrong.
func appendFlat(dst []byte, members []flatMember, record unsafe.Pointer) (_ []byte, ok bool) {
	for i := range members {
		m := &members[i]
		dst = append(dst, m.label...)
		start, p := len(dst), m.In(record)
		switch m.Kind {
		case fields.String:
			dst, ok = append(append(append(dst, '"'), *(*string)(p)...), '"'), needsNoEscape(*(*string)(p))
		case fields.Int, fields.Uint:
			dst, ok = m.AppendNumber(dst, record), true
		case fields.Float:
			dst = m.AppendNumber(dst, record)
			ok = !bytes.ContainsAny(dst[start:], "eIN") // an exponent, Inf or NaN
		case fields.Bool:
			dst, ok = strconv.AppendBool(dst, *(*bool)(p)), true
		case fields.Time:
			var err error
			dst, err = (*time.Time)(p).AppendText(append(dst, '"'))
			dst, ok = append(dst, '"'), err == nil && m.Type == timeType
		default:
			ok = false
		}
		if !ok {
			return nil, false
		}
	}
	return dst, true
}

func needsNoEscape(text string) bool {
	for at := nextSpecial(text, 0); at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		if size == 1 || r == '\u2028' || r == '\u2029' {
			return false
		}
		at = nextSpecial(text, at+size)
	}
	return true
}
