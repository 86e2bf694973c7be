package jsonl

import (
	"encoding/json"
	"reflect"
	"time"
	"unsafe"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/engine/fields"
)

var timeType = reflect.TypeFor[time.Time]()

// fill reads a value into a member.
func (s *scanner) fill(text string, at int, m *member, record unsafe.Pointer, depth int) int {
	switch c := byteAt(text, at); {
	case c == '"' && m.Kind == fields.String:
		end, plain := skipString(text, at)
		if plain {
			*(*string)(m.In(record)) = text[at+1 : end-1]
		} else if end < giveUp {
			*(*string)(m.In(record)) = s.unescape(text[at+1 : end-1])
		}
		return end
	case c == '{' && m.Kind == fields.Struct:
		return s.object(text, at, m, record, depth+1)
	case m.element != nil && *(*unsafe.Pointer)(m.In(record)) == nil: // or else the key is a repeat
		switch {
		case c == 'n':
			return s.skip(text, at, depth)
		case m.Kind == fields.Pointer:
			target := reflect.New(m.element.Type).UnsafePointer()
			*(*unsafe.Pointer)(m.In(record)) = target
			return s.fill(text, at, m.element, target, depth+1)
		case c == '[':
			return s.array(text, at, m, record, depth+1)
		}
	}
	if end := s.skip(text, at, depth); end < giveUp && set(m, record, text[at:end]) {
		return end
	}
	return giveUp
}

func set(m *member, record unsafe.Pointer, value string) bool {
	switch m.Kind {
	case fields.Int, fields.Uint, fields.Float:
		return value == "null" || m.SetNumber(record, value) == nil
	case fields.String, fields.Struct:
		return value == "null"
	case fields.Bool:
		if value == "true" || value == "false" {
			*(*bool)(m.In(record)) = value == "true"
			return true
		}
		return value == "null"
	case fields.Time:
		return (*time.Time)(m.In(record)).UnmarshalJSON(memory.Bytes(value)) == nil
	default:
		return json.Unmarshal(memory.Bytes(value), m.Addr(record)) == nil
	}
}
