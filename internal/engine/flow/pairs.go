package flow

import (
	"fmt"
	"strings"

	"github.com/mrmesh/mrnode/internal/engine/codec"
	"github.com/mrmesh/mrnode/internal/engine/fields"
)

// Pairs holds the codecs of a collection's keys and values.
type Pairs[K, V any] struct {
	keys   *codec.Codec[K]
	values *codec.Codec[V]
}

// PairsOf returns the codecs of K and V, or says why one has none.
func PairsOf[K, V any]() (Pairs[K, V], error) {
	keys, err := codec.For[K]()
	if err != nil {
		return Pairs[K, V]{}, fmt.Errorf("key %w", err)
	}
	values, err := codec.For[V]()
	if err != nil {
		return Pairs[K, V]{}, fmt.Errorf("value %w", err)
	}
	return Pairs[K, V]{keys, values}, nil
}

// describeKey names an encoded key in an error.
func (p Pairs[K, V]) describeKey(encoded []byte) string {
	var key K
	p.keys.DecodeKey(&key, encoded)
	return p.describe(&key)
}

func (p Pairs[K, V]) describe(key *K) string {
	return "key " + fields.Quote(strings.TrimSuffix(string(p.keys.AppendText(nil, key)), "\t"))
}
