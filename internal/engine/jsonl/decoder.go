// Package jsonl owns JSON Lines: one value on each line, with the meaning that
// package encoding/json gives it, except that a missing member is an error.
//
// That package is several times too slow for the common case, a struct of strings
// and numbers. So a line first takes a short cut, which gives up at anything
// unusual or wrong, and leaves the line to encoding/json.
package jsonl

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/engine/fields"
)

// Decoder turns lines into values of type T.
type Decoder[T any] struct {
	root    member
	scanner scanner
	// The members that a line must have, by name and as a set of the root's.
	required    []string
	requiredSet uint64
}

// NewDecoder returns the decoder of T, or says why JSON cannot fill one.
func NewDecoder[T any]() (*Decoder[T], error) {
	whole := fields.Whole("", reflect.TypeFor[T]())
	d := &Decoder[T]{root: describe(whole, 0)}
	if whole.Kind == fields.Struct && !implements[json.Unmarshaler](whole.Type) {
		d.require(topMembers(whole))
	}
	return d, checkExported(whole)
}

func (d *Decoder[T]) require(members []topMember) {
	for _, m := range members {
		if !m.required {
			continue
		}
		d.required = append(d.required, m.name)
		if known := d.root.find(m.name); known != nil {
			d.requiredSet |= known.bit
		}
	}
}

// Decode sets *value from a line. Its strings may point into the line.
func (d *Decoder[T]) Decode(line string, value *T) error {
	var zero T
	*value = zero
	if d.root.Kind == fields.Struct && d.scanner.document(line, &d.root, unsafe.Pointer(value)) && d.requiredSet&^d.scanner.seen == 0 {
		return nil
	}
	*value = zero
	if d.root.Type.Kind() == reflect.Struct && strings.TrimSpace(line) == "null" {
		return errors.New("the line holds null, not an object")
	}
	if !utf8.ValidString(line) {
		return fmt.Errorf("invalid JSON: %s is not UTF-8", fields.Quote(line))
	}
	if err := json.Unmarshal(memory.Bytes(line), value); err != nil {
		return explain(err, line)
	}
	return checkRequired(line, d.required)
}

func explain(err error, line string) error {
	hint := ""
	if trimmed := strings.TrimSpace(line); trimmed == "{" || strings.HasPrefix(trimmed, "[") || strings.HasSuffix(trimmed, ",") {
		hint = "; JSON Lines has one whole value on each line, with no array around them"
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("invalid JSON at byte %d of %s: %w%s", syntax.Offset, fields.Quote(line), err, hint)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		where := "the line"
		if mismatch.Field != "" {
			where = "field " + fields.Quote(mismatch.Field)
		}
		return fmt.Errorf("%s holds a JSON %.100s, which does not fit %s%s", where, mismatch.Value, mismatch.Type, hint)
	}
	return err
}

// member is a field as the short cut sees it. Its Kind is Other if only
// encoding/json can read it.
type member struct {
	fields.Field
	name    string
	bit     uint64 // its own among its siblings
	members []member
	element *member // of a pointer or slice
	// lengths has a bit for the length, modulo 64, of each member's name.
	lengths uint64
	leads   []lead // of the latest object
}

// describe stops at some depth, since a type may contain itself.
func describe(f fields.Field, depth int) member {
	m := member{Field: f}
	switch {
	case f.Type == timeType:
	case implements[json.Unmarshaler](f.Type), f.Type == reflect.TypeFor[json.Number](), f.Kind == fields.Time, depth > maxDescribed:
		m.Kind = fields.Other
	case f.Kind == fields.Struct && !m.addMembers(f, depth):
		m.Kind = fields.Other
	case f.Kind == fields.Pointer || f.Kind == fields.Other && f.Type.Kind() == reflect.Slice:
		m.element = new(describe(fields.Whole("", f.Type.Elem()), depth+1))
	}
	return m
}

const maxDescribed = 4

// addMembers reports whether the short cut knows the rules for all of f's fields.
func (m *member) addMembers(f fields.Field, depth int) bool {
	for _, field := range f.Members() {
		tag := field.Tag.Get("json")
		name, flags, _ := strings.Cut(tag, ",")
		switch {
		case tag == "-" || !field.IsExported() && !field.Anonymous:
			continue
		case field.Anonymous && name == "" && field.Kind == fields.Struct:
			if !m.addMembers(field, depth) {
				return false
			}
			continue
		}
		child := describe(field, depth+1)
		child.name, child.bit = cmp.Or(name, field.Name), 1<<len(m.members)
		if child.bit == 0 {
			return false
		}
		if field.Anonymous || strings.Contains(flags, "string") || strings.Trim(child.name, plainLetters) != "" || m.find(child.name) != nil {
			return false
		}
		m.members, m.lengths = append(m.members, child), m.lengths|1<<(len(child.name)%64)
	}
	return true
}

const plainLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.@$:/ "

// find returns the member that an ASCII key names, in any case.
func (m *member) find(key string) *member {
	if m.lengths>>(len(key)%64)&1 == 0 {
		return nil
	}
	for i := range m.members {
		child := &m.members[i]
		if len(child.name) == len(key) && child.name[0]|0x20 == key[0]|0x20 && (child.name == key || strings.EqualFold(child.name, key)) {
			return child
		}
	}
	return nil
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// checkExported refuses fields that encoding/json would pass over in silence.
func checkExported(f fields.Field) error {
	if f.Kind != fields.Struct || implements[json.Unmarshaler](f.Type) || implements[json.Marshaler](f.Type) {
		return nil
	}
	for _, field := range f.Members() {
		if field.Tag.Get("json") == "-" {
			continue
		}
		if !field.IsExported() && (!field.Anonymous || field.Kind != fields.Struct) {
			return fmt.Errorf("field %s of %s is not exported, so JSON cannot reach it; `json:\"-\"` leaves a field out", field.Name, f.Type)
		}
		if err := checkExported(field); err != nil {
			return err
		}
	}
	return nil
}
