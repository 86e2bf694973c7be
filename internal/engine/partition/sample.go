package partition

import (
	"bytes"

	"github.com/mrmesh/mrnode/internal/engine/sorter"
)

const (
	// maxBound keeps bounds fit for the log. Keys that agree for longer share
	// a bucket.
	maxBound = 512
	// recordWeight is the cost of a record apart from its bytes.
	recordWeight = 16
)

// Sample chooses bounds that give each bucket about the same work.
type Sample struct {
	keys   *sorter.Sorter
	total  int64
	weight [4]byte
}

// NewSample returns a sample that keeps its keys in an empty sorter.
func NewSample(keys *sorter.Sorter) *Sample { return &Sample{keys: keys} }

// Add takes note of a record of so many bytes.
func (s *Sample) Add(key []byte, size int) error {
	weight := size + recordWeight
	s.total += int64(weight)
	le.PutUint32(s.weight[:], uint32(weight))
	return s.keys.Add(key[:min(len(key), maxBound)], s.weight[:])
}

// Bounds returns fewer than buckets bounds, ascending, each as short as will
// part two sampled keys. With spread, a key that fills several buckets is the
// bound of each, for a Spreader.
func (s *Sample) Bounds(buckets int, spread bool) ([][]byte, error) {
	cursor, err := s.keys.Sort()
	if err != nil {
		return nil, err
	}
	var bounds [][]byte
	var previous []byte
	var seen int64
	for bucket := int64(0); cursor.Next(); seen += int64(le.Uint32(cursor.Value)) {
		if due := seen * int64(buckets) / s.total; due > bucket && (cursor.NewKey || spread) {
			size := min(sorter.CommonPrefix(previous, cursor.Key)+1, len(cursor.Key))
			bucket, bounds = due, append(bounds, bytes.Clone(cursor.Key[:size]))
		}
		previous = append(previous[:0], cursor.Key...)
	}
	return bounds, cursor.Err()
}
