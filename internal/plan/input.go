package plan

import (
	"slices"
	"strings"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// Input is a set of files that a job reads. Its zero value is lines of text,
// given by a plain -i.
type Input struct {
	// Name is what the user puts before the path, as in -i NAME=PATH.
	Name string
	// Side marks files that every task may read whole, and that no stage maps.
	Side bool
	// Whole gives each file to a map in one piece, even an empty one.
	Whole bool
	// SpansLines says that a line feed need not end a record, so that splits are
	// never AtRecord and may read on into the next block.
	SpansLines bool
	// Header lets every split read the first MaxHeader bytes of its file.
	Header bool
	// PerMap, if positive, gives each map that many of the things that the
	// input's survey counts, from one file.
	PerMap int64
	// KeepEmpty gives an empty file one empty split.
	KeepEmpty bool `cbor:",omitempty"`
	// Apart gives each split a task of its own.
	Apart bool `cbor:",omitempty"`
	// Repeats reads a file once for each pattern that matches it.
	Repeats bool `cbor:",omitempty"`
}

// MaxHeader bounds what a split may read of its file's start.
const MaxHeader = 1 << 20

// Sort hands each of the user's patterns to the input that it names, without the
// name. A prefix that names no input is part of the path, as in "day=1/part-0".
func (p Plan) Sort(patterns []string) ([][]string, error) {
	inputs := p.AllInputs()
	sorted := make([][]string, len(inputs))
	for _, pattern := range patterns {
		name, path, named := strings.Cut(pattern, "=")
		at := slices.IndexFunc(inputs, func(input Input) bool { return named && name != "" && input.Name == name })
		if at < 0 {
			path, at = pattern, slices.IndexFunc(inputs, func(input Input) bool { return input.Name == "" })
		}
		if at < 0 {
			return nil, wire.Errorf(wire.Invalid, "-i %s names none of the job's inputs; it takes %s", pattern, usage(inputs))
		}
		sorted[at] = append(sorted[at], path)
	}
	if at := slices.IndexFunc(sorted, func(paths []string) bool { return len(paths) == 0 }); at >= 0 {
		return nil, wire.Errorf(wire.Invalid, "the job needs %s", usage(inputs[at:at+1]))
	}
	return sorted, nil
}

// AllInputs returns Inputs, or the one plain input of a plan that lists none.
func (p Plan) AllInputs() []Input {
	if len(p.Inputs) == 0 {
		return []Input{{}}
	}
	return p.Inputs
}

func usage(inputs []Input) string {
	var flags []string
	for _, input := range inputs {
		flags = append(flags, "-i "+strings.TrimPrefix(input.Name+"=PATH", "="))
	}
	return strings.Join(flags, " ")
}
