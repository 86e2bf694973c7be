package membership

import (
	"errors"
	"fmt"
	"math"

	"github.com/hashicorp/memberlist"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// Member is a node as gossip knows it.
type Member struct {
	ID       string
	Boot     uint64 // counts its starts
	Name     string
	Addr     string // HOST:PORT at which the others reach it
	Zone     string
	Platform string
	Version  string // of its build
	Slots    int
	Memory   int64
	Leads    uint64 // the Raft term that it leads, else 0
	Alive    bool
}

// A record is what one boot of a node says about itself.
type record struct {
	Member
	Instance string // of its endpoint
	Started  int64  // orders a node's boots
	Edition  uint64 // orders a boot's records
}

// gossipName is the name under which memberlist knows this boot. memberlist
// refuses a known name at a new address until the old one is dead, so each boot
// joins under a name of its own and the roster tells which one counts.
func (r record) gossipName() string { return r.ID + "." + r.Instance }

// checkSize refuses a record that could ever outgrow memberlist's metadata.
func (r record) checkSize() error {
	r.Leads, r.Edition = math.MaxUint64, math.MaxUint64
	if excess := len(encode(r)) - memberlist.MetaMaxSize; excess > 0 {
		return wire.Errorf(wire.Invalid, "the node's name, zone and address are together %d bytes too long", excess)
	}
	return nil
}

// formatVersion is the first byte of a gossiped record and of the peers file.
const formatVersion = 1

func encode(value any) []byte { return append([]byte{formatVersion}, wire.Marshal(value)...) }

func decode(data []byte, target any) error {
	if len(data) == 0 {
		return errors.New("it is empty")
	}
	if data[0] != formatVersion {
		return fmt.Errorf("it has format %d, and this version of mrnode reads format %d", data[0], formatVersion)
	}
	return wire.Unmarshal(data[1:], target)
}
