// Package wire owns how values and refusals are encoded for the log, snapshots,
// the API and the worker protocol: as deterministic CBOR maps keyed by field
// name, with strings as bytes because paths and keys need not be UTF-8.
package wire

import (
	"io"
	"math"

	"github.com/fxamacker/cbor/v2"
)

var (
	encoding = must(cbor.EncOptions{
		Sort: cbor.SortCoreDeterministic,
		// A list that was emptied must encode as one that never had anything.
		NilContainers: cbor.NilContainerAsEmpty,
		String:        cbor.StringToByteString,
	}.EncMode())
	// Lengths are checked against the input before anything is allocated, so
	// the size of a message is the only bound that is needed.
	decoding = must(cbor.DecOptions{
		ByteStringToString: cbor.ByteStringToStringAllowed,
		MaxArrayElements:   math.MaxInt32,
		MaxMapPairs:        math.MaxInt32,
	}.DecMode())
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Marshal encodes plain data, which cannot fail. Equal values give equal bytes.
func Marshal(value any) []byte { return must(encoding.Marshal(value)) }

// Unmarshal decodes data into the value that target points to.
func Unmarshal(data []byte, target any) error { return decoding.Unmarshal(data, target) }

// NewDecoder reads one value after another from r.
func NewDecoder(r io.Reader) *cbor.Decoder { return decoding.NewDecoder(r) }
