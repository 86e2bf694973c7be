package mr

import (
	"reflect"

	"github.com/mrmesh/mrnode/internal/engine/flow"
	"github.com/mrmesh/mrnode/internal/engine/jsonl"
	"github.com/mrmesh/mrnode/internal/plan"
)

// JSONLines reads the JSON value on each line as [encoding/json.Unmarshal] would,
// keyed by the line's byte offset in its file. Blank lines are passed over.
//
// So that no zero passes for data, a line must have a member that is not null for
// each of a struct's own fields, but for pointers, slices, maps, interfaces and
// those tagged omitempty or omitzero.
func JSONLines[T any](in Input) Collection[int64, T] {
	job, name := in.files()
	s := job.newStep("JSON Lines", typesOf[int64, T]())
	decoder, err := jsonl.NewDecoder[T]()
	if err != nil {
		job.failf("%s: %w", s.Label, err)
	}
	return fromFiles(job, s, plan.Input{Name: name}, nil, flow.JSONLines(&s.Step, decoder))
}

// SaveJSONLines is like [Collection.Save], but writes each record as one JSON
// object, with the key's fields and then the value's. A key or value that is not
// a struct is the member "key" or "value".
func (c Collection[K, V]) SaveJSONLines(options ...Option) {
	s := c.job.newStep("save", "")
	encoder, err := jsonl.NewEncoder(reflect.TypeFor[K](), reflect.TypeFor[V]())
	if err != nil {
		c.job.failf("%s: %w", s.Label, err)
	}
	c.saveFormat(s, ".jsonl", c.job.choose(s, forSave, options), flow.Format[K, V]{
		Borrows: true,
		Write: func(part *flow.Part, key *K, value *V) error {
			return part.Append(func(dst []byte) ([]byte, error) { return encoder.Append(dst, key, value) })
		},
	})
}
