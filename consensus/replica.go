package consensus

import (
	"bytes"
	"fmt"
	"io"
	"maps"

	"github.com/hashicorp/raft"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

// Machine is the replicated state. The log makes one call at a time, from a
// goroutine of its own.
type Machine interface {
	// Apply must be deterministic and have no other effects, since a restart
	// repeats it. It may keep command but not change it. Its result goes to the
	// caller of Commit.
	Apply(index uint64, command []byte) any
	// Snapshot returns the whole state, in bytes that it will not change.
	Snapshot() []byte
	// Restore replaces the whole state with a snapshot's.
	Restore([]byte) error
}

// replica is Raft's FSM. It puts chunks together and gives the machine whole
// commands.
type replica struct {
	machine Machine
	assembly
	growth growth
}

// assembly is the state that a snapshot needs besides the machine's.
type assembly struct {
	Applied uint64            // Raft replays entries when it is rebuilt
	Term    uint64            // of the last entry
	Partial map[uint64][]byte // that term's unsealed commands
}

// void is the result of an entry that had no effect.
type void struct{}

func newReplica(machine Machine) *replica {
	return &replica{machine: machine, assembly: assembly{Partial: map[uint64][]byte{}}, growth: growth{due: make(chan struct{}, 1)}}
}

func (r *replica) Apply(log *raft.Log) any {
	if log.Index <= r.Applied {
		return void{}
	}
	e, err := decodeEntry(log.Data)
	if err != nil {
		// Skipping it would let this replica differ from the others for ever.
		panic(fmt.Sprintf("cannot apply entry %d of the replicated log: %v", log.Index, err))
	}
	r.Applied = log.Index
	r.growth.add(log.Data)
	if log.Term != r.Term {
		r.Term = log.Term
		clear(r.Partial)
	}
	// Raft takes proposals whenever this node leads, also from callers that
	// decided on them in an earlier term.
	if e.Term != log.Term {
		return void{}
	}
	command := r.Partial[e.Command]
	delete(r.Partial, e.Command)
	switch {
	case e.Offset != uint64(len(command)):
		return void{}
	case e.Size == uint64(len(e.chunk)):
		return r.machine.Apply(log.Index, e.chunk)
	}
	if command == nil {
		// Growing a large slice cannot be preempted, and can stall the process
		// for long enough to cause an election.
		command = make([]byte, 0, e.Size)
	}
	command = append(command, e.chunk...)
	if uint64(len(command)) < e.Size {
		r.Partial[e.Command] = command
		return nil
	}
	return r.machine.Apply(log.Index, command)
}

// A snapshot is stored as the version, the assembly and the machine's bytes.
type snapshot struct {
	assembly assembly
	state    []byte
}

func (r *replica) Snapshot() (raft.FSMSnapshot, error) {
	frozen := r.assembly
	frozen.Partial = maps.Clone(r.Partial) // the values only grow past their ends
	state := r.machine.Snapshot()
	size := len(state)
	for _, command := range frozen.Partial {
		size += len(command)
	}
	r.growth.restart(size)
	return snapshot{frozen, state}, nil
}

func (s snapshot) Persist(sink raft.SnapshotSink) error {
	for _, part := range [][]byte{{formatVersion}, wire.Marshal(s.assembly), s.state} {
		if _, err := sink.Write(part); err != nil {
			return err // Raft cancels or closes the sink
		}
	}
	return nil
}

func (snapshot) Release() {}

func (r *replica) Restore(source io.ReadCloser) error {
	data, err := io.ReadAll(source)
	if err != nil {
		return err
	}
	if err := checkVersion(data); err != nil {
		return err
	}
	restored := assembly{Partial: map[uint64][]byte{}}
	decoder := wire.NewDecoder(bytes.NewReader(data[1:]))
	if err := decoder.Decode(&restored); err != nil {
		return err
	}
	r.assembly = restored
	r.growth.restart(len(data))
	return r.machine.Restore(data[1+decoder.NumBytesRead():])
}
