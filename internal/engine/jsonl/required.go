package jsonl

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/memory"
	"github.com/mrmesh/mrnode/internal/engine/fields"
)

// topMember is a member of the object that a struct stands for.
type topMember struct {
	name string
	// required says that a line without it, or with null, would give a zero that
	// could pass for data.
	required bool
}

func topMembers(f fields.Field) (members []topMember) {
	for _, field := range f.Members() {
		tag := field.Tag.Get("json")
		name, flags, _ := strings.Cut(tag, ",")
		switch kind := field.Type.Kind(); {
		case tag == "-":
		case field.Anonymous && name == "" && field.Kind == fields.Struct:
			members = append(members, topMembers(field)...)
		default:
			nullable := kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface
			members = append(members, topMember{cmp.Or(name, field.Name), !nullable && !strings.Contains(flags, "omit")})
		}
	}
	return members
}

// checkRequired takes a line that is known to hold an object.
func checkRequired(line string, names []string) error {
	var object map[string]json.RawMessage
	if len(names) == 0 || json.Unmarshal(memory.Bytes(line), &object) != nil {
		return nil
	}
	for _, name := range names {
		present := false
		for key, value := range object {
			present = present || strings.EqualFold(key, name) && string(value) != "null"
		}
		if !present {
			return fmt.Errorf("%q is missing or null in %s; to allow that, make the field a pointer or tag it omitempty", name, fields.Quote(line))
		}
	}
	return nil
}
