package transfer

import (
	"errors"
	"fmt"
)

// protocolVersion changes when a build from before the change could not share a
// mesh with one from after it: because one would misread the other's messages,
// or the same log would lead them to different states. It is a variable so that
// a test can link a build with another.
var protocolVersion = "1"

// ProtocolVersion returns what two builds must have in common to talk.
func ProtocolVersion() string { return protocolVersion }

// ErrOtherProtocol means that the peer has another ProtocolVersion.
var ErrOtherProtocol = errors.New("the versions of mrnode do not mix")

func (t *trust) checkProtocol(peer holder) error {
	if peer.protocol != t.self.protocol {
		return refusal{fmt.Errorf("%w: that node speaks protocol %s, and this mrnode speaks protocol %s",
			ErrOtherProtocol, peer.protocol, t.self.protocol)}
	}
	return nil
}
