package wire

import (
	"crypto/rand"
	"encoding/hex"
)

// NewJobID returns a random ID that is short enough to type.
func NewJobID() string {
	var id [6]byte
	_, _ = rand.Read(id[:]) // never fails
	return hex.EncodeToString(id[:])
}
