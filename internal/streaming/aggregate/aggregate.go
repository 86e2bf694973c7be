// Package aggregate owns the arithmetic of Hadoop Streaming's "aggregate"
// reducer and combiner, whose keys read "Type:name".
package aggregate

import (
	"fmt"
	"strings"
)

// Aggregator gathers the values of one key. It copies what it keeps, and needs
// at least one value before it is asked for anything.
type Aggregator interface {
	// Add takes a mapper's value, or one that Partials gave.
	Add(value string) error
	// Partials gives the values that a combiner writes under the unchanged key.
	Partials(emit func(value string))
	// Result is the value that the reducer writes under the key's name.
	Result() string
}

var types = []struct {
	name string
	make func() Aggregator
}{
	{"LongValueSum", func() Aggregator { return &longSum{} }},
	{"LongValueMax", func() Aggregator { return &longExtreme{sign: 1} }},
	{"LongValueMin", func() Aggregator { return &longExtreme{sign: -1} }},
	{"DoubleValueSum", func() Aggregator { return &doubleSum{} }},
	{"StringValueMax", func() Aggregator { return &stringExtreme{sign: 1} }},
	{"StringValueMin", func() Aggregator { return &stringExtreme{sign: -1} }},
	{"UniqValueCount", func() Aggregator { return distinct{} }},
	{"ValueHistogram", func() Aggregator { return histogram{} }},
}

// New returns the aggregator that key asks for, and key without its type.
func New(key string) (_ Aggregator, name string, _ error) {
	kind, name, ok := strings.Cut(key, ":")
	if !ok {
		return nil, "", fmt.Errorf("the aggregate reducer needs keys such as \"LongValueSum:name\", and got %.80q", key)
	}
	for _, t := range types {
		if strings.EqualFold(t.name, kind) {
			return t.make(), name, nil
		}
	}
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.name
	}
	return nil, "", fmt.Errorf("the aggregate reducer has no type %.80q, only %s", kind, strings.Join(names, ", "))
}
