package shuffle

import (
	"errors"

	"github.com/minio/minlz"
)

const (
	// Below this ratio, compressing costs more than sending the bytes it saves.
	payingRatio = 1.5
	// A trial that does not pay is followed by a rest.
	trialBytes = 256 << 10
	restBytes  = 16 << 20
	// Shorter segments say nothing about the data and cannot gain much.
	minPacked = 256
)

// packer compresses segments while that pays.
type packer struct {
	enabled bool
	scratch []byte
	in, out int // of the current trial
	resting int // bytes to pass before the next trial
}

// pack returns a shorter form of data, valid until the next call, or nil.
func (p *packer) pack(data []byte) []byte {
	if !p.enabled || len(data) < minPacked || len(data) > minlz.MaxBlockSize {
		return nil
	}
	if p.resting > 0 {
		p.resting -= len(data)
		return nil
	}
	packed, err := minlz.Encode(p.scratch[:cap(p.scratch)], data, minlz.LevelSuperFast)
	if err != nil {
		return nil // the plain form is always valid
	}
	p.scratch = packed
	p.in += len(data)
	p.out += len(packed)
	if p.in >= trialBytes {
		if float64(p.in) < payingRatio*float64(p.out) {
			p.resting = restBytes
		}
		p.in, p.out = 0, 0
	}
	if len(packed) >= len(data) {
		return nil
	}
	return packed
}

// unpack fills dst from what pack returned.
func unpack(dst, packed []byte) error {
	if size, err := minlz.DecodedLen(packed); err != nil || size != len(dst) {
		return errors.New("a compressed segment has the wrong length")
	}
	_, err := minlz.Decode(dst[:len(dst):len(dst)], packed)
	return err
}
