package jsonl

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/mrmesh/mrnode/internal/engine/fields"
)

// Encoder makes one object of the fields of a key and of its value. One that is
// not a struct becomes the member "key" or "value".
type Encoder struct {
	labels  [2]string // empty for a struct
	flat    [2][]flatMember
	isFlat  [2]bool
	buffer  bytes.Buffer
	encoder *json.Encoder
}

// NewEncoder returns the encoder of such keys and values.
func NewEncoder(key, value reflect.Type) (*Encoder, error) {
	e := new(Encoder)
	e.encoder = json.NewEncoder(&e.buffer)
	e.encoder.SetEscapeHTML(false)
	taken := map[string]bool{}
	for i, whole := range []fields.Field{fields.Whole("key", key), fields.Whole("value", value)} {
		members := []topMember{{name: whole.Name}}
		if whole.Kind == fields.Struct && !implements[json.Marshaler](whole.Type) && !implements[encoding.TextMarshaler](whole.Type) {
			members = topMembers(whole)
		} else {
			e.labels[i] = `"` + whole.Name + `":`
		}
		if err := checkExported(whole); err != nil {
			return nil, err
		}
		e.flat[i], e.isFlat[i] = flatten(whole, e.labels[i] == "")
		for _, m := range members {
			if taken[m.name] {
				return nil, fmt.Errorf("two fields make the member %q; rename one with a json tag, or Map to a struct made for the output", m.name)
			}
			taken[m.name] = true
		}
	}
	return e, nil
}

// Append appends the line of a record, given pointers to its key and value.
func (e *Encoder) Append(dst []byte, key, value any) ([]byte, error) {
	start := len(dst)
	for i, half := range [...]any{key, value} {
		if e.isFlat[i] {
			if more, ok := appendFlat(dst, e.flat[i], reflect.ValueOf(half).UnsafePointer()); ok {
				dst = more
				continue
			}
		}
		e.buffer.Reset()
		if err := e.encoder.Encode(half); err != nil {
			return nil, err
		}
		text := bytes.TrimSuffix(e.buffer.Bytes(), []byte("\n"))
		if replacesBytes(text) {
			return nil, errors.New("a string is not UTF-8, so JSON cannot hold it; make it a []byte, or mend it with strings.ToValidUTF8")
		}
		if e.labels[i] == "" {
			text = text[1 : len(text)-1]
		}
		if len(text) > 0 {
			dst = append(append(append(dst, ','), e.labels[i]...), text...)
		}
	}
	if len(dst) == start {
		dst = append(dst, 0)
	}
	dst[start] = '{' // in place of the first comma
	return append(dst, '}', '\n'), nil
}

// replacesBytes looks for the escape that encoding/json writes for an invalid
// byte. It writes a real U+FFFD without one.
func replacesBytes(text []byte) bool {
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 || bytes.HasPrefix(text[at:], []byte(`\ufffd`)) {
			return at >= 0
		}
		text = text[at+2:]
	}
}
